import { Worker } from 'node:worker_threads';
import { type ErrorBody, FileJackError } from '../errors.js';
import type { Signal } from '../job.js';
import { cancelled, overExpanding, timedOut, workerFailed } from './failures.js';
import type { Reply, ResultOf, WorkerJob } from './jobs.js';
import { JOB_TIMEOUT_MS, LARGE_WORKER_BYTES, MIB, WORKER_HEAP_MIB } from './limits.js';

const MEMORY_POLL_MS = 20;

/** How a kind of job is bounded, and what is said when it goes too far. */
export interface Terms {
  timeoutMs: number;
  timedOut(): FileJackError;
  outOfMemory(limit: number): FileJackError;
  /** Whether the worker must not be used again, after a job that made the process grow this much. */
  isSpent(growth: number, error: ErrorBody | undefined): boolean;
  /** True if the job's bytes have a buffer to themselves, which the caller gives up. Otherwise they are copied. */
  takesBytes?: boolean;
}

function conversionTerms({ name, task }: WorkerJob): Terms {
  return {
    timeoutMs: JOB_TIMEOUT_MS,
    timedOut: () => timedOut(name),
    outOfMemory: (limit) => overExpanding(name, limit),
    // A decoder that failed may be left in any state.
    isSpent: (growth, error) =>
      growth > LARGE_WORKER_BYTES || (error !== undefined && (task !== 'text' || error.code === 'TOO_LARGE')),
  };
}

/** One worker thread, stopped as soon as a job exceeds its time or memory or is cancelled. */
export class Sandbox {
  /** Set once the worker is unusable; settles when it is gone. */
  stopped: Promise<unknown> | undefined;

  readonly #memoryAtStart = process.memoryUsage.rss();

  // Captured streams are never forwarded: the process's stdout carries the protocol.
  readonly #worker = new Worker(new URL('./document-worker.js', import.meta.url), {
    stdout: true,
    stderr: true,
    env: {},
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: WORKER_HEAP_MIB },
  });

  constructor() {
    this.#worker.on('error', () => this.stop()).on('exit', () => this.stop());
  }

  /** Judged by how far the process has grown since the worker started, as a thread has no count of its own. */
  get isLarge(): boolean {
    return process.memoryUsage.rss() - this.#memoryAtStart > LARGE_WORKER_BYTES;
  }

  stop(): void {
    this.stopped ??= this.#worker.terminate();
  }

  run<J extends WorkerJob>(
    job: J,
    memoryBytes: number,
    signal?: Signal,
    terms = conversionTerms(job),
  ): Promise<ResultOf<J>> {
    const worker = this.#worker;
    const bytes = terms.takesBytes ? job.bytes : new Uint8Array(job.bytes);
    const baseline = process.memoryUsage.rss();
    const growth = () => process.memoryUsage.rss() - baseline;

    return new Promise((resolve, reject) => {
      const release = () => {
        clearTimeout(deadline);
        clearInterval(memoryWatch);
        signal?.removeEventListener('abort', onAbort);
        worker.off('message', onReply).off('error', onError).off('exit', onExit).unref();
      };
      const kill = (error: FileJackError) => {
        release();
        this.stop();
        reject(error);
      };
      const onReply = (reply: Reply<J>) => {
        release();
        if (terms.isSpent(growth(), 'error' in reply ? reply.error : undefined)) this.stop();
        if ('result' in reply) resolve(reply.result);
        else reject(new FileJackError(reply.error.code, reply.error.message, reply.error.resolution));
      };
      const onError = (error: NodeJS.ErrnoException) => {
        const outOfHeap = error.code === 'ERR_WORKER_OUT_OF_MEMORY';
        kill(outOfHeap ? terms.outOfMemory(WORKER_HEAP_MIB * MIB) : workerFailed(job.name));
      };
      const onExit = () => kill(workerFailed(job.name));
      const onAbort = () => kill(cancelled(job.name));
      const deadline = setTimeout(() => kill(terms.timedOut()), terms.timeoutMs);
      const memoryWatch = setInterval(() => {
        if (growth() > memoryBytes) kill(terms.outOfMemory(memoryBytes));
      }, MEMORY_POLL_MS);

      signal?.addEventListener('abort', onAbort);
      worker.on('message', onReply).on('error', onError).on('exit', onExit);
      worker.postMessage({ ...job, bytes }, [bytes.buffer as ArrayBuffer]);
    });
  }
}
