import type { Signal } from '../job.js';
import { cancelled } from './failures.js';
import type { ResultOf, WorkerJob } from './jobs.js';
import { WORKER_IDLE_MS } from './limits.js';
import { Sandbox, type Terms } from './sandbox.js';

/** Runs jobs one at a time, in a worker that starts on demand and never keeps an idle process alive. */
export class JobQueue {
  #sandbox: Sandbox | undefined;
  #idleTimer: NodeJS.Timeout | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(private readonly idleMs = WORKER_IDLE_MS) {}

  run<J extends WorkerJob>(job: J, memoryBytes: number, signal?: Signal, terms?: Terms): Promise<ResultOf<J>> {
    if (signal?.aborted) return Promise.reject(cancelled(job.name));
    return new Promise((resolve, reject) => {
      const cancel = () => reject(cancelled(job.name));
      signal?.addEventListener('abort', cancel, { once: true });
      this.#last = this.#last
        .then(() => this.#start(job, memoryBytes, signal, terms))
        .then(resolve, reject)
        .finally(() => signal?.removeEventListener('abort', cancel));
    });
  }

  async #start<J extends WorkerJob>(job: J, memoryBytes: number, signal?: Signal, terms?: Terms): Promise<ResultOf<J>> {
    // A stopped worker must release its memory before the next job's growth is measured.
    if (this.#sandbox?.stopped) {
      await this.#sandbox.stopped;
      this.#sandbox = undefined;
    }
    if (signal?.aborted) throw cancelled(job.name);
    clearTimeout(this.#idleTimer);
    this.#sandbox ??= new Sandbox();
    const sandbox = this.#sandbox;
    try {
      return await sandbox.run(job, memoryBytes, signal, terms);
    } finally {
      this.#stopWhenIdle(sandbox);
    }
  }

  /** Its size is judged after the shorter wait, when the garbage of the last job has had time to go. */
  #stopWhenIdle(sandbox: Sandbox): void {
    const { small, large } = this.idleMs;
    this.#idleTimer = setTimeout(() => {
      this.#idleTimer = setTimeout(() => sandbox.stop(), sandbox.isLarge ? 0 : small - large).unref();
    }, large).unref();
  }
}
