import { Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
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

/** Gives all that comes before any damage, and only then throws. A pipeline would drop what it had buffered. */
export async function* gunzip(chunks: Iterable<Buffer> | AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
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
    for await (const chunk of chunks)
      for (let at = 0; at < chunk.length; at += COMPRESSED_PIECE_BYTES)
        yield* after(() => decoder.write(chunk.subarray(at, at + COMPRESSED_PIECE_BYTES), () => wake()));
    yield* after(() => decoder.end());
  } finally {
    decoder.destroy();
  }
}
