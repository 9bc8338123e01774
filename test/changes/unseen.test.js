import fs from 'node:fs';
import { expect, test } from 'vitest';
import { FileReader, FileWriter } from '../../dist/index.js';
import { numbered } from '../reading/support.ts';
import { run, scratch } from '../support/harness.ts';
import { serve } from './support.ts';

const LONG = numbered(2000, (n) => `line ${n} of a file that takes several pages`);
const write = (s, content = 'new\n', path = 'f') => s.call('write_file', { path, content });

test.each([
  ['read_file', { path: 'f' }],
  ['read_files', { paths: ['other', 'f'] }],
  ['read_lines', { path: 'f' }],
  ['write_file', { path: 'f', content: 'one\ntwo\n' }],
])("after %s, a person's edit is shown once before it can be overwritten", async (tool, args) => {
  const s = await serve({ f: 'one\ntwo\n', other: 'x' });
  await s.ok(tool, args);
  fs.appendFileSync(s.at('f'), 'mine\n');
  expect((await write(s)).error).toMatchObject({ code: 'CONFLICT', message: expect.stringContaining('\n+mine\n') });
  expect(s.read('f')).toBe('one\ntwo\nmine\n');
  expect((await write(s)).notes).toContain('f: 3 lines became 1');
});

test('our own edit, move or batch does not hide it, and a batch names every such file', async () => {
  const s = await serve({ f: 'one\ntwo\n', g: 'one\n', h: 'one\n', source: 'x' });
  await s.ok('read_files', { paths: ['f', 'g', 'h'] });
  for (const name of 'fgh') fs.appendFileSync(s.at(name), `mine in ${name}\n`);
  await s.edit('f', 'one', 'ours');
  await s.ok('move_file', { from: 'g', to: 'moved' });
  const changes = ['f', 'moved'].map((path) => ({ op: 'write', path, content: '' }));
  const { message } = await s.refusal('apply_changes', { changes });
  expect(message).toMatch(/\+mine in f[\s\S]*\+mine in g/);
  expect(message).not.toContain('+ours');
  await s.ok('apply_changes', { changes });
  expect((await s.refusal('copy_file', { from: 'source', to: 'h', overwrite: true })).message).toContain('+mine in h');
});

test('a touch, our own changes and a file that was never read are no conflict', async () => {
  const s = await serve({ f: 'one\n', unread: 'x' });
  for (const between of [
    () => fs.writeFileSync(s.at('f'), s.read('f')),
    () => s.edit('f', 'one', 'two'),
    () => s.ok('append_file', { path: 'f', content: 'more' }),
    () => s.ok('replace_in_files', { path: '.', find: 'one', replace: 'two' }),
    () => s.edit('f', 'one', 'two').then(() => s.ok('undo_change')),
    () => s.ok('delete_file', { path: 'f' }).then(() => s.ok('undo_change')),
    () => s.ok('copy_file', { from: 'unread', to: 'f', overwrite: true }),
  ]) {
    await s.ok('read_file', { path: 'f' });
    await between();
    expect((await write(s, 'one\n')).error, String(between)).toBeUndefined();
  }
  expect((await write(s, '', 'unread')).error).toBeUndefined();
});

test('the unread rest of a file is not cut off unannounced', async () => {
  const s = await serve({ f: LONG, g: LONG, h: LONG, i: LONG });
  const { text } = await s.ok('read_file', { path: 'f' });
  await s.edit('f', 'line 1 of', 'the first of');
  expect((await write(s, text)).error.message).toMatch(/only part of "f".*from line \d{3}\./);
  expect((await write(s, text)).notes).toMatch(/2000 lines became \d{3}\n/);
  await s.ok('read_lines', { path: 'g', end_line: 10 });
  expect((await write(s, 'x', 'g')).error.message).toContain('from line 11');
  await s.whole('read_file', { path: 'h' });
  expect((await write(s, 'x', 'h')).error).toBeUndefined();
  await s.ok('read_file', { path: 'i' });
  expect((await write(s, `title\n${LONG}`, 'i')).error).toBeUndefined();
});

test('files past the bound on memory are still told apart by content', async () => {
  const names = Array.from({ length: 14 }, (_, n) => `f${n}`);
  const s = await serve(
    { ...Object.fromEntries(names.map((name) => [name, LONG.repeat(20)])), large: LONG.repeat(40) },
    { args: ['--max-reply-bytes', '500000'] },
  );
  for (const path of ['large', ...names]) await s.whole('read_file', { path });
  for (const name of ['f0', 'large']) fs.utimesSync(s.at(name), 1, 1);
  fs.writeFileSync(s.at('f1'), s.read('f1').replace('line', 'LINE'));
  const codes = [];
  for (const name of ['f0', 'large', 'f1']) codes.push((await write(s, '', name)).error?.code);
  expect(codes).toEqual([undefined, undefined, 'CONFLICT']);
});

test('scripts and the library overwrite as they are told, and hear what became of the lines', async () => {
  const root = scratch({ f: LONG, g: 'a\r\nb\r\n' });
  const calls = [
    ['read_lines', { path: 'f', end_line: 1 }],
    ['write_file', { path: 'f', content: 'x' }],
  ];
  const input = calls
    .map(([name, args], id) =>
      JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params: { name, arguments: args } }),
    )
    .join('\n');
  expect(run([root], { input }).stdout).toContain('2000 lines became 1');
  const access = { allowed_paths: [root], state_dir: scratch() };
  await new FileReader(access).readLines('g', { end_line: 1 });
  expect((await new FileWriter(access).writeFile('g', 'a\n')).notes).toEqual([
    'g: 2 lines became 1, and the line endings changed from CRLF to LF',
  ]);
});
