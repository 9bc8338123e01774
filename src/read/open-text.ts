import type { Format } from '../documents/formats/format.js';
import { MAX_DOCUMENT_BYTES } from '../documents/limits.js';
import { formatNamed, formatOf } from '../documents/recognition.js';
import { FileJackError } from '../errors.js';
import { closing, type OpenFile } from '../fence/open-file.js';
import type { Place } from '../fence/place.js';
import type { CacheSlot } from '../fence/stamp-cache.js';
import type { Workspace } from '../fence/workspace.js';
import type { Job } from '../job.js';
import { detectEncoding, inMemory, PLAIN } from '../text/encoding.js';
import { count, formatSize } from '../text/format.js';
import { bytesAfter, paddingOf } from './padding.js';
import { type TextFacts, TextFile } from './text-file.js';

export interface TextOptions {
  /** Overrides detection, and reads even a document or a binary file as text. */
  encoding?: string | undefined;
  /** `searchable` treats a zip file as binary, and `none` every document. */
  documents?: 'all' | 'searchable' | 'none';
}

/** Smaller files are examined faster than they are looked up. */
const WORTH_CACHING_BYTES = 64 << 10;
const FACTS: CacheSlot<TextFacts> = { capacity: 48 << 20, weigh: ({ extracted }) => extracted?.length ?? 4096 };

/** The text of a file or document, or undefined for a binary file. */
export async function textOf(
  workspace: Workspace,
  file: OpenFile,
  shown: string,
  { encoding, documents = 'all' }: TextOptions,
  job: Job,
): Promise<TextFile | undefined> {
  const kind = encoding === undefined ? formatOf(file.path, file) : undefined;
  if (kind && (documents === 'none' || (documents === 'searchable' && kind.name === 'zip'))) return undefined;
  const cache =
    encoding === undefined && (kind || file.size > WORTH_CACHING_BYTES) ? workspace.cache(FACTS) : undefined;
  let facts = cache?.get(file.path, file.entry);
  if (!facts) {
    facts = kind ? await extract(kind, file, shown, job) : await examine(file, encoding, job);
    if (facts) cache?.set(file.path, file.entry, facts);
  }
  return facts && new TextFile(file, shown, facts.extracted ? inMemory(facts.extracted) : file, facts);
}

/** Runs `action` on the text at `place`, and refuses a binary file. */
export function withText<T>(
  place: Place,
  options: TextOptions,
  job: Job,
  action: (text: TextFile) => Promise<T>,
): Promise<T> {
  return closing(place.open(), async (file) => {
    const text = await textOf(place.workspace, file, place.shown, options, job);
    if (!text) throw notText(place.shown);
    return action(text);
  });
}

export function notText(shown: string): FileJackError {
  const resolution =
    'Use read_file to learn its type. If it is text after all, name its encoding in read_file or read_lines.';
  return new FileJackError('UNSUPPORTED', `"${shown}" is a binary file, not text.`, resolution);
}

export function readWhole(file: OpenFile, shown: string): Buffer {
  if (file.size <= MAX_DOCUMENT_BYTES) return file.read(0, file.size);
  const message = `"${shown}" is ${formatSize(file.size)}; documents and images are read up to ${formatSize(MAX_DOCUMENT_BYTES)}.`;
  throw new FileJackError('TOO_LARGE', message, 'Ask the user for a smaller part of it.');
}

async function examine(file: OpenFile, label: string | undefined, job: Job): Promise<TextFacts | undefined> {
  const padding = label === undefined ? await paddingOf(file, job) : 0;
  const encoding = await detectEncoding(padding > 0 ? bytesAfter(file, padding) : file, label);
  const namedAs = label === undefined && formatNamed(file.path)?.name;
  const notes = namedAs ? [`despite its name, this is plain text and not ${namedAs}`] : [];
  if (padding > 0) notes.push(`the ${count(padding, 'NUL byte')} before the text are not shown`);
  return encoding && { encoding, padding, lineCounts: [0], notes };
}

async function extract(kind: Format, file: OpenFile, shown: string, job: Job): Promise<TextFacts> {
  job.report(`extracting the text of ${shown}`);
  const { extractText } = await import('../documents/index.js');
  const { text, notes } = await extractText(kind, readWhole(file, shown), shown, job.signal);
  const origin =
    kind.name === 'zip'
      ? 'listing of a zip archive'
      : `text extracted from this ${kind.name} document; it cannot be edited`;
  return { encoding: PLAIN, lineCounts: [0], extracted: Buffer.from(text), notes: [origin, ...notes] };
}
