import { setTimeout } from 'node:timers/promises';
import { StdioClient } from './clients.js';
import { median, printTable, round, timed } from './figures.js';
import { jobsFor } from './jobs.js';

const PEERS = ['reference', 'j0hanz'];
const TURNS = 30;
const START_ROUNDS = 15;
/** A contender that takes longer than this for one call is timed only once. */
const SLOW_MS = 3000;

/** Contenders take short turns, so that a change in the machine's speed falls on every contender alike. */
async function measure(job, launches, servers) {
  const expected = await job.expected();
  const entries = Object.keys(launches)
    .filter((name) => job[name])
    .map((name) => ({ name, run: job[name][0], answerOf: job[name][1], times: [] }));
  if (job.limit)
    entries.push({ name: 'limit', label: job.limit[0], run: job.limit[1], answerOf: job.limit[2], times: [] });
  const warmUp = job.fresh ? 0 : Math.ceil(job.rounds / 5);
  const { turn = Math.ceil(job.rounds / TURNS) } = job;
  const rounds = Array.from({ length: warmUp + job.rounds }, (_, index) => index - warmUp);
  for (let first = 0; first < rounds.length; first += turn) {
    for (const [entry, round] of entries.flatMap((each) =>
      rounds.slice(first, first + turn).map((one) => [each, one]),
    )) {
      if (entry.isOut) continue;
      const server =
        job.fresh && launches[entry.name] ? await StdioClient.start(...launches[entry.name]) : servers[entry.name];
      const before = server?.received;
      const [ms, reply] = await timed(() => entry.run(server).catch((error) => error));
      if (round >= 0 || ms > SLOW_MS) entry.times.push(ms);
      entry.bytes = server && server.received - before;
      if (round <= 0 || round === job.rounds - 1)
        entry.isWrong ||= reply instanceof Error || entry.answerOf(reply) !== expected;
      if (entry.isWrong && !PEERS.includes(entry.name))
        throw new Error(`${job.name}: ${entry.name} gave a wrong answer: ${String(reply).slice(0, 300)}`);
      entry.isOut = entry.isWrong || ms > SLOW_MS;
      if (server !== servers[entry.name]) await server.close();
    }
  }
  return Object.fromEntries(
    entries.map((entry) => [entry.name, { ...entry, ms: entry.isWrong ? undefined : median(entry.times) }]),
  );
}

function rowOf(name, results) {
  const { filejack, loop, limit } = results;
  const cell = (result) => (result?.ms ? round(result.ms) : result ? 'incomplete' : 'cannot');
  const [fastest] = PEERS.map((peer) => results[peer])
    .filter((result) => result?.ms)
    .sort((a, b) => a.ms - b.ms);
  const bound = limit ? `${round(limit.ms)} (\`${limit.label}\`)` : loop ? `${round(loop.ms)} (bare loop)` : '';
  const bytes = [filejack, fastest].flatMap((result) => result?.bytes?.toLocaleString('en') ?? []).join(' / ');
  return [
    name,
    round(filejack.ms),
    ...PEERS.map((peer) => cell(results[peer])),
    fastest ? `${round(fastest.ms / filejack.ms)}x` : '',
    bound,
    bytes,
  ];
}

async function measureStart(launches) {
  const results = Object.fromEntries(Object.keys(launches).map((name) => [name, { times: [] }]));
  for (let round = 0; round < START_ROUNDS; round++) {
    for (const [name, launch] of Object.entries(launches)) {
      const [ms, server] = await timed(() => StdioClient.start(...launch));
      results[name].times.push(ms);
      results[name].ms = median(results[name].times);
      await server.close();
    }
  }
  return results;
}

/** `launches` has the command line of each contender. `only` picks jobs by name. */
export async function sideBySide(launches, inputs, only) {
  const rows = only.test('start') ? [rowOf('start to first `tools/list`', await measureStart(launches))] : [];
  const servers = {};
  for (const [name, launch] of Object.entries(launches)) servers[name] = await StdioClient.start(...launch);
  await setTimeout(500);
  const memory = (field) => Object.values(servers).map((server) => server.memory(field).toFixed(0));
  const idle = memory('VmRSS');
  try {
    for (const job of jobsFor(inputs).filter(({ name }) => only.test(name))) {
      console.error(`${job.name}...`);
      rows.push(rowOf(job.name, await measure(job, launches, servers)));
    }
    printTable(
      'Side by side, in ms',
      ['Job', 'FileJack', ...PEERS, 'Faster by', 'Limit', 'Reply bytes, ours / best peer'],
      rows,
    );
    printTable(
      'Memory, in MB',
      ['', ...Object.keys(servers)],
      [
        ['idle', ...idle],
        ['peak over all jobs', ...memory('VmHWM')],
      ],
    );
  } finally {
    await Promise.all(Object.values(servers).map((server) => server.close()));
  }
}
