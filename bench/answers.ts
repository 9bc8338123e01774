// How many calls and reply bytes real questions cost. Each answer is checked against what plain Node finds.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { basename, join, relative } from 'node:path';
import { type Arguments, startFileJack } from './clients.ts';
import { linesOf, ripgrep } from './contenders.ts';
import { count, expectIn, expectSame, round, timed } from './figures.ts';
import { filesBelow, type Inputs, repository } from './inputs.ts';
import type { Report } from './report.ts';

const DOCUMENTS = 27;
const TABLE_ROWS = 100_000;

/** The call is made with `root` as the only root. `check` gets the text of every page, and the images in base64. */
interface Question {
  root: string;
  tool: string;
  args: Arguments;
  check(text: string, images: string[]): void;
}

function tally(entries: [key: string, amount: number][]): Map<string, number> {
  const totals = new Map<string, number>();
  for (const [key, amount] of entries) totals.set(key, (totals.get(key) ?? 0) + amount);
  return totals;
}

function orientation(name: 'flask' | 'fzf' | 'vite', ...landmarks: string[]): Question {
  return {
    root: repository(name),
    tool: 'outline',
    args: { path: '.' },
    check: (text) => expectIn(text, ...landmarks),
  };
}

function definition(): Question {
  const args = { path: '.', pattern: 'Flask', mode: 'definitions' };
  return {
    root: repository('flask'),
    tool: 'grep_file',
    args,
    check: (text) => expectIn(text, 'src/flask/app.py', 'class Flask(App)'),
  };
}

function oneFunction(): Question {
  const [root, path] = [repository('fzf'), 'src/terminal.go'];
  const source = /^(?:\/\/.*\n)*func \(t \*Terminal\) UpdateList\([\s\S]*?\n\}$/m.exec(
    fs.readFileSync(join(root, path), 'utf8'),
  );
  return {
    root,
    tool: 'read_file',
    args: { path, part: 'Terminal.UpdateList' },
    check: (text) => expectSame(text.trim(), source?.[0]),
  };
}

function manyDocuments({ work }: Inputs): Question {
  const [source, root] = [join(repository('pdfplumber'), 'tests/pdfs'), join(work, 'papers')];
  const names = fs
    .readdirSync(source)
    .filter((name) => name.endsWith('.pdf') && !/empty|malformed|password/.test(name))
    .sort()
    .slice(0, DOCUMENTS);
  for (const name of names) fs.cpSync(join(source, name), join(root, name));
  return { root, tool: 'outline', args: { path: '.' }, check: (text) => expectIn(text, ...names, 'WARN Report') };
}

function somePages(): Question {
  const check = (text: string): void => expectSame(text.match(/(?<=^--- page )\d+/gim)?.join(), '40,41,42,43,44,45');
  return {
    root: repository('pdfplumber'),
    tool: 'read_file',
    args: { path: 'tests/pdfs/chelsea_pdta.pdf', part: '40-45' },
    check,
  };
}

function scannedPage(): Question {
  const args = { path: 'tests/pdfs/issue-203-decimalize.pdf', part: '1', as_image: true };
  // These are the first bytes of a JPEG and of a PNG, in base64.
  const check = (_: string, images: string[]): void =>
    expectSame(images.filter((data) => /^(?:\/9j\/|iVBOR)/.test(data)).length, 1);
  return { root: repository('pdfplumber'), tool: 'read_file', args, check };
}

function commonestErrors(): Question {
  const [root, path] = [repository('loghub'), 'Apache/Apache_2k.log'];
  const errors = fs.readFileSync(join(root, path), 'utf8').match(/\[error\].*/g) ?? [];
  const totals = tally(errors.map((line) => [line.replace(/-?\d+/g, '0'), 1]));
  const check = (text: string): void =>
    expectIn(text, `${Math.max(...totals.values())}`, 'error state', 'Directory index forbidden');
  return { root, tool: 'grep_file', args: { path, pattern: '\\[error\\]', mode: 'summary' }, check };
}

/** The table has a row for each of the first 100,000 lines of Linux that include a header. */
async function totalsByCategory({ tree, work }: Inputs): Promise<Question> {
  const hits = linesOf(
    await ripgrep(['--line-number', '--only-matching', '^#include <[\\w/.-]+>', '--glob=*.[ch]', '.'], tree),
  );
  const rows = hits
    .sort()
    .slice(0, TABLE_ROWS)
    .map((hit) => {
      const [file = '', line] = hit.slice(2).split(':');
      return { area: file.split('/', 1)[0] ?? '', file: basename(file), line: Number(line) };
    });
  fs.writeFileSync(
    join(work, 'includes.csv'),
    `area,file,line\n${rows.map((row) => `${Object.values(row).join()}\n`).join('')}`,
  );
  const totals = tally(rows.map(({ area, line }) => [area, line]));
  const check = (text: string): void => {
    for (const [area, total] of totals)
      expectIn(linesOf(text).find((line) => line.startsWith(area)) ?? text, area, `${total}`);
  };
  return {
    root: work,
    tool: 'query_table',
    args: { path: 'includes.csv', sql: 'SELECT area, sum(line) FROM t GROUP BY area' },
    check,
  };
}

function duplicates(): Question {
  const root = repository('vite');
  const groups = new Map<string, string[]>();
  for (const file of filesBelow(join(root, 'packages/create-vite'))) {
    const hash = createHash('sha256').update(fs.readFileSync(file)).digest('hex');
    groups.set(hash, [...(groups.get(hash) ?? []), file]);
  }
  const wasted = ([first = '', ...rest]: string[]): number => fs.statSync(first).size * rest.length;
  const [worst = []] = [...groups.values()].sort((a, b) => wasted(b) - wasted(a));
  const args = { path: 'packages/create-vite', duplicates: true };
  return {
    root,
    tool: 'search_files',
    args,
    check: (text) => expectIn(text, ...worst.map((file) => relative(root, file))),
  };
}

const QUESTIONS: Record<string, (inputs: Inputs) => Question | Promise<Question>> = {
  'get oriented in Flask': () => orientation('flask', 'app.py', 'Flask', 'tests'),
  'get oriented in fzf': () => orientation('fzf', 'terminal.go', 'Terminal', 'shell'),
  'get oriented in Vite': () => orientation('vite', 'packages', 'playground', 'docs'),
  'find where `Flask` is defined': definition,
  "read one method of fzf's `terminal.go`": oneFunction,
  [`see what ${DOCUMENTS} PDFs are about`]: manyDocuments,
  'read pages 40 to 45 of a PDF': somePages,
  'see a scanned page': scannedPage,
  'find the commonest errors in an Apache log': commonestErrors,
  [`total ${count(TABLE_ROWS)} rows by category`]: totalsByCategory,
  "find duplicates among Vite's templates": duplicates,
};

async function cost({ root, tool, args, check }: Question, stateDir: string): Promise<string[]> {
  return (await startFileJack([root], stateDir, { era: 'modern' })).use(async (server) => {
    const before = server.received;
    const [ms, pages] = await timed(() => server.pages(tool, args));
    const blocks = pages.flatMap(({ content }) => content);
    check(
      pages.map(({ content }) => content[0]?.text ?? '').join(''),
      blocks.flatMap(({ data }) => data ?? []),
    );
    return [`\`${tool}\``, count(pages.length), count(server.received - before), round(ms)];
  });
}

export async function answers(inputs: Inputs, report: Report): Promise<void> {
  const rows: string[][] = [];
  for (const [name, ask] of Object.entries(QUESTIONS))
    rows.push(...(await report.row(name, async () => cost(await ask(inputs), inputs.newStateDir()))));
  report.table('answers', ['Question', 'Tool', 'Calls', 'Reply bytes', 'ms'], rows);
}
