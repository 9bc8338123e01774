import type { Job } from '../job.js';
import type { Bytes } from '../text/encoding.js';

const PROBE_BYTES = 64;
const SCAN_BYTES = 1 << 20;

/**
 * The length of the run of NULs before a file's text, or 0. A log has one after `copytruncate`, since its writer goes
 * on at its old offset. A disk image starts in the same way, but does not end in text.
 */
export async function paddingOf(bytes: Bytes, job: Job): Promise<number> {
  if (bytes.size <= 4 || bytes.read(0, 4).some(Boolean) || bytes.read(bytes.size - 1, 1)[0] === 0) return 0;
  const tail = bytes.read(Math.max(0, bytes.size - PROBE_BYTES), PROBE_BYTES);
  if (/[\0-\x08\x0e-\x1a]/.test(tail.toString('latin1').replace(/^\0+/, ''))) return 0;
  const [zeros, scratch] = [Buffer.alloc(SCAN_BYTES), Buffer.allocUnsafe(SCAN_BYTES)];
  for (let offset = 0; offset < bytes.size; offset += SCAN_BYTES) {
    const chunk = bytes.readInto(scratch, offset);
    if (!chunk.equals(zeros.subarray(0, chunk.length))) return offset + chunk.findIndex(Boolean);
    if (job.due) await job.pause();
  }
  return 0;
}

export function bytesAfter(bytes: Bytes, start: number): Bytes {
  return {
    size: bytes.size - start,
    read: (offset, length) => bytes.read(start + offset, length),
    readInto: (target, offset) => bytes.readInto(target, start + offset),
  };
}
