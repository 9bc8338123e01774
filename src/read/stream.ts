import { FileJackError, messageOf } from '../errors.js';
import type { Job } from '../job.js';

/** How much is kept of the start, and of what a pass has just gone through. */
export const WINDOW_BYTES = 4 << 20;
/** A search reads ahead while it looks back at a match, and each of the two needs its own place. */
const MAX_PASSES = 2;

/** One run through the bytes, and the last chunks that it gave, which reach from `start` to `end`. */
interface Pass {
  readonly chunks: AsyncIterator<Buffer>;
  readonly window: Buffer[];
  start: number;
  end: number;
}

/**
 * Bytes that can only be made from the top, as decompressed ones are. It remembers where it was, so reading on, or a
 * little way back, does not start over.
 */
export class Stream {
  /** Infinite until a pass has reached the end. */
  size = Number.POSITIVE_INFINITY;
  /** Why the bytes end early, if they do. */
  damage: string | undefined;
  private passes: Pass[] = [];
  private lastRead: Promise<unknown> = Promise.resolve();

  constructor(
    readonly produce: () => AsyncIterable<Buffer>,
    /** Throws if the bytes have grown past what may be read. */
    private readonly checkSize: (size: number) => void,
  ) {}

  /** Short only at the end. Reads take turns, since they share the passes. */
  read(offset: number, length: number, job: Job): Promise<Buffer> {
    const read = this.lastRead.then(() => this.readNow(offset, length, job));
    this.lastRead = read.catch(() => {});
    return read;
  }

  private async readNow(offset: number, length: number, job: Job): Promise<Buffer> {
    if (offset >= this.size) return Buffer.alloc(0);
    const pass = this.passFor(offset);
    while (pass.end < Math.min(offset + length, this.size)) {
      job.throwIfCancelled();
      await this.advance(pass);
      for (let [first] = pass.window; first; [first] = pass.window) {
        if (pass.start + first.length > Math.min(offset, pass.end - WINDOW_BYTES)) break;
        pass.start += first.length;
        pass.window.shift();
      }
    }
    let at = pass.start;
    const pieces = pass.window.flatMap((chunk) => {
      const [from, to] = [offset - at, offset + length - at];
      at += chunk.length;
      return from < chunk.length && to > 0 ? [chunk.subarray(Math.max(0, from), to)] : [];
    });
    return Buffer.concat(pieces);
  }

  private passFor(offset: number): Pass {
    const [nearest] = this.passes.filter(({ start }) => start <= offset).sort((a, b) => b.end - a.end);
    const pass = nearest ?? { chunks: this.produce()[Symbol.asyncIterator](), window: [], start: 0, end: 0 };
    this.passes = [pass, ...this.passes.filter((other) => other !== pass)];
    for (const dropped of this.passes.splice(MAX_PASSES)) dropped.chunks.return?.().catch(() => {});
    return pass;
  }

  private async advance(pass: Pass): Promise<void> {
    try {
      const next = await pass.chunks.next();
      if (next.done) this.size = pass.end;
      else {
        pass.window.push(next.value);
        pass.end += next.value.length;
        this.checkSize(pass.end);
      }
    } catch (error) {
      if (error instanceof FileJackError) {
        this.passes = this.passes.filter((other) => other !== pass);
        throw error;
      }
      this.size = pass.end;
      this.damage = messageOf(error);
    }
  }
}
