// FileJack beside other file servers: over a process's first hundred calls, and once every server is warm.
import { setTimeout } from 'node:timers/promises';
import { type Client, StdioClient } from './clients.ts';
import { type Contender, type Server, serversFor } from './contenders.ts';
import { expectSame, median, round, timed } from './figures.ts';
import type { Inputs } from './inputs.ts';
import { type Job, jobsFor, MODULES, PROJECT, type Way } from './jobs.ts';
import type { Report } from './report.ts';

const PEERS: (Contender | undefined)[] = ['reference', 'j0hanz'];
const FIRST_CALLS = 100;
const PROCESSES = 5;
const STARTS = 7;
const TURNS = 30;
/** A peer is called no more once it has spent this long on a job, so that the slowest do not set the run's length. */
const PEER_BUDGET_MS = 1500;

/** One contender's times at one job. */
class Entry {
  readonly times: number[] = [];
  private spentMs = 0;
  private isWrong = false;

  constructor(
    private readonly way: Way,
    private readonly expected: string,
    private readonly isPeer: boolean,
  ) {}

  get isOut(): boolean {
    return this.isPeer && (this.isWrong || this.spentMs > PEER_BUDGET_MS);
  }

  /** Every answer is checked. A peer's wrong one is its result, and ours fails the row. */
  async call(server: Client): Promise<void> {
    const [run, answerOf = (reply: string) => reply] = this.way;
    try {
      const [ms, reply] = await timed(() => run(server));
      expectSame(answerOf(reply), this.expected);
      this.times.push(ms);
      this.spentMs += ms;
    } catch (error) {
      if (!this.isPeer) throw error;
      this.isWrong = true;
    }
  }

  /** The median of the last `calls`. */
  figure(calls?: number): Figure {
    return this.isWrong ? 'incomplete' : median(calls ? this.times.slice(-calls) : this.times);
  }
}

type Figure = number | 'incomplete' | 'cannot';

async function entriesFor(job: Job, servers: Server[]): Promise<(Entry | undefined)[]> {
  const expected = await job.expected();
  return servers.map(
    ({ contender }) => job[contender] && new Entry(job[contender], expected, PEERS.includes(contender)),
  );
}

const cell = (figure: Figure): string => (typeof figure === 'number' ? round(figure) : figure);

/** The figures come in the order of `serversFor`. The ratio takes the slower of FileJack's two eras. */
function cellsOf([modern, legacy, reference, j0hanz]: Figure[], limit: string): string[] {
  const ratio = typeof reference === 'number' ? `${round(reference / Math.max(Number(modern), Number(legacy)))}x` : '';
  return [...[modern, legacy, reference, j0hanz].map((figure) => cell(figure ?? 'cannot')), ratio, limit];
}

function headerOf(servers: Server[]): string[] {
  return ['Job', ...servers.slice(0, -1).map(({ title }) => title), 'Speed, against the reference', 'Limit'];
}

function withBareLoop(figures: Figure[]): string[] {
  const loop = figures.at(-1);
  return cellsOf(figures, typeof loop === 'number' ? `${round(loop)} (bare loop)` : '');
}

function serversOf(inputs: Inputs): Server[] {
  return serversFor([inputs.work, inputs.tree, MODULES, PROJECT], inputs.newStateDir());
}

async function starts(servers: Server[]): Promise<string[]> {
  const times = servers.map((): number[] => []);
  for (let start = 0; start < STARTS; start++) {
    for (const [index, server] of servers.entries()) {
      const [ms, client] = await timed(() => StdioClient.start(server));
      times[index]?.push(ms);
      await client.close();
    }
  }
  return withBareLoop(times.map(median));
}

async function firstCallsOf(job: Job, servers: Server[]): Promise<string[]> {
  const entries = await entriesFor(job, servers);
  for (let started = 0; started < PROCESSES; started++) {
    for (const [index, server] of servers.entries()) {
      const entry = entries[index];
      if (!entry || entry.isOut) continue;
      await (await StdioClient.start(server)).use(async (client) => {
        for (let call = 0; call < FIRST_CALLS && !entry.isOut; call++) await entry.call(client);
      });
    }
  }
  return withBareLoop(entries.map((entry) => entry?.figure() ?? 'cannot'));
}

export async function firstCalls(inputs: Inputs, report: Report): Promise<void> {
  const servers = serversOf(inputs);
  const rows = await report.row('start, to the first `tools/list`', () => starts(servers));
  for (const job of jobsFor(inputs).filter(({ isCommon }) => isCommon))
    rows.push(...(await report.row(job.name, () => firstCallsOf(job, servers))));
  report.table('first', headerOf(servers), rows);
}

/** Contenders take short turns, so that a change in the machine's speed falls on all alike. */
async function warmCallsOf(job: Job, servers: Server[], clients: Client[]): Promise<string[]> {
  const entries = await entriesFor(job, servers);
  const [label, ...way] = job.limit ?? [];
  const limit = label ? new Entry(way as Way, await job.expected(), false) : undefined;
  const rounds = job.rounds + (job.fresh ? 0 : Math.ceil(job.rounds / 5));
  const turn = Math.ceil(job.rounds / TURNS);
  for (let done = 0; done < rounds; done += turn) {
    for (const [index, entry] of [...entries, limit].entries()) {
      const server = servers[index];
      for (let call = 0; call < turn && entry && !entry.isOut; call++) {
        if (job.fresh && server) await (await StdioClient.start(server)).use((client) => entry.call(client));
        else await entry.call(clients[index] as Client);
      }
    }
  }
  const figures = entries.map((entry) => entry?.figure(job.rounds) ?? 'cannot');
  return limit ? cellsOf(figures, `${cell(limit.figure(job.rounds))} (\`${label}\`)`) : withBareLoop(figures);
}

export async function warmCalls(inputs: Inputs, report: Report): Promise<void> {
  const servers = serversOf(inputs);
  const clients = await Promise.all(servers.map((server) => StdioClient.start(server)));
  try {
    await setTimeout(500);
    const idle = clients.map((client) => client.memory().toFixed(0));
    const rows: string[][] = [];
    for (const job of jobsFor(inputs))
      rows.push(...(await report.row(job.name, () => warmCallsOf(job, servers, clients))));
    report.table('warm', headerOf(servers), rows);
    report.table(
      'memory',
      ['MB', ...servers.map(({ title }) => title)],
      [
        ['idle', ...idle],
        ['peak over those jobs', ...clients.map((client) => client.memory('VmHWM').toFixed(0))],
      ],
    );
  } finally {
    await Promise.all(clients.map((client) => client.close()));
  }
}
