import type { PDFDocumentProxy } from 'unpdf/pdfjs';

/** The page's text in the order it is drawn, with a line break wherever PDF.js sees a line end. */
export async function pageText(pdf: PDFDocumentProxy, pageNumber: number): Promise<string> {
  const page = await pdf.getPage(pageNumber);
  const { items } = await page.getTextContent();
  page.cleanup();
  const text = items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join('');
  // Glyphs that map to no character come out as control codes.
  return text.replace(/[^\P{Cc}\n\t]/gu, '\ufffd').trim();
}
