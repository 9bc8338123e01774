import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratch } from '../support/harness.ts';
import { has, NOBODY, needs } from '../support/needs.ts';
import { mount, ordinaryUser, serve, tmpfs } from './support.ts';

const tool = (name, ...args) => execFileSync(name, args, { encoding: 'utf8', stdio: 'pipe' });
const accessOf = (path) =>
  tool('getfacl', '-cnp', path) + tool('getfattr', '-d', '--absolute-names', path).replace(path, '');
const REWRITES = [
  ['edit_file', { path: 'd/f', edits: [{ old_text: 'one', new_text: 'two' }] }],
  ['write_file', { path: 'd/f', content: 'three' }],
  ['replace_in_files', { path: 'd', find: 'three', replace: 'one' }],
  ['undo_change', {}],
];

describe('access lists and attributes', needs('modes and owners', 'setfacl and setfattr'), () => {
  const SETUPS = {
    'a named user': (folder) => {
      fs.chmodSync(join(folder, 'f'), 0o600);
      tool('setfacl', '-m', 'u:4002:rw', join(folder, 'f'));
      tool('setfattr', '-n', 'user.tag', '-v', 'red', join(folder, 'f'));
    },
    'none, under a default list': (folder) => {
      fs.chmodSync(join(folder, 'f'), 0o640);
      tool('setfacl', '-d', '-m', 'u:4002:rw', folder);
    },
  };

  test.each(Object.keys(SETUPS))('with %s survive every rewrite, and a delete with its undo', async (setup) => {
    for (const env of [{}, ...(has('mounts') ? [{ FILEJACK_STATE_DIR: tmpfs('1m') }] : [])]) {
      const s = await serve({ 'd/f': 'one' }, { env });
      SETUPS[setup](s.at('d'));
      const access = () => [accessOf(s.at('d')), accessOf(s.at('d/f'))];
      const before = access();
      for (const [name, args] of REWRITES) {
        await s.ok(name, args);
        expect(access(), name).toEqual(before);
      }
      for (const path of ['d/f', 'd']) {
        await s.ok('apply_changes', { changes: [{ op: 'delete', path }] });
        await s.ok('undo_change');
        expect(access(), path).toEqual(before);
      }
    }
  });

  test('go with a copy, and where they cannot, the group gains nothing', async () => {
    const s = await serve({ 'd/f': 'one', 'bare/': '' });
    SETUPS['a named user'](s.at('d'));
    await s.ok('copy_file', { from: 'd', to: 'e' });
    expect(accessOf(s.at('e/f'))).toBe(accessOf(s.at('d/f')));
    if (!has('mounts')) return;
    mount(['-t', 'ramfs', 'ramfs'], s.at('bare'));
    await s.ok('copy_file', { from: 'd/f', to: 'bare/f' });
    expect(fs.statSync(s.at('bare/f')).mode & 0o777).toBe(0o600);
  });

  test('survive where koffi is missing, as the file is then written in place', async () => {
    const s = await serve({ 'd/f': 'one' }, { withoutKoffi: true });
    SETUPS['a named user'](s.at('d'));
    const before = [accessOf(s.at('d/f')), fs.statSync(s.at('d/f')).ino];
    for (const [name, args] of REWRITES) await s.ok(name, args);
    expect([accessOf(s.at('d/f')), fs.statSync(s.at('d/f')).ino, s.read('d/f')]).toEqual([...before, 'three']);
  });
});

describe(
  'a shared folder stays one for an ordinary user',
  needs('mounts', 'modes and owners', 'a Node that any user can run'),
  () => {
    test.each([
      ['who owns it, but is not in its group', NOBODY, 4100],
      ['who is in its group, but does not own it', 0, NOBODY],
    ])('%s', (_, uid, gid) => {
      const root = scratch({ 'team/d/sub/': '' });
      for (const path of ['team', 'team/d', 'team/d/sub']) {
        fs.chownSync(join(root, path), uid, gid);
        fs.chmodSync(join(root, path), 0o2775);
      }
      const call = ordinaryUser(root, tmpfs('1m'));
      expect(call('copy_file', { from: 'team/d', to: 'team/e' }).error).toBeUndefined();
      const { id } = call('remove_directory', { path: 'team/d', recursive: true });
      expect(call('undo_change', { id }).error).toBeUndefined();
      for (const path of ['d', 'd/sub', 'e', 'e/sub'])
        expect(fs.statSync(join(root, 'team', path)), path).toMatchObject({ mode: 0o42775, gid });
    });
  },
);
