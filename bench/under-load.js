// What must hold while the server is busy, or has been for long.
import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { HttpClient, startFileJack } from './clients.js';
import { median, printTable, round, timed } from './figures.js';

const HTTP_CLIENTS = 64;
const HTTP_SECONDS = 30;
const MANY_CHANGES = 10_000;

async function httpLoad({ work, small }, stateDir, era) {
  const client = await HttpClient.start([work], { FILEJACK_STATE_DIR: stateDir });
  client.era = era;
  const expected = fs.readFileSync(small, 'utf8');
  const end = performance.now() + HTTP_SECONDS * 1000;
  const counts = { right: 0, wrong: 0 };
  const loop = async () => {
    while (performance.now() < end)
      counts[(await client.text('read_file', { path: small }).catch(String)) === expected ? 'right' : 'wrong']++;
  };
  const memory = [1, 2, 3].map((third) =>
    setTimeout((third * HTTP_SECONDS * 1000) / 3 - 100).then(() => client.memory().toFixed(0)),
  );
  await Promise.all(Array.from({ length: HTTP_CLIENTS }, loop));
  const figures = `${Math.round(counts.right / HTTP_SECONDS)} a second, ${counts.wrong} errors; ${(await Promise.all(memory)).join(', ')} MB at each third`;
  await client.close();
  return [`4 KiB reads over HTTP, ${era} era, ${HTTP_CLIENTS} clients for ${HTTP_SECONDS} s`, figures];
}

async function duringSearch({ work, tree, small, log }, stateDir) {
  const rows = [];
  for (const [label, path] of [
    ['Linux', tree],
    ['the log', log],
  ]) {
    const server = await startFileJack([work, tree], stateDir);
    const search = { name: 'grep_file', arguments: { path, pattern: '\\w{3}\\s\\w+\\d{4}\\b', mode: 'count' } };
    await server.call('read_file', { path: small });
    let isRunning = true;
    server.request('tools/call', search).then(() => (isRunning = false));
    const waits = [];
    for (; isRunning; await setTimeout(2))
      waits.push((await timed(() => server.call('read_file', { path: small })))[0]);
    server.request('tools/call', search);
    await setTimeout(60);
    const [stopMs] = await timed(async () => {
      server.notify('notifications/cancelled', { requestId: server.lastId });
      await server.request('ping');
      while (server.children().length > 0) await setTimeout(1);
    });
    rows.push([
      `a small read during a long search of ${label}`,
      `${round(median(waits))} ms, at worst ${round(Math.max(...waits))} ms`,
    ]);
    rows.push(['from cancelling that search until ripgrep is gone', `${round(stopMs)} ms`]);
    await server.close();
  }
  return rows;
}

/** Two servers, one with a long history and one with a short one, write in turn. */
async function afterManyChanges({ work, small }) {
  const content = fs.readFileSync(small, 'utf8');
  const servers = await Promise.all(
    ['few', 'many'].map((name) => startFileJack([work], join(work, '..', `state-${name}`))),
  );
  const write = (index) => servers[index].call('write_file', { path: join(work, `history-${index}.c`), content });
  for (let change = 0; change < MANY_CHANGES; change++) await write(1);
  for (let change = 0; change < 10; change++) await write(0);
  const times = [[], []];
  for (let round = 0; round < 600; round++) times[round % 2].push((await timed(() => write(round % 2)))[0]);
  const [listMs] = await timed(() => servers[1].call('list_changes', {}));
  await Promise.all(servers.map((server) => server.close()));
  return [
    [
      `a 4 KiB write after 10 changes, and after ${MANY_CHANGES.toLocaleString('en')}`,
      times.map((all) => `${round(median(all))} ms`).join(', '),
    ],
    ['`list_changes` with that many', `${round(listMs)} ms`],
  ];
}

export async function underLoad(inputs, stateDir, only) {
  const rows = [];
  if (only.test('search')) rows.push(...(await duringSearch(inputs, stateDir)));
  if (only.test('history')) rows.push(...(await afterManyChanges(inputs)));
  for (const era of only.test('http') ? ['modern', 'legacy'] : []) rows.push(await httpLoad(inputs, stateDir, era));
  printTable('Under load', ['Case', 'Result'], rows);
}
