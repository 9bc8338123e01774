// Searching and replacing in large trees, beside ripgrep, fff and sed.
import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { type Client, StdioClient, startFileJack } from './clients.ts';
import { BARE_LOOP, fffLibrary, flatHits, groupedHits, linesOf, program, ripgrep, sorted } from './contenders.ts';
import { count, expectSame, median, round, timed } from './figures.ts';
import { filesBelow, type Inputs, logLine, pdfOf, times } from './inputs.ts';
import type { Report } from './report.ts';

const PATTERNS = {
  'a word': 'sched_setscheduler',
  'a regex': 'spin_lock.*&ring->\\w+',
  'a word with many hits': 'kmalloc_array',
};
const SLOW_ROUNDS = 3;
const QUICK_ROUNDS = 15;
const DOCUMENTS = 1000;
const LOGS_INDEX = { era: 'modern', env: { DEBUG: 'filejack-index' } } as const;
const INDEX_READY = /\[index\] ready/;
/** The thread that builds the index has ended by then. */
const SETTLE_MS = 3000;

type Search = [run: () => Promise<string>, hitsOf: (reply: string) => string];

async function timeSearch([run, hitsOf]: Search, expected: string): Promise<number> {
  const [ms, reply] = await timed(run);
  expectSame(hitsOf(reply), expected);
  return ms;
}

const byRipgrep = (tree: string, pattern: string): Search => [
  () => ripgrep(['--line-number', '--regexp', pattern, '.'], tree),
  flatHits,
];
const byFileJack = (server: Client, tree: string, pattern: string): Search => [
  () => server.whole('grep_file', { path: tree, pattern }),
  (reply) => groupedHits(reply, tree, tree),
];

async function hitsOf(tree: string, pattern: string): Promise<string> {
  return flatHits(await byRipgrep(tree, pattern)[0]());
}

async function firstSearch(inputs: Inputs, pattern: string): Promise<string[]> {
  const { tree } = inputs;
  const expected = await hitsOf(tree, pattern);
  const [ours, theirs]: [number[], number[]] = [[], []];
  for (let round = 0; round < SLOW_ROUNDS; round++) {
    const server = await startFileJack([tree], inputs.newStateDir(), { era: 'modern' });
    ours.push(await server.use(() => timeSearch(byFileJack(server, tree, pattern), expected)));
    theirs.push(await timeSearch(byRipgrep(tree, pattern), expected));
  }
  const ratio = `${round(median(ours) / median(theirs))} times ripgrep's time`;
  return [`${round(median(ours))} ms`, `ripgrep ${round(median(theirs))} ms`, ratio];
}

async function repeatedSearch(tree: string, pattern: string, server: Client, fff: Client): Promise<string[]> {
  const expected = await hitsOf(tree, pattern);
  const mode = /\W/.test(pattern) ? 'regex' : 'plain';
  const [ours, scans, indexed]: [number[], number[], number[]] = [[], [], []];
  let fffHits = '';
  for (let round = 0; round < QUICK_ROUNDS; round++) {
    // Another search comes between, so that what FileJack keeps for an answer's later pages cannot serve this one.
    await server.whole('grep_file', { path: tree, pattern: 'sched_fork' });
    ours.push(await timeSearch(byFileJack(server, tree, pattern), expected));
    const [ms, reply] = await timed(() => fff.text('fff_grep', { pattern, mode }));
    indexed.push(ms);
    fffHits = flatHits(reply);
  }
  for (let round = 0; round < SLOW_ROUNDS; round++) scans.push(await timeSearch(byRipgrep(tree, pattern), expected));
  const [ms, rg, peer] = [median(ours), median(scans), median(indexed)];
  const found = fffHits === expected ? '' : ` (${linesOf(fffHits).length} hits, not ${linesOf(expected).length})`;
  return [
    `${round(ms)} ms`,
    `ripgrep ${round(rg)} ms, fff ${round(peer)} ms${found}`,
    `${round(rg / ms)}x ripgrep, ${round(peer / ms)}x fff`,
  ];
}

/** A first search starts the build. Small reads go on until it has ended. */
async function buildIndex(server: Client, { tree, small }: Inputs): Promise<{ buildMs: number; waits: number[] }> {
  const content = fs.readFileSync(small, 'utf8');
  await server.call('read_file', { path: small });
  await server.whole('grep_file', { path: tree, pattern: 'sched_fork' });
  const waits: number[] = [];
  let isBuilding = true;
  const read = async (): Promise<void> => {
    for (; isBuilding; await setTimeout(10)) {
      const [ms, text] = await timed(() => server.text('read_file', { path: small }));
      expectSame(text, content);
      waits.push(ms);
    }
  };
  const [[buildMs]] = await Promise.all([
    timed(() => server.logged(INDEX_READY)).finally(() => (isBuilding = false)),
    read(),
  ]);
  return { buildMs, waits };
}

async function indexedRows(inputs: Inputs, report: Report): Promise<string[][]> {
  const { tree, work } = inputs;
  const server = await startFileJack([tree, work], inputs.newStateDir(), LOGS_INDEX);
  const fff = await StdioClient.start(BARE_LOOP);
  const prepare = async () => {
    const built = await buildIndex(server, inputs);
    const library = fffLibrary();
    const [[fffMs, isReady]] = await Promise.all([
      timed(() => fff.text('fff_index', { library, path: tree })),
      setTimeout(SETTLE_MS),
    ]);
    expectSame(isReady, 'true');
    return { ...built, fffMs };
  };
  let prepared: ReturnType<typeof prepare> | undefined;
  const rows: string[][] = [];
  const add = async (
    name: string,
    measure: (built: Awaited<ReturnType<typeof prepare>>) => Promise<string[]>,
  ): Promise<void> => {
    rows.push(...(await report.row(name, async () => measure(await (prepared ??= prepare())))));
  };
  try {
    for (const [kind, pattern] of Object.entries(PATTERNS))
      await add(`repeated search of Linux, ${kind}`, () => repeatedSearch(tree, pattern, server, fff));
    await add('building the index of Linux', async ({ buildMs, fffMs }) => [
      `${round(buildMs)} ms`,
      `fff ${round(fffMs)} ms`,
    ]);
    await add('a small read while that index builds', async ({ waits }) => [
      `${round(median(waits))} ms, at worst ${round(Math.max(...waits))} ms`,
    ]);
    await add('memory with Linux indexed', async () => [
      `${server.memory().toFixed(0)} MB, at most ${server.memory('VmHWM').toFixed(0)} MB`,
      `fff ${fff.memory().toFixed(0)} MB`,
    ]);
  } finally {
    await Promise.all([server.close(), fff.close()]);
  }
  return rows;
}

async function documentSearch(inputs: Inputs): Promise<string[]> {
  const folder = join(inputs.work, 'documents');
  fs.mkdirSync(folder);
  for (let document = 0; document < DOCUMENTS; document++) {
    const lines = times(50, (line) => logLine(document * 50 + line + 1));
    fs.writeFileSync(join(folder, `${document}.pdf`), pdfOf([lines]));
  }
  const server = await startFileJack([folder], inputs.newStateDir(), { era: 'modern' });
  // Each search has a pattern of its own, which only that one document holds.
  const search = async (document: number): Promise<number> => {
    const [ms, reply] = await timed(() =>
      server.whole('grep_file', { path: folder, pattern: `request=${document * 50 + 7} took` }),
    );
    expectSame(reply.match(/\d+\.pdf/g)?.join(), `${document}.pdf`);
    return ms;
  };
  return server.use(async () => {
    const first = await search(500);
    const later: number[] = [];
    for (let round = 0; round < QUICK_ROUNDS; round++) later.push(await search(600 + round));
    return [`${round(median(later))} ms`, `the first search ${round(first)} ms`];
  });
}

/** Each side works on its own copy of part of Linux. Rounds swap the two words, and the copies must stay equal. */
async function replaceInThousands(inputs: Inputs): Promise<string[]> {
  const [ours, theirs] = [join(inputs.work, 'replace'), join(inputs.work, 'replace-by-sed')];
  for (const copy of [ours, theirs]) await program('cp', ['-r', join(inputs.tree, 'include'), copy]);
  const server = await startFileJack([ours], inputs.newStateDir(), { era: 'modern' });
  const contents = (folder: string): string =>
    sorted(filesBelow(folder).map((file) => file.slice(folder.length) + fs.readFileSync(file, 'latin1')));
  let [find, replace] = ['unsigned', 'UNSIGNED_WORD'];
  const files = linesOf(await ripgrep(['--files-with-matches', find, '.'], theirs)).length;
  const [byUs, bySed]: [number[], number[]] = [[], []];
  await server.use(async () => {
    for (let round = 0; round < SLOW_ROUNDS; round++, [find, replace] = [replace, find]) {
      await program('sync', []);
      const script = `grep -rlZF ${find} . | xargs -0 sed -i s/${find}/${replace}/g && sync`;
      bySed.push((await timed(() => program('sh', ['-c', script], theirs)))[0]);
      byUs.push((await timed(() => server.call('replace_in_files', { path: ours, find, replace })))[0]);
      expectSame(contents(ours), contents(theirs));
    }
  });
  const [ms, sed] = [median(byUs), median(bySed)];
  return [
    `${round(ms)} ms for ${count(files)} files`,
    `\`sed -i\` and \`sync\` ${round(sed)} ms`,
    `${round(ms / sed)} times their time`,
  ];
}

export async function largeTrees(inputs: Inputs, report: Report): Promise<void> {
  const rows: string[][] = [];
  for (const [kind, pattern] of Object.entries(PATTERNS))
    rows.push(...(await report.row(`first search of Linux, ${kind}`, () => firstSearch(inputs, pattern))));
  rows.push(...(await indexedRows(inputs, report)));
  rows.push(...(await report.row('repeated search of 1,000 PDFs', () => documentSearch(inputs))));
  rows.push(...(await report.row('a replace in thousands of files', () => replaceInThousands(inputs))));
  report.table('trees', ['Job', 'FileJack', 'Beside', 'Ratio'], rows);
}
