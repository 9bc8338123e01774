import { languageNamed, languageOfScript } from '../documents/code/languages.js';
import type { Part } from '../documents/code/part.js';
import { formatNamed } from '../documents/recognition.js';
import { FileJackError } from '../errors.js';
import type { CacheSlot } from '../fence/stamp-cache.js';
import type { Job } from '../job.js';
import type { TextFile } from '../read/text-file.js';
import { formatSize } from '../text/format.js';
import { markdownHeadings, nestHeadings } from './markdown.js';
import { restructuredHeadings } from './restructured.js';
import { documentParts } from './sections.js';

export { findPart } from './find-part.js';
export { definitionsOf, partAt } from './names.js';
export type { Part };

/** The largest single source files in use, such as SQLite's and TypeScript's, have about 9 MB. */
const MAX_CODE_BYTES = 16 << 20;
const MAX_PROSE_BYTES = 64 << 20;
const MARKDOWN = /\.(?:md|markdown|mdx|mdown|mkd|mdc|qmd|rmd)$/i;
const RESTRUCTURED = /\.rst$/i;

const weigh = (parts: Part[]): number =>
  parts.reduce(
    (sum, { name, signature = '', children }) => sum + 200 + name.length + signature.length + weigh(children),
    0,
  );
const PARTS: CacheSlot<Part[]> = { capacity: 24 << 20, weigh };

/** A compressed file goes by the name that it has unpacked. */
const unpacked = (name: string): string => name.replace(/\.gz$/i, '');

export function isCode(name: string): boolean {
  return languageNamed(unpacked(name)) !== undefined;
}

export function isProse(name: string): boolean {
  return MARKDOWN.test(name) || RESTRUCTURED.test(name);
}

export function isDocument(name: string): boolean {
  const format = formatNamed(name);
  return format !== undefined && !format.container && !format.isCompression;
}

/** Goes by the name alone, so a script with no extension has parts though this says no. */
export function mayHaveParts(name: string): boolean {
  return isDocument(unpacked(name)) || isCode(name) || isProse(unpacked(name));
}

/** The parts of a text, nested. The list is shared with later callers, and must not be changed. */
export async function partsOf(text: TextFile, job: Job): Promise<Part[]> {
  const { workspace, key, entry } = text.source;
  const cache = workspace.cache(PARTS);
  // The same bytes have other lines when the caller names another encoding.
  const version = `${key}\0${text.format?.name ?? text.encoding.codec.name}`;
  return cache.get(version, entry) ?? cache.set(version, entry, await find(text, job));
}

async function find(text: TextFile, job: Job): Promise<Part[]> {
  if (text.format?.container) return [];
  if (text.format) return documentParts(await linesOf(text, job), text.facts.sections ?? [], job);
  const name = text.source.path;
  if (isProse(name)) {
    const lines = await linesOf(text, job);
    const headings = MARKDOWN.test(name)
      ? markdownHeadings(lines, 0, lines.length, job)
      : restructuredHeadings(lines, job);
    return nestHeadings(await headings, lines.length);
  }
  const language = languageNamed(name) ?? languageOfScript(text.decode(await text.read(text.start, 200, job)));
  if (!language) return [];
  const { findDefinitions } = await import('../documents/index.js');
  return findDefinitions(language, await withLineFeeds(text, MAX_CODE_BYTES, job), text.shown, job.signal);
}

async function withLineFeeds(text: TextFile, limit: number | undefined, job: Job): Promise<string> {
  if (limit && Number.isFinite(text.knownSize) && text.knownSize > limit) {
    const message = `"${text.shown}" is ${formatSize(text.knownSize)}; the parts of such a file are found up to ${formatSize(limit)}.`;
    throw new FileJackError('TOO_LARGE', message, 'Find what you need with grep_file, and read it with read_lines.');
  }
  return (await text.whole(job, limit)).replaceAll(text.encoding.lineEnd === '\r' ? '\r' : '\r\n', '\n');
}

export async function linesOf(text: TextFile, job: Job): Promise<string[]> {
  const lines = (await withLineFeeds(text, text.format ? undefined : MAX_PROSE_BYTES, job)).split('\n');
  if (lines.at(-1) === '') lines.pop();
  return lines;
}
