// One case for each tool and each of its modes: the inputs at a given scale, the call, and how its answer is checked.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { office } from '../test/documents/builders.js';
import type { Arguments } from './clients.ts';
import { expectIn, expectSame } from './figures.ts';
import { filesBelow, logLine, pdfOf, times } from './inputs.ts';

const TEXT_LINES = 2500;
const TREE_FILES = 200;
const PDF_PAGES = 20;
const FUNCTIONS = 500;
const TABLE_ROWS = 20_000;

export interface Call {
  tool: string;
  args: Arguments;
  /** How many of the arguments the library takes by position. The default is one. */
  positional?: number;
  /** The library's method, if it is not named after the tool. */
  method?: string;
}

export interface Case extends Call {
  label?: string;
  /** Runs before each round, and changes the input so that no cache holds it. */
  spoil?: () => void;
  isChange?: boolean;
  /** Changes that are made before each round. The id of the first becomes the argument `idAs`. */
  follows?: { changes: Call[]; idAs: string };
  /** Throws if the answer, or what is now on disk, is wrong. The library's answer comes as JSON unless it is text. */
  check(answer: string): void;
}

const textOf = (path: string): string => fs.readFileSync(path, 'utf8');
const touch = (path: string) => (): void => fs.utimesSync(path, new Date(), new Date());
const distinct = (text: string, pattern: RegExp): number => new Set(text.match(pattern)).size;

function populate(folder: string, scale: number) {
  const at = (name: string): string => join(folder, name);
  const put = (name: string, content: string | Uint8Array): string => {
    fs.mkdirSync(dirname(at(name)), { recursive: true });
    fs.writeFileSync(at(name), content);
    return at(name);
  };
  const lines = times(TEXT_LINES * scale, (index) => logLine(index + 1));
  const text = `${lines.join('\n')}\n`;
  // Files come in pairs of the same content.
  const contentOf = (index: number): string => `${text.slice(0, 2000)}\nold_name\npair ${index >> 1}\n`;
  const files = times(TREE_FILES * scale, (index) =>
    put(`tree/d${Math.floor(index / 20)}/f${index}.txt`, contentOf(index)),
  );
  const functions = times(
    FUNCTIONS * scale,
    (index) =>
      `/** Step ${index}. */\nexport function step${index}(value: number): number {\n  return value + ${index};\n}\n`,
  );
  const amounts = times(TABLE_ROWS * scale, (row) => (row * 7919) % 1000);
  const paragraphs = lines.map((line) => `<p><r><t>${line}</t></r></p>`).join('');
  put('a.txt', text);
  put('b.txt', text.replaceAll('took=5ms', 'took=6ms'));
  put('a.log.gz', gzipSync(text));
  put('a.pdf', pdfOf(times(PDF_PAGES * scale, (page) => lines.slice(page * 50, page * 50 + 50))));
  put('a.docx', office('word/document.xml', `<document><body>${paragraphs}</body></document>`));
  put('a.ts', functions.join('\n'));
  put('a.csv', `id,category,amount\n${amounts.map((amount, row) => `${row},kind ${row % 10},${amount}\n`).join('')}`);
  execFileSync('tar', ['-czf', at('tree.tar.gz'), '-C', at('tree'), '.']);
  const firstTotal = amounts.reduce((sum, amount, row) => (row % 10 === 0 ? sum + amount : sum), 0);
  return { at, lines, text, files, contentOf, functions, firstTotal, scale };
}

type Data = ReturnType<typeof populate>;

function readingCases({ at, lines, text, files, scale }: Data): Case[] {
  const [tree, file, some] = [at('tree'), at('a.txt'), files.slice(0, files.length / 10)];
  const namesAll = (answer: string): void => expectSame(distinct(answer, /f\d+\.txt/g), files.length);
  const hasLines = (length: number) => (answer: string) => expectSame(distinct(answer, /request=\d+/g), length);
  const isText = (answer: string): void => expectSame(answer, text);
  const uncached = (name: string): Omit<Case, 'check'> => ({
    tool: 'read_file',
    args: { path: at(name) },
    spoil: touch(at(name)),
  });
  const archive = at('tree.tar.gz');
  return [
    { tool: 'read_file', args: { path: file }, check: isText },
    { ...uncached('a.pdf'), label: 'PDF, uncached', check: hasLines(PDF_PAGES * scale * 50) },
    { ...uncached('a.docx'), label: 'docx, uncached', check: hasLines(lines.length) },
    { ...uncached('a.log.gz'), label: 'gzip, uncached', check: isText },
    {
      tool: 'read_file',
      label: 'member of a tar.gz, uncached',
      args: { path: join(archive, 'd0/f1.txt') },
      spoil: touch(archive),
      check: (answer) => expectSame(answer, textOf(files[1] ?? '')),
    },
    {
      tool: 'read_files',
      args: { paths: some },
      check: (answer) => expectSame(answer.match(/old_name/g)?.length, some.length),
    },
    { tool: 'read_lines', args: { path: file, line_numbers: true }, check: hasLines(lines.length) },
    { tool: 'list_directory', args: { path: tree, recursive: true, details: true }, check: namesAll },
    { tool: 'list_directory', label: 'tar.gz', args: { path: archive, recursive: true }, check: namesAll },
    {
      tool: 'read_directory',
      args: { path: tree },
      check: (answer) => expectSame(distinct(answer, /"d\d+"/g), files.length / 20),
    },
    {
      tool: 'get_metadata',
      args: { path: file, hash: true },
      check: (answer) => expectSame(JSON.parse(answer).size, text.length),
    },
    { tool: 'file_exists', args: { path: file }, check: (answer) => expectSame(answer, 'true') },
    { tool: 'search_files', args: { path: tree, pattern: '*.txt' }, positional: 2, check: namesAll },
    {
      tool: 'search_files',
      label: 'duplicates',
      args: { path: tree, duplicates: true },
      method: 'findDuplicates',
      check: namesAll,
    },
    { tool: 'grep_file', args: { path: tree, pattern: 'old_name' }, positional: 2, check: namesAll },
    {
      tool: 'grep_file',
      label: 'gzip',
      args: { path: at('a.log.gz'), pattern: 'request=\\d*000 ' },
      positional: 2,
      check: hasLines(Math.floor(lines.length / 1000)),
    },
    {
      tool: 'grep_file',
      label: 'tar.gz',
      args: { path: archive, pattern: 'old_name' },
      positional: 2,
      check: namesAll,
    },
    {
      tool: 'grep_file',
      label: 'summary',
      args: { path: file, pattern: 'INFO', mode: 'summary' },
      positional: 2,
      check: (answer) => expectIn(answer.replaceAll(',', ''), `${lines.length}`, 'INFO GET'),
    },
    {
      tool: 'diff_files',
      args: { from: file, to: at('b.txt') },
      positional: 2,
      spoil: touch(file),
      check: (answer) => expectSame(answer.match(/(?:\n|\\n)-2026/g)?.length, text.match(/took=5ms/g)?.length),
    },
  ];
}

function structureCases({ at, functions, firstTotal }: Data): Case[] {
  const [code, table] = [at('a.ts'), at('a.csv')];
  const sql = 'SELECT category, sum(amount) FROM t GROUP BY category';
  const query = {
    tool: 'query_table',
    args: { path: table, sql },
    positional: 2,
    check: (answer: string) => expectIn(answer, `${firstTotal}`),
  };
  return [
    {
      tool: 'outline',
      label: 'code, uncached',
      args: { path: code },
      spoil: () => fs.appendFileSync(code, '\n'),
      check: (answer) => expectSame(distinct(answer, /step\d+/g), functions.length),
    },
    { tool: 'outline', label: 'folder', args: { path: at('tree') }, check: (answer) => expectIn(answer, 'd0') },
    {
      tool: 'read_file',
      label: 'part',
      args: { path: code, part: 'step77' },
      check: (answer) => expectSame(answer.trim(), functions[77]?.trim()),
    },
    {
      tool: 'grep_file',
      label: 'definitions',
      args: { path: code, pattern: 'step77', mode: 'definitions' },
      positional: 2,
      check: (answer) => expectIn(answer, 'function step77('),
    },
    { ...query, label: 'first query', spoil: () => fs.appendFileSync(table, '0,another kind,0\n') },
    { ...query, label: 'later queries' },
  ];
}

function writingCases({ at, text, files, contentOf }: Data): Case[] {
  const [tree, file, some] = [at('tree'), at('a.txt'), files.slice(0, files.length / 10)];
  const holds = (path: string, content: string) => (): void => expectSame(textOf(path), content);
  const hasWord = (paths: string[], word: string) => (): void => {
    for (const [index, path] of paths.entries()) expectSame(textOf(path), contentOf(index).replace('old_name', word));
  };
  const isTree = (folder: string) =>
    hasWord(
      files.map((path) => path.replace(tree, folder)),
      'old_name',
    );
  const isGone = (path: string) => (): void => expectSame(fs.existsSync(path), false);
  const transfer = (tool: string, from: string, to: string): Call => ({
    tool,
    args: { from, to: at(to) },
    positional: 2,
  });
  const replace = { tool: 'replace_in_files', args: { path: tree, find: 'old_name', replace: 'new_name' } };
  const edits = some.map((path) => ({
    tool: 'edit_file',
    args: { path, edits: [{ old_text: 'old_name', new_text: 'new_name' }] },
  }));
  const hunks = some.map((path) => `*** Update File: ${path}\n@@\n-old_name\n+new_name\n`);
  const writes = some.map((path) => ({ op: 'write', path: `${path}.new`, content: 'x' }));
  return [
    { tool: 'write_file', args: { path: at('b.new'), content: text }, positional: 2, check: holds(at('b.new'), text) },
    {
      tool: 'append_file',
      args: { path: file, content: 'one more line\n' },
      positional: 2,
      check: holds(file, `${text}one more line\n`),
    },
    {
      tool: 'edit_file',
      args: { path: file, edits: [{ old_text: 'request=1000 ', new_text: 'request=x ' }] },
      check: holds(file, text.replace('request=1000 ', 'request=x ')),
    },
    { ...replace, check: hasWord(files, 'new_name') },
    {
      tool: 'undo_change',
      label: 'of that replace',
      args: { id: undefined },
      follows: { changes: [replace], idAs: 'id' },
      check: isTree(tree),
    },
    {
      tool: 'undo_change',
      label: 'since',
      args: { id: undefined },
      follows: { changes: edits, idAs: 'since' },
      check: isTree(tree),
    },
    {
      tool: 'apply_changes',
      args: { changes: writes },
      check: () => expectSame(filesBelow(tree).length, files.length + some.length),
    },
    {
      tool: 'apply_changes',
      label: 'patch',
      args: { patch: `*** Begin Patch\n${hunks.join('')}*** End Patch\n` },
      check: hasWord(some, 'new_name'),
    },
    {
      tool: 'create_directory',
      args: { path: at('x/y') },
      check: () => expectSame(fs.statSync(at('x/y')).isDirectory(), true),
    },
    { ...transfer('copy_file', tree, 'copy'), check: isTree(at('copy')) },
    {
      ...transfer('copy_file', tree, 'packed.tar.gz'),
      label: 'packing',
      check: () =>
        expectSame(distinct(`${execFileSync('tar', ['-tzf', at('packed.tar.gz')])}`, /f\d+\.txt/g), files.length),
    },
    {
      ...transfer('copy_file', `${at('tree.tar.gz')}/`, 'unpacked'),
      label: 'unpacking',
      check: isTree(at('unpacked')),
    },
    { ...transfer('move_file', tree, 'moved'), check: isTree(at('moved')) },
    { tool: 'remove_directory', args: { path: tree, recursive: true }, check: isGone(tree) },
    { tool: 'delete_file', args: { path: file }, check: isGone(file) },
  ];
}

/** Fills `folder` with the inputs, and gives the cases. */
export function casesIn(folder: string, scale: number): Case[] {
  const data = populate(folder, scale);
  return [
    ...readingCases(data),
    ...structureCases(data),
    ...writingCases(data).map((each) => ({ ...each, isChange: true })),
  ];
}
