// Each job says how every contender does it. A contender gives a function that turns its reply into a comparable
// answer, so that this step is not timed. `limit` is a program with no protocol and no checks.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { relative, resolve } from 'node:path';
import { promisify } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import { logLine } from './inputs.js';

const lines = (text) => text.split('\n').filter(Boolean);
const sorted = (items) => items.toSorted().join('\n');
const same = (text) => text;

function program(command, args, cwd) {
  return promisify(execFile)(command, args, { cwd, maxBuffer: 1 << 28, env: { PATH: process.env.PATH } }).then(
    ({ stdout }) => stdout,
  );
}

const ripgrep = (args, cwd) =>
  program(rgPath, ['--no-config', '--hidden', '--no-require-git', '--no-ignore-parent', ...args], cwd);
const logLines = (from, count) => Array.from({ length: count }, (_, index) => logLine(from + index)).join('\n');

function read(name, path, rounds) {
  return {
    name,
    rounds,
    expected: () => fs.readFileSync(path, 'utf8'),
    filejack: [(server) => server.whole('read_file', { path }), same],
    reference: [(server) => server.text('read_text_file', { path }), same],
    j0hanz: [(server) => server.text('read', { path }), same],
    loop: [(server) => server.text('read', { path }), same],
  };
}

function glob(name, { work }, path, extension, options) {
  const below = (base) => (text) => sorted(lines(text).map((file) => relative(path, resolve(base, file))));
  // Only FileJack and ripgrep agree on nested ignore files, so none of the others is asked to read them.
  return {
    name,
    ...options,
    expected: () => sorted(fs.readdirSync(path, { recursive: true }).filter((file) => file.endsWith(extension))),
    filejack: [(server) => server.whole('search_files', { path, pattern: `*${extension}` }), below(work)],
    reference: [(server) => server.text('search_files', { path, pattern: `**/*${extension}` }), below(path)],
    j0hanz: [
      (server) =>
        server.text('find_files', {
          path,
          pattern: `**/*${extension}`,
          maxResults: 10_000,
          includeHidden: true,
          includeIgnored: true,
        }),
      below(path),
    ],
    limit: ['rg --files', () => ripgrep(['--files', '--glob', `*${extension}`, '.'], path), below(path)],
  };
}

/** FileJack's hits, which come grouped by file, as `file:line`. */
function groupedHits(text, base, folder) {
  let file;
  return sorted(
    lines(text).flatMap((line) => {
      const [, number] = /^(\d+):/.exec(line) ?? [];
      if (!number) file = relative(folder, resolve(base, line));
      return number ? `${file}:${number}` : [];
    }),
  );
}

function grep(name, { work }, folder, file, pattern, options) {
  const path = resolve(folder, file);
  const flatHits = (text) => sorted(lines(text).flatMap((line) => /^(?:\.\/)?([^:]+:\d+):/.exec(line)?.[1] ?? []));
  const bare = () => ripgrep(['--line-number', '--with-filename', '--regexp', pattern, file], folder);
  const search = {
    path,
    searchPattern: pattern,
    isRegex: /\W/.test(pattern),
    caseSensitive: true,
    includeHidden: true,
    maxResults: 10_000,
  };
  return {
    name,
    ...options,
    expected: async () => flatHits(await bare()),
    filejack: [(server) => server.whole('grep_file', { path, pattern }), (text) => groupedHits(text, work, folder)],
    j0hanz: [(server) => server.text('search_text', search), flatHits],
    limit: ['rg', bare, flatHits],
  };
}

/** `fresh` starts a new server for each round, so that the call is its first. `turn` is calls in a row. */
export function jobsFor(inputs) {
  const { small, large, wide, log, logLines: lastLine, tree, modules, project, work } = inputs;
  const content = fs.readFileSync(small, 'utf8');
  const written = (name) => resolve(work, `written-by-${name}.c`);
  const contentOf = (name) => () => fs.readFileSync(written(name), 'utf8');
  const changedLines = (text) =>
    lines(text)
      .filter((line) => /^[-+]int /.test(line))
      .join('\n');
  const [oldText, newText] = ['int sched_fork(', 'int sched_spawn('];
  const line = lines(fs.readFileSync(large, 'utf8')).find((text) => text.startsWith(oldText));
  const middle = lastLine >> 1;
  const middleOfLog = {
    expected: () => logLines(middle, 100),
    filejack: [(server) => server.whole('read_lines', { path: log, start_line: middle, end_line: middle + 99 }), same],
  };
  const write = {
    rounds: 1000,
    expected: () => content,
    filejack: [(server) => server.call('write_file', { path: written('filejack'), content }), contentOf('filejack')],
    reference: [(server) => server.call('write_file', { path: written('reference'), content }), contentOf('reference')],
    j0hanz: [
      (server) => server.call('create', { files: [{ path: written('j0hanz'), content, overwrite: true }] }),
      contentOf('j0hanz'),
    ],
    loop: [(server) => server.call('write', { path: written('loop'), content }), contentOf('loop')],
  };
  return [
    read('read 4 KiB', small, 3000),
    {
      name: 'metadata',
      rounds: 3000,
      expected: () => 4096,
      filejack: [(server) => server.text('get_metadata', { path: small }), (text) => JSON.parse(text).size],
      reference: [
        (server) => server.text('get_file_info', { path: small }),
        (text) => Number(/size: (\d+)/.exec(text)[1]),
      ],
      j0hanz: [(server) => server.text('stat', { path: small }), (text) => JSON.parse(text).results[0].value.size],
      loop: [(server) => server.text('size', { path: small }), Number],
    },
    read('read 300 KB, whole', large, 300),
    {
      name: 'list 1,300 entries',
      rounds: 300,
      expected: () => sorted(fs.readdirSync(wide)),
      filejack: [(server) => server.whole('list_directory', { path: wide }), (text) => sorted(lines(text))],
      reference: [
        (server) => server.text('list_directory', { path: wide }),
        (text) => sorted(lines(text).map((entry) => entry.slice('[FILE] '.length))),
      ],
      j0hanz: [
        (server) => server.call('list', { path: wide, maxEntries: 2000, includeIgnored: true }),
        ({ _meta }) => sorted(_meta.entries.map(({ name }) => name)),
      ],
      loop: [(server) => server.text('list', { path: wide }), (text) => sorted(lines(text))],
    },
    {
      name: 'tail of the log, 100 lines',
      rounds: 1000,
      expected: () => logLines(lastLine - 99, 100),
      filejack: [(server) => server.whole('read_lines', { path: log, tail: 100 }), same],
      // This server counts the empty string after the last line feed as a line.
      reference: [(server) => server.text('read_text_file', { path: log, tail: 101 }), (text) => text.trim()],
      j0hanz: [(server) => server.text('read', { path: log, tail: 100 }), (text) => text.split('\n\n')[0]],
    },
    {
      name: 'edit in 300 KB, dry run',
      rounds: 300,
      expected: () => `-${line}\n+${line.replace(oldText, newText)}`,
      filejack: [
        (server) =>
          server.whole('edit_file', { path: large, edits: [{ old_text: oldText, new_text: newText }], dry_run: true }),
        changedLines,
      ],
      reference: [
        (server) => server.text('edit_file', { path: large, edits: [{ oldText, newText }], dryRun: true }),
        changedLines,
      ],
      j0hanz: [
        (server) => server.text('edit', { path: large, edits: [{ oldText, newText }], dryRun: true }),
        changedLines,
      ],
    },
    { ...write, name: 'write 4 KiB, back to back' },
    { ...write, name: 'write 4 KiB, one at a time', turn: 1 },
    glob('glob over Linux, first call', inputs, tree, '.rs', { rounds: 5, fresh: true }),
    glob('glob over Linux, later calls', inputs, tree, '.rs', { rounds: 7 }),
    glob('glob over node_modules', inputs, modules, '.mjs', { rounds: 7 }),
    glob('glob over a small project', inputs, project, '.ts', { rounds: 100 }),
    grep('grep in 300 KB', inputs, work, 'large.c', 'sched_fork', { rounds: 100 }),
    grep('grep in 300 KB, regex', inputs, work, 'large.c', 'sched_\\w+_fork\\(', { rounds: 100 }),
    grep('grep over a small project', inputs, project, '.', 'FileJackError', { rounds: 30 }),
    grep('grep over node_modules', inputs, modules, '.', 'listRoots\\(\\)', { rounds: 7 }),
    grep('grep over Linux, first call', inputs, tree, '.', 'sched_setscheduler', { rounds: 5, fresh: true }),
    grep('grep over Linux, later calls', inputs, tree, '.', 'sched_setscheduler', { rounds: 7 }),
    grep('grep over Linux, 1,000 hits', inputs, tree, '.', 'kmalloc_array', { rounds: 7 }),
    grep('grep over Linux, regex', inputs, tree, '.', 'spin_lock.*&ring->\\w+', { rounds: 7 }),
    grep('grep over the log', inputs, work, 'app.log', 'exhausted', { rounds: 11 }),
    {
      ...middleOfLog,
      name: 'middle of the log, first call',
      rounds: 7,
      fresh: true,
      limit: [
        'sed -n',
        () => program('sed', ['-n', `${middle},${middle + 99}p;${middle + 99}q`, log]),
        (text) => text.trim(),
      ],
    },
    { ...middleOfLog, name: 'middle of the log, later calls', rounds: 300 },
  ];
}
