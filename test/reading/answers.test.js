import fs from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { FileReader } from '../../dist/index.js';
import { connect, scratch } from '../support/harness.ts';

const GO =
  'package s\n\ntype Server struct{}\n\n// Close stops it.\nfunc (s *Server) Close() error {\n\treturn s.l.Close()\n}\n\nfunc Close() {}\n\nfunc CloseAll() { Close() }\n';

test('a definition is found by its whole name, and read as text that an edit matches', async () => {
  const dir = scratch({ 's.go': GO.replaceAll('\n', '\r\n'), 'notes.md': 'func Close() {}\n' });
  const { ok, call } = await connect([dir]);
  const defined = async (pattern, more) =>
    (await ok('grep_file', { pattern, mode: 'definitions', ...more })).text
      .split('\n')
      .map((line) => line.split(': ')[0]);
  for (const pattern of ['Close', 'func Close', '^Close$', 'Close()'])
    expect(await defined(pattern)).toEqual(['s.go:6-8 Server.Close', 's.go:10-10 Close']);
  for (const pattern of ['Server.Close', 'Server::Close'])
    expect(await defined(pattern)).toEqual(['s.go:6-8 Server.Close']);
  expect(await defined('close\\w+', { ignore_case: true })).toEqual(['s.go:12-12 CloseAll']);
  expect(await defined('Clos')).toEqual(['No definitions.']);

  const { text, notes } = await ok('read_file', { path: 's.go', part: 'Server.Close' });
  expect([text, notes]).toEqual([
    '// Close stops it.\nfunc (s *Server) Close() error {\n\treturn s.l.Close()\n}',
    'lines 5-8',
  ]);
  expect(await new FileReader({ allowed_paths: [dir] }).readFile('s.go', { part: 'Server.Close' })).toBe(text);
  await ok('edit_file', { path: 's.go', edits: [{ old_text: text, new_text: '' }] });
  expect(JSON.stringify((await call('read_file', { path: 's.go', part: 'Closed' })).error)).toContain('nearest');
});

test('definitions page without gaps, and a long file points to its outline', async () => {
  const source = Array.from({ length: 60 }, (_, i) => `def step_${i}():\n    pass\n`).join('');
  const { whole, ok } = await connect([scratch({ 'a.py': source, 'b.py': source }), '--max-reply-bytes=700']);
  const found = (await whole('grep_file', { pattern: 'step_\\d+', mode: 'definitions' })).match(/\w\.py:\d+/g);
  expect([found.length, new Set(found).size]).toEqual([120, 120]);
  expect((await ok('read_file', { path: 'a.py' })).notes).toContain('outline');
});

test('a hit in a document names its page, which can be read and drawn', async () => {
  const pdf = fs.readFileSync(new URL('../documents/fixtures/invoice.pdf', import.meta.url));
  const { ok, call } = await connect([scratch({ 'a.pdf': pdf, 'a.txt': 'text' })]);
  expect((await ok('grep_file', { pattern: 'Invoice' })).text).toMatch(/^a\.pdf\n\[page 1\]\n\d+:/);
  expect((await ok('read_file', { path: 'a.pdf', part: '1' })).text).toMatch(/^--- page 1 ---\n(?![\s\S]*--- page)/);
  expect((await ok('read_file', { path: 'a.pdf', part: '1', as_image: true })).content[0].type).toBe('image');
  for (const args of [{ part: '99' }, { part: '1-2' }, { path: 'a.txt' }])
    expect((await call('read_file', { path: 'a.pdf', as_image: true, ...args })).error.code).toMatch(
      /INVALID_PARAMS|NOT_FOUND/,
    );
});

test('a summary groups lines that differ in numbers, ids and times, and keeps the rare ones', async () => {
  const common = (i) =>
    `${['Mon Jan', 'Tue Feb'][i % 2]} ${String(1 + (i % 28)).padStart(2)} 10:0${i % 10}:00 ERROR req=${(i * 2654435761).toString(16)}0 id=${'abc'[i % 3]} took ${i}${['ms', 's'][i % 2]}`;
  const lines = Array.from({ length: 3000 }, (_, i) => common(i + 1));
  lines.splice(1500, 0, 'ERROR Base64Error', 'ERROR Http2Error', 'INFO fine');
  const dir = scratch({ 'a.log.gz': gzipSync(lines.join('\n')) });
  const args = { path: 'a.log.gz', pattern: 'ERROR', mode: 'summary' };
  const { text, notes } = await (await connect([dir])).ok('grep_file', args);
  expect(text).toBe(`3000x at 1-3003: ${lines[0]}\n1x at 1501: ERROR Base64Error\n1x at 1502: ERROR Http2Error`);
  expect(notes).toContain('3002 matching lines in 1 file, in 3 groups');

  const words = Array.from(
    { length: 200 },
    (_, i) => `ERROR ${'x'.repeat(1 + (i % 20))} ${'y'.repeat(1 + Math.floor(i / 20))}`,
  );
  fs.writeFileSync(join(dir, 'b.log'), words.join('\n'));
  const paged = await (await connect([dir, '--max-reply-bytes=600'])).whole('grep_file', { ...args, path: 'b.log' });
  expect(paged.match(/ERROR.*/g)).toEqual(words);
});

test('duplicates come by wasted space, and neither secrets nor hard links are among them', async () => {
  const big = 'x'.repeat(50_000);
  const key = `-----BEGIN PRIVATE KEY-----\n${'QUJD'.repeat(16)}\n-----END PRIVATE KEY-----\n`;
  const dir = scratch({
    'a/big': `${big}1`,
    'b/big': `${big}1`,
    'b/other': `${big}2`,
    s1: 'same',
    s2: 'same',
    s3: 'same',
    empty1: '',
    empty2: '',
    '.env': 'guess',
    guess: 'guess',
    key1: key,
    key2: key,
    linked: 'linked',
  });
  fs.linkSync(join(dir, 'linked'), join(dir, 'linked2'));
  const { text, notes } = await (await connect([dir])).ok('search_files', { duplicates: true });
  expect(
    text
      .replaceAll('\\', '/')
      .match(/^ .*/gm)
      .map((line) => line.trim()),
  ).toEqual(['a/big', 'b/big', 's1', 's2', 's3']);
  expect(notes).toMatch(/^2 sets of duplicates/);
  const { items } = await new FileReader({ allowed_paths: [dir] }).findDuplicates('.', { pattern: 's*' });
  expect(items).toEqual([{ paths: ['s1', 's2', 's3'].map((name) => join(dir, name)), size: 4, wasted: 8 }]);
});
