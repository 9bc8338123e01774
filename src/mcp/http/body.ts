import type { IncomingMessage } from 'node:http';
import { formatSize } from '../../text/format.js';
import { Refusal } from './admission.js';

const BODIES_OF_FULL_SIZE = 4;
const MIN_TOTAL_BYTES = 256 << 20;

/** Reads request bodies within a limit on each, and on all that are held together. */
export class BodyReader {
  private held = 0;

  constructor(private readonly maxBytes: number) {}

  /** Holds the body's share of memory until `use` has ended. */
  async with(request: IncomingMessage, use: (body: Buffer) => Promise<void>): Promise<void> {
    const chunks: Buffer[] = [];
    let size = 0;
    try {
      this.check(Number(request.headers['content-length'] ?? 0));
      await new Promise((resolve, reject) => {
        const onData = (chunk: Buffer): void => {
          chunks.push(chunk);
          size += chunk.length;
          this.held += chunk.length;
          try {
            this.check(size);
          } catch (error) {
            request.off('data', onData);
            reject(error);
          }
        };
        request.on('data', onData).on('end', resolve).on('error', reject);
      });
      await use(Buffer.concat(chunks.splice(0)));
    } finally {
      this.held -= size;
    }
  }

  private check(size: number): void {
    if (size > this.maxBytes) {
      throw new Refusal(
        413,
        'TOO_LARGE',
        `The request is larger than ${formatSize(this.maxBytes)} (max_body_bytes).`,
        'Send a large file in parts, with append_file.',
      );
    }
    if (this.held > Math.max(MIN_TOTAL_BYTES, BODIES_OF_FULL_SIZE * this.maxBytes)) {
      throw new Refusal(503, 'BUSY', 'Too many large requests are in flight.', 'Wait a second, then call again.');
    }
  }
}
