import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { populate, run, snapshot } from '../support/harness.ts';
import { has, needs } from '../support/needs.ts';
import { mount, serve, tmpfs } from './support.ts';

const MB = 1_000_000;
const limit = (bytes) => ({ args: ['--undo-max-bytes', String(bytes)] });
const kept = (s) => fs.readdirSync(s.stored('changes')).sort();
const age = (s, id, hours) =>
  fs.utimesSync(s.stored('changes', id), new Date(), new Date(Date.now() - hours * 3_600_000));
const cli = (s, ...args) => run(args, { env: { FILEJACK_STATE_DIR: s.stateDir }, cwd: s.root });
/** A process prunes after its first change, and this one ends only when it has. */
const pruneAs = (s, ...flags) => cli(s, 'call', 'write_file', `path=new-${Math.random()}`, 'content=', ...flags);

describe("a delete on the store's file system", () => {
  test(
    'takes any size, and brings back the very same files with their holes and links',
    needs('files with holes', 'hard links'),
    async () => {
      const s = await serve({ 'd/video': '', 'd/a': 'text' }, limit(MB));
      fs.truncateSync(s.at('d/video'), 5 * 2 ** 30);
      fs.linkSync(s.at('d/a'), s.at('twin'));
      const identity = () =>
        ['d', 'd/video', 'd/a'].map((name) =>
          (({ ino, nlink, blocks, mtimeMs }) => [ino, nlink, blocks, mtimeMs])(fs.statSync(s.at(name))),
        );
      const before = identity();
      const removal = await s.ok('remove_directory', { path: 'd', recursive: true });
      expect(removal.notes).toMatch(/not free yet.*filejack prune/);
      const { id } = await s.ok('undo_change');
      expect(identity()).toEqual(before);
      await s.ok('undo_change', { id });
      await s.ok('undo_change', { id: removal.id });
      expect(identity()).toEqual(before);
    },
  );

  test.each([10, 20 * MB])('is not redone over an edit made since it came back, with %i bytes', async (size) => {
    const s = await serve({ 'd/f': 'one', 'd/other': Buffer.alloc(size) });
    await s.ok('remove_directory', { path: 'd', recursive: true });
    const { id } = await s.ok('undo_change');
    fs.writeFileSync(s.at('d/f'), 'two');
    expect((await s.refusal('undo_change', { id })).code).toBe('CONFLICT');
  });

  test('does not carry a mount into the store', needs('mounts'), async () => {
    const s = await serve({ 'd/inner/': '', 'elsewhere/f': 'precious' });
    mount(['--bind', s.at('elsewhere')], s.at('d/inner'));
    expect((await s.refusal('remove_directory', { path: 'd', recursive: true })).message).toContain('mount point');
  });
});

describe('pruning', () => {
  test('takes nothing in its first day, whoever prunes, and small writes go on', async () => {
    const s = await serve(
      { thesis: 'words', v1: Buffer.alloc(2 * MB), v2: Buffer.alloc(2 * MB), f: 'x'.repeat(100_000) },
      limit(2 * MB),
    );
    const before = s.tree();
    for (const path of ['thesis', 'v1', 'v2']) await s.ok('delete_file', { path });
    await s.ok('write_file', { path: 'f', content: 'y' });
    for (const id of kept(s)) age(s, id, 23);
    pruneAs(s, '--undo-max-bytes', '1000');
    await s.ok('undo_change', { since: 'start' });
    expect(s.tree()).toMatchObject(before);
  });

  test('then takes large changes before small ones, under the limits of the process that made them', async () => {
    const s = await serve({ thesis: 'words', 'd/v1': Buffer.alloc(3 * MB), v2: Buffer.alloc(2 * MB) }, limit(4 * MB));
    const ids = [];
    for (const path of ['thesis', 'd', 'v2'])
      ids.push((await s.ok('apply_changes', { changes: [{ op: 'delete', path }] })).id);
    for (const id of ids) age(s, id, 49);
    pruneAs(s, '--undo-max-bytes', '1000', '--undo-max-days', '1');
    expect([ids.map((id) => kept(s).includes(id)), fs.readdirSync(s.stored('held')).length]).toEqual([
      [true, false, true],
      2,
    ]);
    age(s, ids[2], 8 * 24);
    pruneAs(s);
    expect(ids.map((id) => kept(s).includes(id))).toEqual([true, false, false]);
    expect((await s.refusal('undo_change', { id: ids[1] })).code).toBe('NOT_FOUND');
  });

  test('refuses a copy that does not fit, rather than drop a young change', async () => {
    const s = await serve({ a: Buffer.alloc(3 * MB), b: Buffer.alloc(3 * MB) }, limit(4 * MB));
    const { id } = await s.ok('write_file', { path: 'a', content: '' });
    expect(await s.refusal('write_file', { path: 'b', content: '' })).toMatchObject({
      code: 'TOO_LARGE',
      resolution: expect.stringContaining('filejack prune'),
    });
    expect([kept(s), s.bytes('b').length]).toEqual([[id], 3 * MB]);
  });

  test('filejack prune shows what would be lost, and frees it only when told', async () => {
    const s = await serve({ thesis: 'words', video: Buffer.alloc(2 * MB) });
    const small = await s.ok('delete_file', { path: 'thesis' });
    const large = await s.ok('delete_file', { path: 'video' });
    expect(cli(s, 'prune')).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(new RegExp(`${large.id} .*1.9 MiB .*video\n$`)),
    });
    expect(kept(s)).toHaveLength(2);
    expect(cli(s, 'prune', '--yes').stdout).toContain('Freed 1.9 MiB');
    expect([kept(s), fs.readdirSync(s.stored('held'))]).toEqual([[small.id], [`${small.id}-0`]]);
  });
});

test.each([false, ...(has('mounts') ? [true] : [])])(
  'a copy larger than the store is undone (store on another disk: %s)',
  async (isApart) => {
    const s = await serve(
      { 'd/big': Buffer.alloc(2 * MB, 1), small: 'x' },
      { ...limit(MB), env: isApart ? { FILEJACK_STATE_DIR: tmpfs('1m') } : {} },
    );
    const before = s.tree();
    await s.ok('copy_file', { from: 'd', to: 'e' });
    await s.ok('copy_file', { from: 'd/big', to: 'small', overwrite: true });
    await s.ok('undo_change');
    await s.ok('undo_change');
    expect(s.tree()).toEqual(before);
  },
);

test('a permanent delete works on a full disk that holds the store too', needs('mounts'), async () => {
  const disk = populate(tmpfs('256k'), { 'root/d/f': 'x', 'root/g': 'x' });
  const s = await serve({}, { root: join(disk, 'root'), env: { FILEJACK_STATE_DIR: join(disk, 'state') } });
  for (const [tool, args] of [
    ['remove_directory', { path: 'd', recursive: true }],
    ['delete_file', { path: 'g' }],
  ]) {
    expect(() => fs.appendFileSync(join(disk, 'filler'), Buffer.alloc(MB))).toThrow('ENOSPC');
    expect((await s.refusal(tool, args)).resolution).toContain('permanent');
    await s.ok(tool, { ...args, permanent: true });
  }
  expect(snapshot(s.root)).toEqual({});
});
