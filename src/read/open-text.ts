import type { Format } from '../documents/formats/format.js';
import { archiveFormatOf, formatNamed, formatOf } from '../documents/recognition.js';
import { FileJackError } from '../errors.js';
import type { Place } from '../fence/place.js';
import type { CacheSlot } from '../fence/stamp-cache.js';
import type { Job } from '../job.js';
import { detectEncoding, inMemory, PLAIN } from '../text/encoding.js';
import { count } from '../text/format.js';
import { withStoredSource } from './archive.js';
import { contentsOf, listingOf } from './archive-contents.js';
import { expectNoHiddenMember } from './hidden-members.js';
import { bytesAfter, paddingOf } from './padding.js';
import { decompressed, type Source, wholeOf } from './source.js';
import { type TextFacts, TextFile } from './text-file.js';

export interface TextOptions {
  /** Overrides detection, and reads even a document or a binary file as text. */
  encoding?: string | undefined;
  /** To a `search`, an archive has no text. To a `change`, nor has anything that cannot be written back. */
  purpose?: 'read' | 'search' | 'change';
  /** Judges the encoding of even a huge file by all of it. A change always does. */
  isThorough?: boolean | undefined;
}

/** Smaller files are examined faster than they are looked up. */
const WORTH_CACHING_BYTES = 64 << 10;
const FACTS: CacheSlot<TextFacts> = { capacity: 48 << 20, weigh: ({ extracted }) => extracted?.length ?? 4096 };

/** The text of a file or document, or undefined for a binary file. Closing its source closes `stored`. */
export async function textOf(
  stored: Source,
  shown: string,
  { encoding, purpose = 'read', isThorough = purpose === 'change' }: TextOptions,
  job: Job,
): Promise<TextFile | undefined> {
  const outer = formatOf(stored.path, stored.bytes);
  if (purpose === 'change' && outer && !outer.embedded) return undefined;
  const source = outer?.isCompression ? await decompressed(stored, shown, job) : stored;
  const inner = source === stored ? outer : formatOf(source.path, source.bytes);
  // An encoding gives the raw text of a document. That of an archive would show members that policy hides.
  const format = encoding === undefined || inner?.container ? inner : undefined;
  if (format?.isCompression || (format?.container && purpose === 'search')) return undefined;
  const archive = format?.container ? undefined : archiveFormatOf(source.bytes);
  // Under another name an archive is still no text. Only a document's reader may look into one, as it takes no members.
  if (archive && !(archive.name === 'zip' && format && !format.isText)) {
    if (encoding === undefined && !format) return undefined;
    await expectNoHiddenMember(source, shown, job);
  }
  const isWorthCaching = encoding === undefined && (format || source.bytes.size > WORTH_CACHING_BYTES);
  const cache = isWorthCaching ? source.workspace.cache(FACTS) : undefined;
  let facts = cache?.get(source.key, source.entry);
  if (!facts || (isThorough && facts.encoding.isProvisional)) {
    facts =
      (format && (await extract(format, source, shown, job))) ?? (await examine(source, encoding, isThorough, job));
    if (facts) cache?.set(source.key, source.entry, facts);
  }
  return facts && new TextFile(source, shown, facts, facts.extracted && format);
}

/** Runs `action` on the text at `place`, and refuses a binary file. */
export function withText<T>(
  place: Place,
  options: TextOptions,
  job: Job,
  action: (text: TextFile) => Promise<T>,
): Promise<T> {
  return withStoredSource(place, job, async (source) => {
    const text = await textOf(source, place.shown, options, job);
    if (!text) throw notText(place.shown);
    return action(text);
  });
}

export function notText(shown: string, format?: Format): FileJackError {
  if (format?.loadReader) {
    const advice = format.isText ? 'Use edit_file on its raw text.' : 'Write the changed text to a new file.';
    return new FileJackError(
      'UNSUPPORTED',
      `"${shown}" is a ${format.name} document, whose text is only extracted.`,
      advice,
    );
  }
  const resolution =
    'Use read_file to learn its type. If it is text after all, name its encoding in read_file or read_lines.';
  return new FileJackError('UNSUPPORTED', `"${shown}" is a binary file, not text.`, resolution);
}

async function examine(
  source: Source,
  label: string | undefined,
  isThorough: boolean,
  job: Job,
): Promise<TextFacts | undefined> {
  // The start of a stream may stop inside a character, which must not count against its encoding.
  const head = source.stream && source.bytes.read(0, source.bytes.size);
  const bytes = head ? inMemory(head.subarray(0, head.lastIndexOf(10) + 1 || head.length)) : source.bytes;
  const padding = label === undefined ? await paddingOf(bytes, job) : 0;
  const encoding = await detectEncoding(
    padding > 0 ? bytesAfter(bytes, padding) : bytes,
    label,
    isThorough ? job : undefined,
  );
  const namedAs = label === undefined && formatNamed(source.path);
  const notes = namedAs
    ? [`despite its name, this is plain text and not ${namedAs.embedded ? 'a valid ' : ''}${namedAs.name}`]
    : [];
  if (padding > 0) notes.push(`the ${count(padding, 'NUL byte')} before the text are not shown`);
  return encoding && { encoding, padding, lineCounts: [0], notes };
}

/** Undefined for a file that is to be read as plain text after all. */
async function extract(format: Format, source: Source, shown: string, job: Job): Promise<TextFacts | undefined> {
  const factsOf = (
    { text, sections }: Pick<TextFacts, 'sections'> & { text: string },
    ...notes: string[]
  ): TextFacts => ({
    encoding: PLAIN,
    lineCounts: [0],
    extracted: Buffer.from(text),
    sections,
    notes,
  });
  if (format.container) {
    const text = listingOf(await contentsOf(source, format.container, shown, job), format.name);
    return factsOf({ text }, `listing of a ${format.name} archive; a path can go on into it as into a folder`);
  }
  job.report(`extracting the text of ${shown}`);
  const bytes = await wholeOf(source, shown, job);
  const raw = 'encoding "utf-8" gives the raw text';
  if (format.embedded) {
    const embedded = format.embedded(bytes);
    return embedded && factsOf(embedded, `the cells of this ${format.name}; edits act on their sources, and ${raw}`);
  }
  const { extractText } = await import('../documents/index.js');
  const extracted = await extractText(format, bytes, shown, job.signal);
  const origin = `text extracted from this ${format.name} document; ${format.isText ? raw : 'it cannot be edited'}`;
  return factsOf(extracted, origin, ...extracted.notes);
}
