import type { Hash } from 'node:crypto';
import type { Job } from '../job.js';
import type { Bytes } from '../text/encoding.js';
import { formatSize } from '../text/format.js';
import type { Source } from './source.js';

const CHUNK_BYTES = 512 << 10;
/** Shared by all calls, as none pauses while it holds a chunk. */
let scratch: Buffer | undefined;

/** Loading node:crypto at first use keeps it out of start-up. */
export function newSha256(): Hash {
  return process.getBuiltinModule('node:crypto').createHash('sha256');
}

/** The SHA-256 of `bytes`, in constant memory. `onChunk` sees each chunk before its buffer is reused. */
export async function digest(bytes: Bytes, job: Job, onChunk?: (chunk: Buffer) => void): Promise<string> {
  const hash = newSha256();
  scratch ??= Buffer.allocUnsafeSlow(CHUNK_BYTES);
  for (let offset = 0; offset < bytes.size; offset += CHUNK_BYTES) {
    const chunk = bytes.readInto(scratch.subarray(0, bytes.size - offset), offset);
    hash.update(chunk);
    onChunk?.(chunk);
    if (!job.due) continue;
    if (offset > 0) job.report(`read ${formatSize(offset)} of ${formatSize(bytes.size)}`);
    await job.pause();
  }
  return hash.digest('hex');
}

export async function digestOfSource({ bytes, stream }: Source, job: Job): Promise<string> {
  if (!stream) return digest(bytes, job);
  const hash = newSha256();
  for await (const chunk of stream.produce()) {
    job.throwIfCancelled();
    hash.update(chunk);
  }
  return hash.digest('hex');
}

export function sha256Of(bytes: Buffer): string {
  return newSha256().update(bytes).digest('hex');
}
