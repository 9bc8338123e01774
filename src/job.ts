import { setImmediate } from 'node:timers/promises';
import { FileJackError } from './errors.js';

const SLICE_MS = 4;

/** The part of an `AbortSignal` that work needs. */
export type Signal = Pick<AbortSignal, 'aborted'> & EventTarget;

export interface JobOptions {
  signal?: Signal | undefined;
  /** Told what long work is doing. It may be called often. */
  onProgress?: ((status: string) => void) | undefined;
  /** After this long, a search returns what it has and where to go on. */
  timeoutMs?: number | undefined;
}

/** One call's share of the event loop. Work runs in short synchronous slices: `if (job.due) await job.pause()`. */
export class Job {
  readonly signal: Signal | undefined;
  readonly deadline: number;
  private sliceEnd: number;

  constructor(private readonly options: JobOptions = {}) {
    const now = performance.now();
    this.signal = options.signal;
    this.deadline = now + (options.timeoutMs ?? Number.POSITIVE_INFINITY);
    this.sliceEnd = now + SLICE_MS;
  }

  get due(): boolean {
    return performance.now() >= this.sliceEnd;
  }

  /** As `due`, for a loop whose steps cost less than reading the clock. */
  dueAt(step: number): boolean {
    return step % 256 === 255 && this.due;
  }

  get expired(): boolean {
    return performance.now() >= this.deadline;
  }

  /** Lets other calls run, and throws if this one was cancelled. */
  async pause(): Promise<void> {
    await setImmediate();
    this.throwIfCancelled();
    this.sliceEnd = performance.now() + SLICE_MS;
  }

  throwIfCancelled(): void {
    if (this.signal?.aborted) {
      throw new FileJackError('CANCELLED', 'The call was cancelled.', 'Call again if the result is still needed.');
    }
  }

  report(status: string): void {
    this.options.onProgress?.(status);
  }
}
