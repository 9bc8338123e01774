import { Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { FileJackError } from '../../errors.js';
import type { Bytes } from '../../text/encoding.js';

const CHUNK_BYTES = 256 << 10;
/** Deflate expands about a thousand times at most, which bounds what one piece of this size can become. */
const COMPRESSED_PIECE_BYTES = 32 << 10;

export function isGzip(head: Buffer): boolean {
  return head.toString('hex', 0, 3) === '1f8b08';
}

export function* chunksOf(bytes: Bytes, start = 0, end = bytes.size): Generator<Buffer> {
  for (let offset = start; offset < end; offset += CHUNK_BYTES)
    yield bytes.read(offset, Math.min(CHUNK_BYTES, end - offset));
}

export function streamOf(chunks: Iterable<Buffer> | AsyncIterable<Buffer>): Readable {
  return Readable.from(chunks, { objectMode: false });
}

export async function gather(chunks: AsyncIterable<Buffer>): Promise<Buffer> {
  const all: Buffer[] = [];
  for await (const chunk of chunks) all.push(chunk);
  return Buffer.concat(all);
}

type Chunks = Iterable<Buffer> | AsyncIterable<Buffer>;

/**
 * Gives all that comes before any damage, and only then throws. Zlib drops what it made of the piece that failed, so
 * a second run feeds it that piece a few bytes at a time.
 */
export async function* gunzip(compressed: () => Chunks): AsyncGenerator<Buffer> {
  const progress = { fed: 0, isAtEnd: false };
  let given = 0;
  try {
    for await (const chunk of inflate(compressed(), Number.POSITIVE_INFINITY, progress)) {
      given += chunk.length;
      yield chunk;
    }
  } catch (error) {
    if (progress.isAtEnd || error instanceof FileJackError) throw error;
    for await (const chunk of inflate(compressed(), progress.fed)) {
      if (chunk.length > given) yield chunk.subarray(given);
      given = Math.max(0, given - chunk.length);
    }
  }
}

/** From `slowFrom` on, the pieces are shorter than a gzip trailer. A pipeline would drop its buffer at a failure. */
async function* inflate(
  chunks: Chunks,
  slowFrom: number,
  progress = { fed: 0, isAtEnd: false },
): AsyncGenerator<Buffer> {
  const output: Buffer[] = [];
  let failure: Error | undefined;
  let wake = (): void => {};
  const decoder = createGunzip({ chunkSize: CHUNK_BYTES })
    .on('data', (chunk: Buffer) => output.push(chunk))
    .on('error', (error) => (failure = error))
    .on('close', () => wake());
  async function* after(step: () => void): AsyncGenerator<Buffer> {
    if (!decoder.closed)
      await new Promise<void>((resolve) => {
        wake = resolve;
        step();
      });
    yield* output.splice(0);
    if (failure) throw failure;
  }
  try {
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length; ) {
        const piece = chunk.subarray(at, at + (progress.fed < slowFrom ? COMPRESSED_PIECE_BYTES : 7));
        yield* after(() => decoder.write(piece, () => wake()));
        at += piece.length;
        progress.fed += piece.length;
      }
    }
    progress.isAtEnd = true;
    yield* after(() => decoder.end());
  } finally {
    decoder.destroy();
  }
}
