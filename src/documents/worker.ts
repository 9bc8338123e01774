import { parentPort } from 'node:worker_threads';
import { FileJackError } from '../errors.js';
import { damaged, NestedTooDeeply, tooComplex, workerFailed } from './failures.js';
import { FORMATS } from './formats/registry.js';
import type { Reply, ResultOf, WorkerJob } from './jobs.js';
import { collectText } from './text-sink.js';
import { trueFormat } from './true-format.js';

/** Loading is apart from running, so that a broken installation is not blamed on the file. */
async function load(job: WorkerJob): Promise<() => Promise<ResultOf<WorkerJob>>> {
  if (job.task === 'code') {
    const outline = await (await import('./code/definitions.js')).loadOutliner(job.language);
    return async () => outline(job);
  }
  if (job.task === 'table') {
    const { serveTable } = await import('./tables/serve.js');
    return () => serveTable(job);
  }
  if (job.task === 'image') {
    const { showImage } = await import('./image/show.js');
    return () => showImage(job);
  }
  const format = FORMATS.find(({ name }) => name === job.format);
  if (job.task === 'page') {
    const render = await format?.loadRenderer?.();
    if (!render) throw new Error(`${job.format} has no renderer`);
    return () => render(job, job.page, job.maxBytes);
  }
  if (!format) throw new Error(`${job.format} is not a format`);
  const actual = await trueFormat(format, job);
  const read = await actual.loadReader?.();
  if (!read) throw new Error(`${actual.name} has no reader`);
  return () =>
    collectText((sink) => {
      if (actual !== format) sink.note(`Despite its name, this file is in the ${actual.name} format.`);
      return read(job, sink);
    });
}

async function answer(job: WorkerJob): Promise<Reply> {
  try {
    const run = await load(job).catch((error) => {
      throw error instanceof FileJackError ? error : workerFailed(job.name);
    });
    return { result: await run() };
  } catch (error) {
    if (error instanceof NestedTooDeeply) return { error: tooComplex(job.name).toJSON() };
    return { error: (error instanceof FileJackError ? error : damaged(job.name)).toJSON() };
  }
}

// A library may leave promises rejected when it meets damage; they must not end the thread.
process.on('unhandledRejection', () => {});

parentPort?.on('message', async (job: WorkerJob) => parentPort?.postMessage(await answer(job)));
