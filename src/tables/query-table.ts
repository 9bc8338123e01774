import { askTables } from '../documents/tables/client.js';
import { type Hints, parseHints } from '../documents/tables/hints.js';
import type { TableAnswer, TableJob } from '../documents/tables/protocol.js';
import { FileJackError, staleCursor } from '../errors.js';
import type { Place } from '../fence/place.js';
import { type CacheSlot, hasSettled } from '../fence/stamp-cache.js';
import type { Job } from '../job.js';
import { withSource } from '../read/archive.js';
import { newSha256 } from '../read/digest.js';
import type { Source } from '../read/source.js';
import { type Loaded, readSheetsOrText } from './content.js';
import { SqliteFile } from './sqlite-file.js';

export interface TableQuery {
  /** Without it, the tables are described. */
  sql?: string | undefined;
  hints?: string | undefined;
}

/** A page of the rows. `fingerprint` is that of the page before. */
export type Window = TableJob['window'] & { fingerprint?: string | undefined };
export type Answer = Exclude<TableAnswer, { kind: 'not kept' }> & { fingerprint: string };

/** The worker keeps tables by a digest of what they were made from. This spares reading an unchanged file to learn it. */
const VERSIONS: CacheSlot<{ version: string; size: number }> = { capacity: 1 << 20, weigh: () => 200 };
const ALL_ROWS: Window = { from: 0, bytes: Number.POSITIVE_INFINITY };
const FINGERPRINT_CHARS = 12;
const BLOCK_BYTES = 1 << 20;
const ATTEMPTS = 5;

export async function queryTable(place: Place, query: TableQuery, job: Job, window = ALL_ROWS): Promise<Answer> {
  const request = { hints: parseHints(query.hints), sql: query.sql?.trim() || undefined, window };
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const answer = await withSource(place, job, (source) => ask(source, place, request, job));
    if (answer) return answer;
  }
  const message = `"${place.shown}" kept changing while it was being read.`;
  throw new FileJackError('BUSY', message, 'Call again when the program that writes it is idle.');
}

/** Undefined if the file changed under the reading. */
async function ask(
  source: Source,
  place: Place,
  request: { hints: Hints; sql: string | undefined; window: Window },
  job: Job,
): Promise<Answer | undefined> {
  const { shown } = place;
  const { hints, window } = request;
  const send = async (version: string, size: number, loaded?: Loaded): Promise<Answer | undefined> => {
    const fingerprint = version.slice(0, FINGERPRINT_CHARS);
    if (window.fingerprint !== undefined && window.fingerprint !== fingerprint) throw staleCursor(`"${shown}"`);
    const { bytes = new Uint8Array(), content } = loaded ?? {};
    const answer = await askTables(
      { ...request, task: 'table', name: shown, version, bytes, content },
      size,
      job.signal,
    );
    return answer.kind === 'not kept' ? undefined : { ...answer, fingerprint };
  };

  const database = SqliteFile.of(source, place, job);
  const log = (await database?.logState())?.entry;
  const key = `${source.key}\0${JSON.stringify([hints, log && [`${log.ino}`, log.size, log.mtimeMs, log.ctimeMs]])}`;
  const versions = source.workspace.cache(VERSIONS);
  const known = versions.get(key, source.entry);
  const kept = known && (await send(known.version, known.size));
  if (kept) return kept;

  job.report(`loading ${shown}`);
  const loaded = database ? await database.read() : await readSheetsOrText(source, shown, hints.encoding, job);
  if (!loaded) return undefined;
  const read = { version: await versionOf(loaded, hints, job), size: loaded.bytes.length };
  if (!log || hasSettled(log)) versions.set(key, source.entry, read);
  return send(read.version, read.size, loaded);
}

async function versionOf({ bytes, content }: Loaded, hints: Hints, job: Job): Promise<string> {
  const log = (content.kind === 'sqlite' && content.log) || new Uint8Array();
  const hash = newSha256().update(JSON.stringify([{ ...content, log: log.length }, hints]));
  for (const part of [log, bytes])
    for (let at = 0; at < part.length; at += BLOCK_BYTES) {
      hash.update(part.subarray(at, at + BLOCK_BYTES));
      if (job.due) await job.pause();
    }
  return hash.digest('base64url');
}
