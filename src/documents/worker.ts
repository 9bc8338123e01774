import { parentPort } from 'node:worker_threads';
import { FileJackError } from '../errors.js';
import { damaged, workerFailed } from './failures.js';
import { FORMATS } from './formats/registry.js';
import type { Job, Reply, ResultOf } from './jobs.js';
import { collectText } from './text-sink.js';

/** Loading is apart from running, so that a broken installation is not blamed on the file. */
async function load(job: Job): Promise<() => Promise<ResultOf<Job>>> {
  if (job.task === 'image') {
    const { scaleImage } = await import('./image/scale.js');
    return async () => scaleImage(job, job.maxBytes);
  }
  const read = await FORMATS.find(({ name }) => name === job.format)?.loadReader?.();
  if (!read) throw new Error(`${job.format} has no reader`);
  return () => collectText((sink) => read(job, sink));
}

async function answer(job: Job): Promise<Reply> {
  const run = await load(job).catch(() => undefined);
  if (!run) return { error: workerFailed(job.name).toJSON() };
  try {
    return { result: await run() };
  } catch (error) {
    return { error: (error instanceof FileJackError ? error : damaged(job.name)).toJSON() };
  }
}

// PDF.js leaves promises rejected when it recovers from damage; they must not end the thread.
process.on('unhandledRejection', () => {});

parentPort?.on('message', async (job: Job) => parentPort?.postMessage(await answer(job)));
