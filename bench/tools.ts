// Every tool through every interface, at a usual size and at ten times that.
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { FileReader, FileWriter } from 'filejack';
import { type Client, HttpClient, startFileJack } from './clients.ts';
import { median, round, timed } from './figures.ts';
import type { Inputs } from './inputs.ts';
import type { Report } from './report.ts';
import { type Call, type Case, casesIn } from './tool-cases.ts';

const MAX_ROUNDS = 5;
/** A cell gets no further round once it has taken this long. */
const CELL_BUDGET_MS = 400;
/** FileJack caches nothing about a file that changed in the last 50 ms. */
const SETTLE_MS = 60;

/** Runs a tool to the end of its answer. What it gives turns that answer into text, which is not timed. */
type Interface = (call: Call) => Promise<() => { text: string; changeId: string | undefined }>;

function overProtocol(client: Client): Interface {
  const read = (pages: Awaited<ReturnType<Client['pages']>>) => ({
    text: pages.map(({ content }) => content[0]?.text).join(''),
    changeId: /^change id: (\S+)$/m.exec(pages[0]?.content[1]?.text ?? '')?.[1],
  });
  return async ({ tool, args }) => {
    const pages = await client.pages(tool, args);
    return () => read(pages);
  };
}

const camelCase = (name: string): string => name.replace(/_(\w)/g, (_, letter: string) => letter.toUpperCase());

function inProcess(root: string, stateDir: string): Interface {
  const access = { allowed_paths: [root] };
  const fronts: object[] = [new FileReader(access), new FileWriter(access, { state_dir: stateDir })];
  return async ({ tool, args, positional = 1, method = camelCase(tool) }) => {
    const front = fronts.find((candidate) => method in candidate);
    if (!front) throw new Error(`The library has no method ${method}.`);
    const entries = Object.entries(args);
    const given = [
      ...entries.slice(0, positional).map(([, value]) => value),
      Object.fromEntries(entries.slice(positional)),
    ];
    const answer: { id?: string } = await Reflect.get(front, method).apply(front, given);
    return () => ({ text: typeof answer === 'string' ? answer : JSON.stringify(answer), changeId: answer.id });
  };
}

/** One checked call. It leaves the files as they were. */
async function timeOnce(run: Interface, { spoil, follows, check, ...call }: Case): Promise<number> {
  if (spoil) {
    spoil();
    await setTimeout(SETTLE_MS);
  }
  const ids = [];
  for (const change of follows?.changes ?? []) ids.push((await run(change))().changeId);
  const args = follows ? { ...call.args, [follows.idAs]: ids[0] } : call.args;
  const [ms, answer] = await timed(() => run({ ...call, args }));
  const { text, changeId } = answer();
  try {
    check(text);
  } finally {
    if (changeId && !follows) await run({ tool: 'undo_change', args: { id: changeId } });
  }
  return ms;
}

async function timeCell(run: Interface, measured: Case): Promise<string> {
  const end = performance.now() + CELL_BUDGET_MS;
  const times: number[] = [];
  do times.push(await timeOnce(run, measured));
  while (times.length < MAX_ROUNDS && performance.now() < end);
  return round(median(times));
}

export async function eachTool(inputs: Inputs, report: Report): Promise<void> {
  const root = join(inputs.work, 'tools');
  const [usual, tenfold] = [casesIn(join(root, 'x1'), 1), casesIn(join(root, 'x10'), 10)];
  const clients = [
    await startFileJack([root], inputs.newStateDir(), { era: 'modern' }),
    await HttpClient.start([root], { FILEJACK_STATE_DIR: inputs.newStateDir() }),
  ];
  const interfaces = [...clients.map(overProtocol), inProcess(root, inputs.newStateDir())];
  const cellsOf = async (small: Case, large: Case): Promise<string[]> => {
    const cells = [];
    for (const run of interfaces) {
      // The first calls load what the tool needs and fill its caches, and are not counted.
      await timeOnce(run, small);
      if (!large.spoil && !large.isChange) await timeOnce(run, large);
      cells.push(`${await timeCell(run, small)} / ${await timeCell(run, large)}`);
    }
    return cells;
  };
  const rows: string[][] = [];
  try {
    for (const [index, small] of usual.entries()) {
      const name = `\`${small.tool}\`${small.label ? `, ${small.label}` : ''}`;
      rows.push(...(await report.row(name, () => cellsOf(small, tenfold[index] as Case))));
    }
  } finally {
    await Promise.all(clients.map((client) => client.close()));
  }
  report.table('tools', ['Tool', 'stdio', 'HTTP', 'library'], rows);
}
