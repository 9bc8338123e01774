// What must hold while the server is busy, or has been for long.
import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { type Client, type Era, HttpClient, startFileJack } from './clients.ts';
import { count, expectSame, median, round, timed } from './figures.ts';
import { type Inputs, times } from './inputs.ts';
import type { Report } from './report.ts';

const HTTP_CLIENTS = 64;
const HTTP_SECONDS = 6;
const MANY_CHANGES = 5000;
/** It has no literal, so that every byte is scanned. */
const SLOW_PATTERN = '\\w{3}\\s\\w+\\d{4}\\b';

async function httpLoad(inputs: Inputs, era: Era): Promise<string[]> {
  const client = await HttpClient.start([inputs.work], { FILEJACK_STATE_DIR: inputs.newStateDir() }, era);
  const expected = fs.readFileSync(inputs.small, 'utf8');
  const end = performance.now() + HTTP_SECONDS * 1000;
  let reads = 0;
  const loop = async (): Promise<void> => {
    for (; performance.now() < end; reads++)
      expectSame(await client.text('read_file', { path: inputs.small }), expected);
  };
  return client.use(async () => {
    await Promise.all(times(HTTP_CLIENTS, loop));
    return [`${round(reads / HTTP_SECONDS)} a second, in ${client.memory('VmHWM').toFixed(0)} MB`];
  });
}

async function duringSearch(inputs: Inputs, path: string): Promise<string[]> {
  const { work, tree, small } = inputs;
  const expected = fs.readFileSync(small, 'utf8');
  const search = { path, pattern: SLOW_PATTERN, mode: 'count' };
  return (await startFileJack([work, tree], inputs.newStateDir(), { era: 'modern' })).use(async (server) => {
    await server.call('read_file', { path: small });
    let isRunning = true;
    const waits: number[] = [];
    const read = async (): Promise<void> => {
      for (; isRunning; await setTimeout(2)) {
        const [ms, text] = await timed(() => server.text('read_file', { path: small }));
        expectSame(text, expected);
        waits.push(ms);
      }
    };
    await Promise.all([server.call('grep_file', search).finally(() => (isRunning = false)), read()]);
    // Another pattern, so that nothing of the first answer can be used again.
    void server.attempt('grep_file', { ...search, pattern: `${SLOW_PATTERN}\\W` });
    await setTimeout(60);
    const [stopMs] = await timed(async () => {
      server.notify('notifications/cancelled', { requestId: server.lastId });
      await server.request('ping');
      while (server.children().length > 0) await setTimeout(1);
    });
    return [
      `${round(median(waits))} ms, at worst ${round(Math.max(...waits))} ms; a cancel stops the search in ${round(stopMs)} ms`,
    ];
  });
}

/** Two servers, one with a short history and one with a long one, write in turn. */
async function afterManyChanges(inputs: Inputs): Promise<string[]> {
  const text = fs.readFileSync(inputs.small, 'utf8');
  const start = (): Promise<Client> => startFileJack([inputs.work], inputs.newStateDir(), { era: 'modern' });
  const [few, many] = await Promise.all([start(), start()]);
  const write = async (server: Client): Promise<number> => {
    const [path, content] = [join(inputs.work, `history-${server.child.pid}.c`), text + server.lastId];
    const [ms] = await timed(() => server.call('write_file', { path, content }));
    expectSame(fs.readFileSync(path, 'utf8'), content);
    return ms;
  };
  try {
    for (let change = 0; change < MANY_CHANGES; change++) await write(many);
    const [short, long]: [number[], number[]] = [[], []];
    for (let round = 0; round < 200; round++) {
      short.push(await write(few));
      long.push(await write(many));
    }
    const [listMs] = await timed(() => many.call('list_changes', {}));
    return [
      `${round(median(long))} ms, and ${round(median(short))} ms with a new store; \`list_changes\` takes ${round(listMs)} ms`,
    ];
  } finally {
    await Promise.all([few.close(), many.close()]);
  }
}

export async function underLoad(inputs: Inputs, report: Report): Promise<void> {
  const overHttp = (era: Era): Promise<string[][]> =>
    report.row(`4 KiB reads over HTTP, ${era} era, ${HTTP_CLIENTS} clients for ${HTTP_SECONDS} s`, () =>
      httpLoad(inputs, era),
    );
  report.table(
    'load',
    ['Case', 'Result'],
    [
      ...(await report.row('a small read during a long search of Linux', () => duringSearch(inputs, inputs.tree))),
      ...(await report.row('a small read during a long search of the log', () =>
        duringSearch(inputs, inputs.log().path),
      )),
      ...(await report.row(`a 4 KiB write after ${count(MANY_CHANGES)} changes`, () => afterManyChanges(inputs))),
      ...(await overHttp('modern')),
      ...(await overHttp('legacy')),
    ],
  );
}
