import { getDocument, type PDFDocumentProxy, VerbosityLevel } from 'unpdf/pdfjs';
import { damaged, encrypted, scanned } from '../failures.js';
import type { Source } from '../jobs.js';
import { oneLine, type TextSink } from '../text-sink.js';
import { BundledData } from './bundled-data.js';
import { pageText } from './page-text.js';

const MAX_LISTED_RANGES = 20;

// Makes PDF.js inflate into one large buffer, which goes back to the system when the worker is stopped.
// The small chunks of a DecompressionStream stay with the allocator, so each bomb would leave the process larger.
Reflect.deleteProperty(globalThis, 'DecompressionStream');

export async function readPdf({ bytes, name }: Source, sink: TextSink): Promise<void> {
  const loading = getDocument({
    data: bytes,
    verbosity: VerbosityLevel.ERRORS,
    isEvalSupported: false,
    disableFontFace: true,
    useSystemFonts: true,
    useWasm: false,
    useWorkerFetch: false,
    BinaryDataFactory: BundledData,
  });
  try {
    await readPages(await loading.promise, name, sink);
  } catch (error) {
    throw error instanceof Error && error.name === 'PasswordException' ? encrypted(name) : error;
  } finally {
    await loading.destroy();
  }
}

async function readPages(pdf: PDFDocumentProxy, name: string, sink: TextSink): Promise<void> {
  const textless: number[] = [];
  const unreadable: number[] = [];
  for (let page = 1; page <= pdf.numPages; page++) {
    const text = await pageText(pdf, page).catch(() => undefined);
    sink.section(`page ${page}`);
    if (text) sink.line(text);
    else (text === undefined ? unreadable : textless).push(page);
  }

  const fields = await filledFields(pdf).catch(() => []);
  if (fields.length > 0) sink.section('form fields');
  for (const field of fields) sink.line(field);

  if (fields.length === 0 && textless.length + unreadable.length === pdf.numPages) {
    throw textless.length > 0 && unreadable.length === 0 ? scanned(name) : damaged(name);
  }
  if (textless.length > 0) sink.note(`No text layer (scanned or blank) on ${pageList(textless)}.`);
  if (unreadable.length > 0) sink.note(`The file is damaged: ${pageList(unreadable)} could not be read.`);
}

/** What was typed into a form is not part of any page's text. */
async function filledFields(pdf: PDFDocumentProxy): Promise<string[]> {
  return Object.entries((await pdf.getFieldObjects()) ?? {}).flatMap(([name, widgets]) => {
    const value = widgets.map((widget) => ('value' in widget ? widget.value : undefined)).find(Boolean);
    return value && value !== 'Off' ? oneLine(`${name}: ${value}`) : [];
  });
}

function pageList(pages: number[]): string {
  const starts = pages.filter((page, index) => pages[index - 1] !== page - 1);
  const ends = pages.filter((page, index) => pages[index + 1] !== page + 1);
  const ranges = starts.map((start, index) => (start === ends[index] ? `${start}` : `${start}-${ends[index]}`));
  const rest = ranges.length > MAX_LISTED_RANGES ? ` and others (${pages.length} in all)` : '';
  return `${pages.length === 1 ? 'page' : 'pages'} ${ranges.slice(0, MAX_LISTED_RANGES).join(', ')}${rest}`;
}
