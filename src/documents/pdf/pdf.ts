import { damaged, overExpanding, SEE_PAGE, scanned } from '../failures.js';
import type { InputFile } from '../jobs.js';
import { MAX_PAGE_GLYPHS, pdfMemoryBytes } from '../limits.js';
import { bodyText, counted, heading } from '../marks.js';
import type { LineWriter } from '../text-sink.js';
import { Engine } from './engine.js';
import { annotationsOf, attachmentsOf, type Bookmark, bookmarksOf, objectsOf } from './extras.js';
import { repaired } from './glyph-repairs.js';
import { glyphsOf } from './glyphs.js';
import { linesOf } from './layout.js';
import { runsOf } from './runs.js';

const MAX_LISTED_RANGES = 20;

export function readPdf(source: InputFile, sink: LineWriter): Promise<void> {
  return Engine.open(source, (engine, document) =>
    engine.withForm(document, (form) => readPages(engine, document, form, source, sink)),
  );
}

function readPages(engine: Engine, document: number, form: number, { name, bytes }: InputFile, sink: LineWriter): void {
  const { api } = engine;
  const bookmarks = bookmarksOf(engine, document);
  const fields = new Set<string>();
  const textless: number[] = [];
  const unreadable: number[] = [];
  let hasText = false;
  for (let index = 0, count = api.FPDF_GetPageCount(document); index < count; index++) {
    sink.section(`page ${index + 1}`);
    const page = api.FPDF_LoadPage(document, index);
    const textPage = page && api.FPDFText_LoadPage(page);
    engine.expectMemory();
    if (!textPage) {
      unreadable.push(index + 1);
      continue;
    }
    if (api.FPDFText_CountChars(textPage) > MAX_PAGE_GLYPHS) throw overExpanding(name, pdfMemoryBytes(bytes.length));
    const { pictures, drawn } = objectsOf(engine, page);
    const glyphs = repaired([...glyphsOf(engine, textPage, drawn)]);
    const lines = withHeadings(linesOf(runsOf(glyphs)).map(bodyText), bookmarks.get(index) ?? []);
    const annotations = annotationsOf(engine, { document, form, page, textPage }, fields);
    api.FPDFText_ClosePage(textPage);
    api.FPDF_ClosePage(page);

    if (lines.length === 0) textless.push(index + 1);
    hasText ||= lines.length + annotations.length > 0;
    if (pictures > 0) lines.push(counted(pictures, 'picture'));
    for (const line of [...lines, ...annotations]) sink.line(line);
  }
  if (!hasText && fields.size === 0)
    throw textless.length > 0 && unreadable.length === 0 ? scanned(name, textless.length) : damaged(name);

  for (const [title, lines] of Object.entries({
    'form fields': [...fields],
    attachments: attachmentsOf(engine, document),
  })) {
    if (lines.length > 0) sink.section(title);
    for (const line of lines) sink.line(line);
  }
  if (textless.length > 0) sink.note(`No text layer (scanned or blank) on ${pageList(textless)}. ${SEE_PAGE}`);
  if (unreadable.length > 0) sink.note(`The file is damaged: ${pageList(unreadable)} could not be read.`);
}

/** A line is a heading if a bookmark to its page has the same words, with or without the section's number. */
function withHeadings(lines: string[], bookmarks: Bookmark[]): string[] {
  if (bookmarks.length === 0) return lines;
  const wordsOf = (text: string): string => text.toLowerCase().replace(/^\P{L}+|[^\p{L}\p{N}]/gu, '');
  const words = lines.map(wordsOf);
  for (const { title, level } of bookmarks) {
    const at = wordsOf(title) ? words.indexOf(wordsOf(title)) : -1;
    if (at >= 0) [lines[at], words[at]] = [heading(level, lines[at] ?? ''), ''];
  }
  return lines;
}

function pageList(pages: number[]): string {
  const starts = pages.filter((page, index) => pages[index - 1] !== page - 1);
  const ends = pages.filter((page, index) => pages[index + 1] !== page + 1);
  const ranges = starts.map((start, index) => (start === ends[index] ? `${start}` : `${start}-${ends[index]}`));
  const rest = ranges.length > MAX_LISTED_RANGES ? ` and others (${pages.length} in all)` : '';
  return `${pages.length === 1 ? 'page' : 'pages'} ${ranges.slice(0, MAX_LISTED_RANGES).join(', ')}${rest}`;
}
