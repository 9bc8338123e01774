import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { FileReader } from '../../dist/index.js';
import { zip } from '../documents/builders.js';
import { fixture } from '../documents/support.ts';
import { connect, scratch } from '../support/harness.ts';
import { OUTLINES, pdfOfPages, SOURCES } from './samples.js';

async function serve(files, ...flags) {
  const root = scratch(files);
  const server = await connect([root, ...flags]);
  return {
    ...server,
    root,
    outline: async (path) => (await server.ok('outline', { path })).text,
    lines: async (path, part) => {
      const { error, notes } = await server.call('read_file', { path, part });
      return error ?? /^lines (\S+)/m.exec(notes)[1];
    },
  };
}

test('each language gives its definitions, however the file was saved', async () => {
  const forms = {
    plain: (text) => text,
    windows: (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
    mac: (text) => text.replaceAll('\n', '\r'),
    wide: (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  };
  const files = Object.entries(forms).flatMap(([form, save]) =>
    Object.entries(SOURCES).map(([name, text]) => [`${form}/${name}`, save(text)]),
  );
  const { outline } = await serve(Object.fromEntries(files));
  for (const [path] of files) expect.soft(await outline(path), path).toBe(OUTLINES[path.split('/')[1]]);
});

test('names keep their letters in any encoding, and inside gzip and zip', async () => {
  const source = '# coding: latin-1\n\ndef größe(länge="à côté"): pass\n';
  const { outline } = await serve({
    'a.py': Buffer.from(source, 'latin1'),
    'b.PY': 'x = "😀😀"\n\ndef 大小(): pass\n',
    'a.go.gz': gzipSync(SOURCES['a.go']),
    'a.zip': zip({ 'a.rs': SOURCES['a.rs'] }),
  });
  expect(await outline('a.py')).toBe('3 def größe(länge="à côté")');
  expect(await outline('b.PY')).toBe('1 x = "😀😀"\n3 def 大小()');
  expect(await outline('a.go.gz')).toBe(OUTLINES['a.go']);
  expect(await outline('a.zip/a.rs')).toBe(OUTLINES['a.rs']);
});

test('a syntax error costs no definition but its own', async () => {
  const damages = ['if (a) {', 'go(a, ', 'go(); }', 'x = "open'];
  const method = (head, line) => `  ${head}() {\n    ${line}\n  }\n\n`;
  const type = (type, line) =>
    `class A {\n${method(`${type}a`, line)}${method(`${type}b`, 'go("b");')}};\n\nclass B {\n${method(`${type}c`, 'go("c");')}};\n`;
  const files = damages.flatMap((line, index) => [
    [`${index}.ts`, type('', line)],
    [`${index}.java`, type('void ', line)],
    [`${index}.cc`, type('void ', line)],
  ]);
  const { lines } = await serve(Object.fromEntries(files));
  for (const [path] of files)
    expect.soft([await lines(path, 'A.b'), await lines(path, 'B.c')], path).toEqual(['6-8', '13-15']);
});

test('a part goes by any usual spelling of its name', async () => {
  const { lines } = await serve(SOURCES);
  // biome-ignore format: a table
  const cases = [
    ['a.go', '14-16', 'Server.Close', 'Server::Close', '(*Server).Close', 'server.close', 'Close@15'],
    ['a.go', '17-17', 'Close', 'func Close()'],
    ['a.ts', '13-16', 'parse'],
    ['a.ts', '4-4', 'Server.#stop'],
    ['a.js', '3-3', 'Server.close', 'Server.prototype.close'],
    ['a.js', '5-5', 'closes', 'a server > closes'],
    ['a.java', '4-7', 'close', 'Server#close'],
    ['a.java', '1-8', 'Server'],
    ['a.rs', '2-4', 'Server'],
    ['a.rs', '5-8', 'impl Server'],
    ['a.rs', '6-7', 'Server::close'],
    ['a.c', '7-18', 'delete'],
    ['a.h', '10-12', 'net::Server::close'],
    ['a.h', '7-7', 'Server::operator=='],
    ['a.php', '5-7', 'App\\Net\\Server::close'],
    ['a.md', '7-18', 'Setup', '## setup', 'SETUP'],
    ['a.md', '21-22', 'use > linux'],
  ];
  for (const [path, range, ...names] of cases)
    for (const name of names) expect.soft(await lines(path, name), `${path} ${name}`).toBe(range);
});

test('each candidate for an unknown or ambiguous part leads to a part of its own', async () => {
  const { lines } = await serve({
    ...SOURCES,
    'twice.py':
      'def a(): pass\ndef b(): pass\ndef a(): pass\nclass A:\n  def run(): pass\nclass B:\n  def run(): pass\n',
    'twice.md': '# Notes\n'.repeat(500),
  });
  const followed = async (path, part) => {
    const candidates = (await lines(path, part)).resolution.match(/"[^"]+"/g).map(JSON.parse);
    return Promise.all(candidates.map((each) => lines(path, each)));
  };
  expect(await followed('twice.py', 'a')).toEqual(['1-1', '3-3']);
  expect(await followed('twice.py', 'run')).toEqual(['5-5', '7-7']);
  expect(await followed('a.md', 'Linux')).toEqual(['15-18', '21-22']);
  expect(await followed('a.py', 'clsoe')).toEqual(['4-8']);
  expect(new Set(await followed('twice.md', 'notes')).size).toBe(12);
});

test('documents have pages, slides, sheets and cells, which their text cannot forge', async () => {
  const cell = (cell_type, source) => ({ cell_type, source, metadata: {} });
  const cells = [
    cell('markdown', '# Load'),
    cell('code', '# a remark\n--- cell 9 (code) ---'),
    cell('markdown', '# Plot'),
  ];
  const { outline, lines } = await serve({
    'a.pdf': pdfOfPages('one', '--- page 3 ---', '# three'),
    'a.ipynb': JSON.stringify({ nbformat: 4, cells }),
    'a.xlsx': fixture('invoice.xlsx'),
    'a.ppt': fixture('talk.ppt'),
  });
  expect((await outline('a.pdf')).split('\n').map((line) => line.split(':')[0])).toEqual([
    '1-2 page 1',
    '3-4 page 2',
    '5-6 page 3',
  ]);
  for (const [part, range] of Object.entries({ 3: '5-6', 'Page 2': '3-4', '1-2': '1-4', 'pages 2 to 9': '3-6' }))
    expect(await lines('a.pdf', part), part).toBe(range);
  expect((await lines('a.pdf', '4')).resolution).toContain('It has 3 pages');
  expect(await outline('a.ipynb')).toMatch(/^2-5 # Load \(cell 1\)\n7 # Plot \(cell 3\)\n1-2 cell 1/);
  expect(await lines('a.ipynb', '2')).toBe('3-5');
  const [, range, sheet] = /^(\S+) sheet: ([^:\n]+)/.exec(await outline('a.xlsx'));
  expect(await lines('a.xlsx', sheet.toUpperCase())).toBe(range);
  expect(await outline('a.ppt')).toMatch(/^1-\d+ slide 1\n {2}2\S* # \w/);
});

test('a long outline pages, and follows changes to the file', async () => {
  const names = Array.from({ length: 3000 }, (_, index) => `function name${index}()`);
  const { root, pages, call, outline } = await serve({ 'a.js': names.map((name) => `${name} {}\n`).join('') });
  await setTimeout(80);
  const all = await pages('outline', { path: 'a.js' });
  expect(all.length).toBeGreaterThan(1);
  expect(all.map(({ text }) => text).join('')).toBe(names.map((name, index) => `${index + 1} ${name}`).join('\n'));
  fs.writeFileSync(join(root, 'a.js'), 'class Changed {}');
  expect((await call('outline', { path: 'a.js', cursor: all[0].cursor })).error.code).toBe('CONFLICT');
  expect(await outline('a.js')).toBe('1 class Changed');
});

test('limits are stated, and a file with no parts says why', async () => {
  const { call, outline } = await serve({
    'huge.js': Buffer.alloc(17 << 20, 'a\n'),
    'deep.js': 'function f() {\n'.repeat(5000) + '}\n'.repeat(5000),
    'a.log': 'text',
  });
  expect((await call('outline', { path: 'huge.js' })).error).toMatchObject({ code: 'TOO_LARGE', message: /16 MiB/ });
  expect((await outline('deep.js')).split('\n')).toHaveLength(32);
  expect((await call('outline', { path: 'a.log' })).notes).toContain('only source code');
});

test('the library gives parts that the caller may change, and maps', async () => {
  const reader = new FileReader({ allowed_paths: [scratch(SOURCES)], state_dir: scratch() });
  await setTimeout(80);
  (await reader.outline('a.go')).parts.length = 0;
  expect((await reader.outline('a.go')).parts[3]).toMatchObject({
    name: 'Close',
    kind: 'method',
    owner: 'Server',
    line: 14,
  });
  expect((await reader.outline('.')).map).toContain('a.go: Server{Close}');
});
