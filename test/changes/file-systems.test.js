import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { populate, scratch, snapshot } from '../support/harness.ts';
import { has, NOBODY, needs } from '../support/needs.ts';
import { giveToOrdinaryUser, mount, ordinaryUser, serve, tmpfs } from './support.ts';

const edit = (path, old_text, new_text) => ({ path, edits: [{ old_text, new_text }] });
const identity = (path) => {
  const { mode, uid, gid } = fs.statSync(path);
  return { mode, uid, gid };
};

describe('mode and owner', needs('modes and owners'), () => {
  test('survive every way of changing a file, and its deletion and undo', async () => {
    const s = await serve({ 'run.sh': 'one\n', locked: 'x' });
    if (has('root')) fs.chownSync(s.at('run.sh'), NOBODY, NOBODY);
    fs.chmodSync(s.at('run.sh'), 0o4755);
    const before = identity(s.at('run.sh'));
    for (const [tool, args] of [
      ['edit_file', edit('run.sh', 'one', 'two')],
      ['write_file', { path: 'run.sh', content: 'three' }],
      ['replace_in_files', { path: '.', find: 'three', replace: 'four' }],
    ]) {
      await s.ok(tool, args);
      expect(identity(s.at('run.sh'))).toEqual(before);
    }
    await s.ok('delete_file', { path: 'run.sh' });
    await s.ok('undo_change');
    expect(identity(s.at('run.sh'))).toEqual(before);
    fs.chmodSync(s.at('locked'), 0o444);
    expect((await s.refusal('write_file', { path: 'locked', content: 'y' })).code).toBe('PERMISSION_DENIED');
  });
});

describe('an ordinary user', needs('modes and owners', 'a Node that any user can run'), () => {
  test("edits another user's file in place", needs('root'), () => {
    const root = scratch({ 'run.sh': 'a long line\n' });
    const path = join(root, 'run.sh');
    fs.chmodSync(path, 0o777);
    const [before, call] = [identity(path), ordinaryUser(root)];
    const { id } = call('edit_file', edit('run.sh', 'a long', 'one'));
    expect([snapshot(root), identity(path)]).toEqual([{ 'run.sh': 'file 777 one line\n' }, before]);
    call('undo_change', { id });
    expect([snapshot(root), identity(path)]).toEqual([{ 'run.sh': 'file 777 a long line\n' }, before]);
  });

  test('edits in place in an unwritable folder, and a later failure takes that back', () => {
    const root = scratch({ 'd/f': 'one' });
    giveToOrdinaryUser(join(root, 'd'), join(root, 'd/f'));
    fs.chmodSync(join(root, 'd'), 0o555);
    const call = ordinaryUser(root);
    try {
      expect(call('write_file', { path: 'd/f', content: 'two' }).error).toBeUndefined();
      const changes = [
        { op: 'write', path: 'd/f', content: 'three' },
        { op: 'move', path: 'd/f', to: 'g' },
      ];
      expect(call('apply_changes', { changes }).error.code).toBe('PERMISSION_DENIED');
      expect(snapshot(root)).toEqual({ d: 'dir 555', 'd/f': expect.stringMatching(/ two$/) });
    } finally {
      fs.chmodSync(join(root, 'd'), 0o755);
    }
  });

  test("cannot move another user's file in a sticky folder, and leaves no second name", needs('root'), () => {
    const root = scratch({ 'shared/f': 'theirs' });
    fs.chmodSync(join(root, 'shared'), 0o1777);
    fs.chmodSync(join(root, 'shared/f'), 0o666);
    const before = snapshot(root);
    expect(ordinaryUser(root)('move_file', { from: 'shared/f', to: 'shared/g' }).error.code).toBe('PERMISSION_DENIED');
    expect(snapshot(root)).toEqual(before);
  });

  test('changes nothing when the store is unwritable', () => {
    const [root, stateDir] = [scratch(), scratch()];
    fs.chmodSync(stateDir, 0o500);
    const { error } = ordinaryUser(root, stateDir)('write_file', { path: 'f', content: 'x' });
    expect(error.message).toContain('The undo store cannot be used');
    expect(error.resolution).toContain('FILEJACK_STATE_DIR');
    expect(snapshot(root)).toEqual({});
  });
});

describe('mounts', needs('mounts'), () => {
  const big = 'x'.repeat(300_000);

  test('a bind-mounted file is written in place', async () => {
    const outer = join(scratch({ f: 'one' }), 'f');
    const s = await serve({ f: '', g: 'one' });
    mount(['--bind', outer], s.at('f'));
    await s.ok('replace_in_files', { path: '.', find: 'one', replace: 'three' });
    expect([fs.readFileSync(outer, 'utf8'), s.read('g')]).toEqual(['three', 'three']);
    await s.ok('undo_change');
    expect([fs.readFileSync(outer, 'utf8'), fs.readdirSync(s.root)]).toEqual(['one', ['f', 'g']]);
  });

  test('a full disk loses nothing', async () => {
    const s = await serve({}, { root: populate(tmpfs('256k'), { a: 'one', b: 'y'.repeat(150_000) }) });
    const before = s.tree();
    for (const [tool, args] of [
      ['write_file', { path: 'a', content: big }],
      ['write_file', { path: 'new/f', content: big }],
      ['append_file', { path: 'a', content: big }],
      ['copy_file', { from: 'b', to: 'a', overwrite: true }],
      [
        'apply_changes',
        {
          changes: [
            { op: 'delete', path: 'a' },
            { op: 'write', path: 'c', content: big },
          ],
        },
      ],
    ]) {
      expect((await s.refusal(tool, args)).message).toContain('No space is left');
      expect(s.tree()).toEqual(before);
    }
    await s.ok('delete_file', { path: 'b' });
    expect(fs.readdirSync(s.stored('active'))).toEqual([]);
  });

  test('a full store stops the change', async () => {
    const s = await serve({ big }, { env: { FILEJACK_STATE_DIR: tmpfs('128k') } });
    const before = s.tree();
    for (const [tool, args] of [
      ['delete_file', { path: 'big' }],
      ['write_file', { path: 'big', content: '' }],
    ])
      expect((await s.refusal(tool, args)).message).toMatch(/undo store cannot be used.*No space/);
    expect([s.tree(), fs.readdirSync(s.stored('active'))]).toEqual([before, []]);
    await s.ok('delete_file', { path: 'big', permanent: true });
  });

  test('a move across file systems keeps everything, or leaves all as it was', needs('symbolic links'), async () => {
    const s = await serve({ 'd/run': 'one', 'd/empty/': '', big, f: 'F', 'other/': '' });
    fs.chmodSync(s.at('d/run'), 0o751);
    fs.symlinkSync('run', s.at('d/link'));
    tmpfs('128k', s.at('other'));
    const [before, folder] = [s.tree(), snapshot(s.at('d'))];
    expect((await s.refusal('move_file', { from: 'big', to: 'other/big' })).message).toContain('No space');
    await s.ok('move_file', { from: 'd', to: 'other/p/d' });
    expect([snapshot(s.at('other/p/d')), fs.existsSync(s.at('d'))]).toEqual([folder, false]);
    await s.ok('apply_changes', {
      changes: [
        { op: 'move', path: 'f', to: 'other/f' },
        { op: 'edit', path: 'other/f', old_text: 'F', new_text: 'G' },
      ],
    });
    expect(s.read('other/f')).toBe('G');
    await s.ok('undo_change');
    await s.ok('undo_change');
    expect(s.tree()).toEqual(before);
  });
});
