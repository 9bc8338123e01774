import type { Part } from '../documents/code/part.js';
import type { Job } from '../job.js';
import type { Fields, Output } from '../position.js';
import type { TextFile } from '../read/text-file.js';
import { count, oneLine } from '../text/format.js';
import { everyPart, partAt } from './names.js';
import { isCode, linesOf, mayHaveParts, partsOf } from './parts.js';
import { SECTION_KINDS } from './sections.js';

/** Where headings lead to the pages, a longer list of pages or cells would only bury them. */
const MAX_PAGES_BESIDE_HEADINGS = 30;
const PREVIEW_LENGTH = 60;
const OUTLINE_POSITION = { fingerprint: 'identity', index: 'number' } as const satisfies Fields;

/** Sends a line for each part, and returns notes. */
export async function sendOutline(text: TextFile, output: Output<string>, job: Job): Promise<string[]> {
  const sink = output.open(OUTLINE_POSITION);
  if (sink.from) text.expect(sink.from.fingerprint, { mayGrow: true });
  const parts = await partsOf(text, job);
  const pages = parts.filter(({ kind }) => kind === 'page');
  const hidesPages = pages.length > MAX_PAGES_BESIDE_HEADINGS && parts[0]?.kind === 'heading';
  const lines = text.format && parts.length > 0 ? await linesOf(text, job) : [];
  let index = 0;
  for (const { part, depth } of everyPart(hidesPages ? parts.filter(({ kind }) => kind !== 'page') : parts)) {
    if (job.dueAt(index)) await job.pause();
    if (index++ < (sink.from?.index ?? 0)) continue;
    const range = part.startLine === part.endLine ? part.startLine : `${part.startLine}-${part.endLine}`;
    const line = `${'  '.repeat(depth)}${range} ${oneLine(labelOf(part, parts, lines))}`;
    if (!sink.add(line, { index: index - 1, fingerprint: text.fingerprint })) break;
  }
  if (parts.length === 0) return [whyNone(text)];
  return hidesPages ? [`${count(pages.length, 'page')}; read_file takes a range of them as part, such as 1-5`] : [];
}

function labelOf(part: Part, parts: Part[], lines: string[]): string {
  const label = part.signature || part.name;
  if (part.kind === 'heading') {
    const holder = partAt(parts, part.line);
    return holder && holder.children.length === 0 ? `${label} (${holder.name})` : label;
  }
  if (!SECTION_KINDS.includes(part.kind) || part.children.length > 0) return label;
  const first = lines.slice(part.line, Math.min(part.endLine, part.line + 10)).find((line) => /\p{L}/u.test(line));
  const words =
    first
      ?.slice(0, 4 * PREVIEW_LENGTH)
      .replace(/\s+/g, ' ')
      .trim() ?? '';
  return words ? `${label}: ${words.slice(0, PREVIEW_LENGTH)}${words.length > PREVIEW_LENGTH ? '…' : ''}` : label;
}

function whyNone({ source, format }: TextFile): string {
  if (format?.container) return 'an archive has no outline; list_directory shows its members, and each has its own';
  if (isCode(source.path)) return 'no definitions were found; read_file gives the text';
  if (format || mayHaveParts(source.path)) return 'no headings were found; read_file gives the text';
  return 'only source code, Markdown, reStructuredText and documents have parts; use read_file or grep_file';
}
