// The jobs that FileJack and the other servers can all be asked to do.
import fs from 'node:fs';
import { relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Client } from './clients.ts';
import { type Contender, flatHits, groupedHits, linesOf, program, ripgrep, sorted } from './contenders.ts';
import { type Inputs, logLine, times } from './inputs.ts';

/** The call that is timed, and what turns its reply into a comparable answer, which is not timed. */
export type Way = [run: (server: Client) => Promise<string>, answerOf?: (reply: string) => string];

export interface Job extends Partial<Record<Contender, Way>> {
  name: string;
  expected: () => string | Promise<string>;
  /** A program with no protocol and no checks. */
  limit?: [label: string, ...Way];
  /** Warm rounds, after a fifth as many that are not counted. */
  rounds: number;
  /** Each round starts a new server, so that the call is its first. */
  fresh?: boolean;
  /** Also measured over a process's first hundred calls. */
  isCommon?: boolean;
}

export const MODULES = fs.realpathSync(fileURLToPath(new URL('../node_modules', import.meta.url)));
export const PROJECT = fs.realpathSync(fileURLToPath(new URL('../src', import.meta.url)));

const logLines = (from: number, length: number): string => times(length, (index) => logLine(from + index)).join('\n');
const sortedLines = (text: string): string => sorted(linesOf(text));
const trim = (text: string): string => text.trim();

function read(path: string): Omit<Job, 'name' | 'rounds'> {
  return {
    expected: () => fs.readFileSync(path, 'utf8'),
    filejack: [(server) => server.whole('read_file', { path })],
    reference: [(server) => server.text('read_text_file', { path })],
    j0hanz: [(server) => server.text('read', { path })],
    loop: [(server) => server.text('read', { path })],
  };
}

function write({ work, small }: Inputs): Omit<Job, 'name' | 'rounds'> {
  const content = fs.readFileSync(small, 'utf8');
  let writes = 0;
  // Each write has a new stamp, so that one that was skipped cannot pass for done.
  const stamped = (): string => String(writes).padEnd(8) + content.slice(8);
  const way = (call: (server: Client, path: string, content: string) => Promise<string>): Way => {
    let path = '';
    const run = (server: Client): Promise<string> => {
      writes++;
      // FileJack refuses to overwrite a file that its client has not seen, so each process has its own.
      path = resolve(work, `written-by-${server.child.pid}.c`);
      return call(server, path, stamped());
    };
    return [run, () => String(fs.readFileSync(path, 'utf8') === stamped())];
  };
  return {
    expected: () => 'true',
    filejack: way((server, path, content) => server.text('write_file', { path, content })),
    reference: way((server, path, content) => server.text('write_file', { path, content })),
    j0hanz: way((server, path, content) => server.text('create', { files: [{ path, content, overwrite: true }] })),
    loop: way((server, path, content) => server.text('write', { path, content })),
  };
}

function glob({ work }: Inputs, path: string, extension: string): Omit<Job, 'name' | 'rounds'> {
  const below = (base: string) => (text: string) =>
    sorted(linesOf(text).map((file) => relative(path, resolve(base, file))));
  const everything = { maxResults: 10_000, includeHidden: true, includeIgnored: true };
  // Only FileJack and ripgrep agree on nested ignore files, so none of the others is asked to read them.
  return {
    expected: () =>
      sorted(fs.readdirSync(path, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith(extension))),
    filejack: [(server) => server.whole('search_files', { path, pattern: `*${extension}` }), below(work)],
    reference: [(server) => server.text('search_files', { path, pattern: `**/*${extension}` }), below(path)],
    j0hanz: [(server) => server.text('find_files', { path, pattern: `**/*${extension}`, ...everything }), below(path)],
    limit: ['rg --files', () => ripgrep(['--files', '--glob', `*${extension}`, '.'], path), below(path)],
  };
}

function grep({ work }: Inputs, folder: string, file: string, pattern: string): Omit<Job, 'name' | 'rounds'> {
  const path = resolve(folder, file);
  const bare = (): Promise<string> => ripgrep(['--line-number', '--with-filename', '--regexp', pattern, file], folder);
  const options = { isRegex: /\W/.test(pattern), caseSensitive: true, includeHidden: true, maxResults: 10_000 };
  return {
    expected: async () => flatHits(await bare()),
    filejack: [(server) => server.whole('grep_file', { path, pattern }), (text) => groupedHits(text, work, folder)],
    j0hanz: [(server) => server.text('search_text', { path, searchPattern: pattern, ...options }), flatHits],
    limit: ['rg', bare, flatHits],
  };
}

function dryEdit({ large: path }: Inputs): Omit<Job, 'name' | 'rounds'> {
  const [oldText, newText] = ['int sched_fork(', 'int sched_spawn('];
  const line = linesOf(fs.readFileSync(path, 'utf8')).find((text) => text.startsWith(oldText));
  const changedLines = (text: string): string =>
    linesOf(text)
      .filter((each) => /^[-+]int /.test(each))
      .join('\n');
  const theirs = { path, edits: [{ oldText, newText }], dryRun: true };
  const ours = { path, edits: [{ old_text: oldText, new_text: newText }], dry_run: true };
  return {
    expected: () => `-${line}\n+${line?.replace(oldText, newText)}`,
    filejack: [(server) => server.whole('edit_file', ours), changedLines],
    reference: [(server) => server.text('edit_file', theirs), changedLines],
    j0hanz: [(server) => server.text('edit', theirs), changedLines],
  };
}

export function jobsFor(inputs: Inputs): Job[] {
  const { small, large, wide, tree, work } = inputs;
  const { path: log, lines: lastLine } = inputs.log();
  const middle = lastLine >> 1;
  const middleOfLog: Omit<Job, 'name' | 'rounds'> = {
    expected: () => logLines(middle, 100),
    filejack: [(server) => server.whole('read_lines', { path: log, start_line: middle, end_line: middle + 99 })],
    limit: ['sed -n', () => program('sed', ['-n', `${middle},${middle + 99}p;${middle + 99}q`, log]), trim],
  };
  return [
    { name: 'read 4 KiB', rounds: 2000, isCommon: true, ...read(small) },
    {
      name: 'metadata',
      rounds: 2000,
      isCommon: true,
      expected: () => '4096',
      filejack: [(server) => server.text('get_metadata', { path: small }), (text) => `${JSON.parse(text).size}`],
      reference: [
        (server) => server.text('get_file_info', { path: small }),
        (text) => `${/size: (\d+)/.exec(text)?.[1]}`,
      ],
      j0hanz: [(server) => server.text('stat', { path: small }), (text) => `${JSON.parse(text).results[0].value.size}`],
      loop: [(server) => server.text('size', { path: small })],
    },
    { name: 'read 300 KB, whole', rounds: 150, isCommon: true, ...read(large) },
    {
      name: 'list 1,300 entries',
      rounds: 150,
      isCommon: true,
      expected: () => sorted(fs.readdirSync(wide)),
      filejack: [(server) => server.whole('list_directory', { path: wide }), sortedLines],
      reference: [
        (server) => server.text('list_directory', { path: wide }),
        (text) => sortedLines(text.replaceAll('[FILE] ', '')),
      ],
      j0hanz: [
        async (server) => {
          const { _meta } = await server.call('list', { path: wide, maxEntries: 2000, includeIgnored: true });
          return ((_meta?.entries ?? []) as { name: string }[]).map(({ name }) => name).join('\n');
        },
        sortedLines,
      ],
      loop: [(server) => server.text('list', { path: wide }), sortedLines],
    },
    {
      name: 'tail of the log, 100 lines',
      rounds: 500,
      isCommon: true,
      expected: () => logLines(lastLine - 99, 100),
      filejack: [(server) => server.whole('read_lines', { path: log, tail: 100 })],
      // This server counts the empty string after the last line feed as a line.
      reference: [(server) => server.text('read_text_file', { path: log, tail: 101 }), trim],
      j0hanz: [(server) => server.text('read', { path: log, tail: 100 }), (text) => text.split('\n\n')[0] ?? ''],
    },
    { name: 'edit in 300 KB, dry run', rounds: 100, ...dryEdit(inputs) },
    { name: 'write 4 KiB', rounds: 500, isCommon: true, ...write(inputs) },
    { name: 'glob over Linux, first call', rounds: 3, fresh: true, ...glob(inputs, tree, '.rs') },
    { name: 'glob over Linux, later calls', rounds: 7, ...glob(inputs, tree, '.rs') },
    { name: 'glob over node_modules', rounds: 5, ...glob(inputs, MODULES, '.mjs') },
    { name: 'glob over a small project', rounds: 40, ...glob(inputs, PROJECT, '.ts') },
    { name: 'grep in 300 KB', rounds: 40, ...grep(inputs, work, 'large.c', 'sched_fork') },
    { name: 'grep in 300 KB, regex', rounds: 40, ...grep(inputs, work, 'large.c', 'sched_\\w+_fork\\(') },
    { name: 'grep over a small project', rounds: 15, ...grep(inputs, PROJECT, '.', 'FileJackError') },
    { name: 'grep over the log', rounds: 7, ...grep(inputs, work, 'app.log', 'exhausted') },
    { name: 'middle of the log, first call', rounds: 5, fresh: true, ...middleOfLog },
    { name: 'middle of the log, later calls', rounds: 300, ...middleOfLog, limit: undefined },
  ];
}
