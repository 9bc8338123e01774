import fs from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { connect, scratch } from '../support/harness.ts';
import { needs } from '../support/needs.ts';
import { serve } from './support.ts';

const [READ, WRITE, SHARE_READ, SHARE_WRITE] = [0x80000000, 0x40000000, 1, 2];
const HIDDEN = 2;
const kernel = (prototype) =>
  createRequire(import.meta.url)('koffi')
    .load('kernel32.dll')
    .func(prototype);

/** Opens a file as a Windows program does, and gives the function that closes it. */
function hold(path, access, shared) {
  const open = kernel('intptr_t CreateFileW(str16, uint32_t, uint32_t, void *, uint32_t, uint32_t, void *)');
  const handle = open(path, access, shared, null, 3, 0, null);
  expect(handle).not.toBe(-1);
  return () => kernel('int CloseHandle(intptr_t)')(handle);
}

describe('on Windows', needs("Windows' API"), () => {
  const write = { op: 'write', path: 'held', content: 'new' };
  const move = { op: 'move', path: 'held', to: 'moved' };
  const batch = (step) => ({
    changes: [
      { op: 'write', path: 'a', content: 'new' },
      { op: 'delete', path: 'b' },
      { op: 'move', path: 'c', to: 'd/c' },
      step,
    ],
  });

  test.each([
    ['a viewer', READ, SHARE_READ, write],
    ['a viewer', READ, SHARE_READ, move],
    ['an editor', READ | WRITE, SHARE_READ, { op: 'delete', path: 'held' }],
    ['a database', READ | WRITE, 0, write],
    ['a logger', WRITE, SHARE_READ | SHARE_WRITE, write],
  ])('a file that %s has open stops a batch whole, and is waited for (%#)', async (_, access, shared, step) => {
    const s = await serve({ a: 'A', b: 'B', c: 'C', held: 'old' });
    await s.ok('create_directory', { path: 'so that there is a store' });
    const before = s.tree();
    let close = hold(s.at('held'), access, shared);
    const error = await s.refusal('apply_changes', batch(step));
    close();
    expect(error.message).toMatch(/in use by another program: held|"held" open for writing/);
    expect([s.tree(), fs.readdirSync(s.stored('active'))]).toEqual([before, []]);
    close = hold(s.at('held'), access, shared);
    await Promise.all([s.ok('apply_changes', batch(step)), setTimeout(300).then(close)]);
    await s.ok('undo_change');
    expect(s.tree()).toEqual(before);
  });

  test('an append to a file in use says so, and other calls go on while it waits', async () => {
    const s = await serve({ held: 'old', free: 'free' });
    const close = hold(s.at('held'), READ | WRITE, SHARE_READ);
    const append = s.refusal('append_file', { path: 'held', content: '!' });
    await setTimeout(200);
    expect(await Promise.race([append, s.whole('read_file', { path: 'free' })])).toBe('free');
    expect(await append).toMatchObject({ code: 'BUSY', message: 'It is in use by another program: held' });
    close();
    expect([s.read('held'), fs.readdirSync(s.stored('active'))]).toEqual(['old', []]);
  });

  test('an edit goes beside a search of the same file', async () => {
    const s = await serve({ 'big.txt': `v0\n${'filler line\n'.repeat(200_000)}` });
    for (let round = 0; round < 8; round++) {
      const search = s.ok('grep_file', { path: 'big.txt', pattern: '^v\\d' });
      const [, { error }] = await Promise.all([search, s.edit('big.txt', `v${round}\n`, `v${round + 1}\n`)]);
      expect(error).toBeUndefined();
    }
  });

  test('three servers append to one file', async () => {
    const first = await serve({ log: '' });
    const servers = [first, await first.another(), await first.another()];
    const rows = servers.map((_, at) => Array.from({ length: 30 }, (_, row) => `${at}-${row}\n`));
    await Promise.all(
      servers.flatMap((s, at) => rows[at].map((content) => s.ok('append_file', { path: 'log', content }))),
    );
    expect(first.read('log').split(/^/m).sort()).toEqual(rows.flat().sort());
  });

  test('an edit leaves the very same file, still hidden, and a move leaves one read-only', async () => {
    const s = await serve({ hidden: 'one', fixed: 'x' });
    kernel('int SetFileAttributesW(str16, uint32_t)')(s.at('hidden'), HIDDEN);
    fs.chmodSync(s.at('fixed'), 0o444);
    const state = () => [
      fs.statSync(s.at('hidden'), { bigint: true }).ino,
      kernel('uint32_t GetFileAttributesW(str16)')(s.at('hidden')) & HIDDEN,
    ];
    const [id] = state();
    await s.edit('hidden', 'one', 'two');
    await s.ok('write_file', { path: 'hidden', content: 'three', executable: true });
    await s.ok('move_file', { from: 'fixed', to: 'moved' });
    expect([s.read('hidden'), state(), fs.statSync(s.at('moved')).mode & 0o222]).toEqual(['three', [id, HIDDEN], 0]);
  });

  test('a file with two names is replaced by one that is still hidden', async () => {
    const s = await serve({ a: 'one' });
    fs.linkSync(s.at('a'), s.at('b'));
    kernel('int SetFileAttributesW(str16, uint32_t)')(s.at('a'), HIDDEN);
    await s.ok('write_file', { path: 'a', content: 'two' });
    const attributes = kernel('uint32_t GetFileAttributesW(str16)')(s.at('a'));
    expect([s.read('a'), s.read('b'), attributes & HIDDEN]).toEqual(['two', 'one', HIDDEN]);
  });

  test('a folder past 260 characters is searched and changed', async () => {
    const deep = Array.from({ length: 6 }, () => 'folder'.repeat(9)).join('/');
    const s = await serve({ [`${deep}/a.txt`]: 'needle' });
    await setTimeout(100);
    for (const path of ['.', deep, `${deep}/a.txt`])
      expect((await s.ok('grep_file', { path, pattern: 'needle' })).text).toContain('1:needle');
    await s.ok('replace_in_files', { path: deep, find: 'needle', replace: 'pin' });
    await s.ok('move_file', { from: `${deep}/a.txt`, to: `${deep}/b.txt` });
    expect(s.read(`${deep}/b.txt`)).toBe('pin');
  });

  test('a name like a short one is a name, and a true short name leads to nothing denied', async () => {
    const s = await serve(
      { 'notes~1.txt': 'mine', 'long secret.txt': 'hush' },
      { args: ['--denied-paths=**\\long secret.txt'] },
    );
    expect(await s.whole('read_file', { path: 'notes~1.txt' })).toBe('mine');
    await s.ok('delete_file', { path: 'notes~1.txt' });
    await s.ok('undo_change');
    const buffer = Buffer.alloc(2000);
    const chars = kernel('uint32_t GetShortPathNameW(str16, void *, uint32_t)')(s.at('long secret.txt'), buffer, 1000);
    const short = buffer
      .toString('utf16le', 0, 2 * chars)
      .split('\\')
      .at(-1);
    for (const path of [short, 'LONGSE~1.TXT', 'long secret.txt'])
      expect((await s.refusal('read_file', { path })).code).toBe('PERMISSION_DENIED');
  });

  test('paths, lists and globs are taken as Windows writes them', async () => {
    const [first, second] = [scratch({ 'src/Main.ts': 'needle', 'src/b.ts': 'needle' }), scratch({ c: 'C' })];
    const s = await connect([], { env: { FILEJACK_ALLOWED_ROOTS: `${first};${second}` } });
    for (const path of [`/${join(second, 'c').replaceAll('\\', '/')}`, `\\\\?\\${join(second, 'c')}`])
      expect(await s.whole('read_file', { path })).toBe('C');
    const { text } = await s.ok('grep_file', {
      path: '.',
      pattern: 'needle',
      glob: 'src\\*.ts',
      exclude: ['src\\Main.ts'],
    });
    expect(text.match(/\S+\.ts/g)).toEqual(['src/b.ts']);
    expect((await s.call('write_file', { path: '%USERPROFILE%\\a', content: '' })).error.message).toContain(
      'not expanded',
    );
  });
});
