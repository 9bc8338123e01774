import { asDamage } from '../documents/containers/limits.js';
import { chunksOf, gunzip } from '../documents/containers/streams.js';
import { MAX_DOCUMENT_BYTES } from '../documents/limits.js';
import { formatOf } from '../documents/recognition.js';
import { FileJackError } from '../errors.js';
import { type Entry, isUnmodified } from '../fence/entry.js';
import type { OpenFile } from '../fence/open-file.js';
import { openChecked } from '../fence/place.js';
import type { CacheSlot } from '../fence/stamp-cache.js';
import type { Workspace } from '../fence/workspace.js';
import type { Job } from '../job.js';
import { denied } from '../policy/denial.js';
import { type Bytes, inMemory } from '../text/encoding.js';
import { formatSize } from '../text/format.js';
import { Stream, WINDOW_BYTES } from './stream.js';

/** Bytes that have passed the fence and the policy: a file's, an archive member's, or what either decompresses to. */
export interface Source {
  readonly workspace: Workspace;
  /** Names these bytes in a cache, where `entry` proves them current. */
  readonly key: string;
  /** The path by which policy and formats judge them. For `a.csv.gz` decompressed, it ends in `a.csv`. */
  readonly path: string;
  /** The file on disk that they come from. */
  readonly entry: Entry;
  /** All of them or, if there is a `stream`, the first few megabytes. */
  readonly bytes: Bytes;
  readonly stream?: Stream | undefined;
  /** Set if they are the very bytes of this file. */
  readonly file?: OpenFile;
  /** Why they end early, if that is known by now. */
  damage?(): string | undefined;
  close(): void;
}

type Origin = Pick<Source, 'workspace' | 'key' | 'path' | 'entry'>;
type Started = { head: Buffer; stream: Stream | undefined; damage: string | undefined };

/** Kept between calls, so that the next page does not decompress from the top. */
const STREAMS: CacheSlot<Started> = {
  capacity: 64 << 20,
  weigh: ({ head, stream }) => head.length + (stream ? 3 * WINDOW_BYTES : 0),
};

export function fileSource(workspace: Workspace, file: OpenFile): Source {
  return {
    workspace,
    key: file.path,
    path: file.path,
    entry: file.entry,
    bytes: file,
    file,
    close: () => file.close(),
  };
}

export function memorySource(origin: Origin, buffer: Buffer, shown: string): Source {
  const { workspace, key, path, entry } = origin;
  const bytes = inMemory(buffer);
  workspace.policy.checkContent(path, bytes, shown);
  return { workspace, key, path, entry, bytes, close: () => {} };
}

/** `produce` may be called after this call has ended, so it must not rest on an open file. */
export async function streamedSource(
  origin: Origin,
  produce: () => AsyncIterable<Buffer>,
  shown: string,
  job: Job,
): Promise<Source> {
  const { workspace, key, entry } = origin;
  const cache = workspace.cache(STREAMS);
  const start = async (): Promise<Started> => {
    const stream = new Stream(produce, (size) => workspace.policy.checkSize(size, shown));
    const head = await stream.read(0, WINDOW_BYTES, job);
    if (stream.damage && head.length === 0) throw asDamage(stream.damage, shown);
    return { head, stream: stream.size > head.length ? stream : undefined, damage: stream.damage };
  };
  const { head, stream, damage } = cache.get(key, entry) ?? cache.set(key, entry, await start());
  return { ...memorySource(origin, head, shown), stream, damage: () => stream?.damage ?? damage };
}

/** The path by which what a gzip file holds is judged. */
export function decompressedPath(path: string): string {
  return path.replace(/(?<=[^\\/])\.gz$/i, '');
}

/** What a gzip file holds, and any other source as it is. Closing the result closes `compressed`. */
export async function decompressed(
  compressed: Source,
  shown: string,
  job: Job,
  { underAnyName = false } = {},
): Promise<Source> {
  if (!formatOf(underAnyName ? '' : compressed.path, compressed.bytes)?.isCompression) return compressed;
  const { workspace, entry, stream } = compressed;
  const path = decompressedPath(compressed.path);
  const rule = workspace.ruleFor(path, 'read', false);
  if (rule) throw denied(rule, shown);
  const bytes = lastingBytes(compressed, shown);
  const produce = (): AsyncIterable<Buffer> => gunzip(() => (stream ? stream.produce() : chunksOf(bytes)));
  const origin = { workspace, key: `${compressed.key}\0gzip`, path, entry };
  return { ...(await streamedSource(origin, produce, shown, job)), close: () => compressed.close() };
}

/** The source's `bytes`, still readable once it is closed: a file is opened again for each block, and must be unchanged. */
export function lastingBytes({ workspace, file, bytes }: Source, shown: string): Bytes {
  if (!file) return bytes;
  const { path, entry, size } = file;
  let [blockStart, block] = [0, Buffer.alloc(0) as Buffer];
  const read = (offset: number, length: number): Buffer => {
    if (offset < blockStart || Math.min(offset + length, size) > blockStart + block.length) {
      const again = openChecked(workspace, path, shown);
      try {
        if (!isUnmodified(entry, again.entry))
          throw new FileJackError('CONFLICT', `"${shown}" changed while it was being read.`, 'Call again.');
        [blockStart, block] = [offset, again.read(offset, Math.max(length, 256 << 10))];
      } finally {
        again.close();
      }
    }
    return block.subarray(offset - blockStart, offset - blockStart + length);
  };
  return { size, read, readInto: (target, offset) => read(offset, target.length) };
}

/** Short only at the end. */
export function readAt({ bytes, stream }: Source, offset: number, length: number, job: Job): Buffer | Promise<Buffer> {
  return stream && offset + length > bytes.size ? stream.read(offset, length, job) : bytes.read(offset, length);
}

/** All of the bytes, or a refusal: a part is never taken for the whole. */
export async function wholeOf(source: Source, shown: string, job: Job, maxBytes = MAX_DOCUMENT_BYTES): Promise<Buffer> {
  const whole = source.bytes.size > maxBytes ? undefined : await readAt(source, 0, maxBytes + 1, job);
  if (!whole || whole.length > maxBytes) {
    const size = source.stream ? 'larger' : formatSize(source.bytes.size);
    const message = `Such a file is read up to ${formatSize(maxBytes)}, and "${shown}" is ${size}.`;
    throw new FileJackError('TOO_LARGE', message, 'Ask the user for a smaller part of it.');
  }
  const damage = source.damage?.();
  if (damage) throw asDamage(damage, shown);
  return whole;
}
