import fs from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { populate, snapshot } from '../support/harness.ts';
import { has, needs } from '../support/needs.ts';
import { roundsOf } from '../support/rounds.ts';
import { serve } from './support.ts';

test('any sequence of changes, undone in reverse, restores bytes, names and modes', async () => {
  const s = await serve();
  const path = fc.constantFrom(
    'a',
    'b',
    'd',
    'd/a',
    'd/e',
    'd/e/a',
    'n',
    'n/m',
    'n/m/a',
    'link',
    'dlink',
    'dlink/a',
    'dangling',
    'hard',
  );
  const content = fc.constantFrom('', 'one\n', 'two one\r\n', 'é');
  const [flag, just] = [fc.boolean(), fc.constant];
  const change = fc.oneof(
    fc.record({ op: just('write'), path, content }),
    fc.record({ op: just('edit'), path, old_text: just('one'), new_text: content }),
    fc.record({ op: fc.constantFrom('move', 'copy'), path, to: fc.oneof(path, fc.constantFrom('x', 'd/y', 'z/z')) }),
    fc.record({ op: fc.constantFrom('delete', 'mkdir'), path }),
  );
  const call = (tools, args) => fc.tuple(fc.constantFrom(...tools), fc.record(args));
  const anyCall = fc.oneof(
    call(['write_file', 'append_file'], { path, content }),
    call(['edit_file'], { path, edits: just([{ old_text: 'one', new_text: 'one\nmore', replace_all: true }]) }),
    call(['replace_in_files'], { path: just('.'), find: just('one'), replace: content }),
    call(['move_file', 'copy_file'], { from: path, to: path, overwrite: flag }),
    call(['create_directory', 'delete_file'], { path }),
    call(['remove_directory'], { path, recursive: flag }),
    { weight: 3, arbitrary: call(['apply_changes'], { changes: fc.array(change, { minLength: 2, maxLength: 4 }) }) },
    call(['undo_change'], {}),
  );
  const addModesAndLinks = () => {
    for (const [name, mode] of Object.entries({ a: 0o755, 'd/a': 0o600, 'd/e': 0o750 })) fs.chmodSync(s.at(name), mode);
    for (const [name, to] of Object.entries({ link: 'a', dlink: 'd', dangling: 'n', 'd/up': '../b' }))
      fs.symlinkSync(to, s.at(name));
    fs.linkSync(s.at('b'), s.at('hard'));
  };
  let made = 0;
  const property = fc.asyncProperty(fc.array(anyCall, { minLength: 8, maxLength: 14 }), async (calls) => {
    for (const name of fs.readdirSync(s.root)) fs.rmSync(s.at(name), { recursive: true });
    populate(s.root, { a: 'one\n', b: 'b one', 'd/a': 'one\r\n', 'd/e/a': '' });
    if (has('symbolic links')) addModesAndLinks();
    const done = [];
    for (const [tool, args] of calls) {
      const before = s.tree();
      const call = () => s.call(tool, tool === 'undo_change' ? { id: done.at(-1)?.id ?? 'none' } : args);
      // The tree was laid anew behind the server's back, which it says once for each file.
      const { id, error } = await call().then((first) =>
        /since you last/.test(first.error?.message) ? call() : first,
      );
      expect(['INTERNAL', 'IO_ERROR', 'CONFLICT'], error?.message).not.toContain(error?.code);
      if (id) done.push({ id, before });
      else expect(s.tree()).toEqual(before);
    }
    made += done.length;
    for (const { id, before } of done.reverse()) {
      await s.ok('undo_change', { id });
      expect(s.tree()).toEqual(before);
    }
  });
  const numRuns = roundsOf(50);
  await fc.assert(property, { seed: 3, numRuns });
  expect(made).toBeGreaterThan(2 * numRuns);
});

describe('undo_change', () => {
  test("goes back through this process's changes only, and by id after a restart", async () => {
    const s = await serve({ f: '0' });
    const first = await s.ok('write_file', { path: 'f', content: '1' });
    await s.ok('write_file', { path: 'f', content: '2' });
    const later = await s.another();
    expect((await later.refusal('undo_change')).code).toBe('NOT_FOUND');
    await s.ok('undo_change');
    expect(s.read('f')).toBe('1');
    await s.client.close();
    const undone = await later.ok('undo_change', { id: first.id });
    expect(s.read('f')).toBe('0');
    expect((await later.ok('list_changes')).text).toMatch(
      new RegExp(`^${first.id} .*write_file  f  \\(undone by ${undone.id}\\)`, 'm'),
    );
    expect((await later.ok('list_changes', { id: first.id })).text).toMatch(/^-0\n.*\n\+1\n/m);
    await later.ok('undo_change', { id: undone.id });
    expect(s.read('f')).toBe('1');
  });

  test('refuses to lose later work', async () => {
    const s = await serve({ w: 'x', log: 'x', gone: 'x', m: 'x', m2: 'x', 'd/x': 'x' });
    for (const [tool, args, touched] of [
      ['write_file', { path: 'w', content: 'same' }, 'w'],
      ['append_file', { path: 'log', content: 'abc' }, 'log'],
      ['delete_file', { path: 'gone' }, 'gone'],
      ['move_file', { from: 'm2', to: 'n2' }, 'm2'],
      ['copy_file', { from: 'd', to: 'e' }, 'e/added'],
      ['create_directory', { path: 'made' }, 'made/added'],
    ]) {
      const { id } = await s.ok(tool, args);
      fs.writeFileSync(s.at(touched), 'mine');
      const before = s.tree();
      expect(await s.refusal('undo_change', { id })).toMatchObject({
        code: 'CONFLICT',
        message: expect.stringContaining(`"${touched}"`),
      });
      expect(s.tree()).toEqual(before);
    }
    await s.ok('write_file', { path: 'p/q/f', content: '' });
    fs.writeFileSync(s.at('p/mine'), '');
    await s.ok('undo_change');
    expect(fs.readdirSync(s.at('p'))).toEqual(['mine']);
  });

  test("obeys today's roots and policy", async () => {
    const s = await serve({ 'private/f': 'hidden words', 'd/a.key2': 'k', ro: 'old' });
    const ids = [
      await s.ok('delete_file', { path: 'private/f' }),
      await s.ok('remove_directory', { path: 'd', recursive: true }),
      await s.ok('write_file', { path: 'ro', content: 'new' }),
    ].map(({ id }) => id);
    const strict = await s.another([
      '--denied-paths',
      s.at('private'),
      '--denied-extensions',
      'key2',
      '--read-only-paths',
      s.at('ro'),
    ]);
    const before = s.tree();
    for (const id of ids) expect((await strict.refusal('undo_change', { id })).code).toBe('PERMISSION_DENIED');
    expect(s.tree()).toEqual(before);
    expect((await strict.ok('list_changes')).text).not.toContain('private');
    expect((await strict.refusal('list_changes', { id: ids[0] })).code).toBe('NOT_FOUND');
    expect((await strict.ok('list_changes', { id: ids[1] })).text).not.toContain('key2');
    const elsewhere = await serve({}, { env: { FILEJACK_STATE_DIR: s.stateDir } });
    expect((await elsewhere.ok('list_changes')).text).toBe('No changes.');
  });

  test('a permanent delete keeps no copy, and like any change that cannot be undone, does not block the way back', async () => {
    const s = await serve({ 'd/big': 'precious', edited: 'one' });
    await s.ok('write_file', { path: 'small', content: '' });
    await s.edit('edited', 'one', 'two');
    fs.writeFileSync(s.at('edited'), 'mine');
    const { id } = await s.ok('remove_directory', { path: 'd', recursive: true, permanent: true });
    expect(JSON.stringify(snapshot(s.stateDir))).not.toContain('precious');
    expect((await s.refusal('undo_change')).message).toContain('permanently');
    expect((await s.refusal('undo_change')).code).toBe('CONFLICT');
    expect((await s.ok('undo_change')).notes).toContain('passed over');
    expect(fs.readdirSync(s.root)).toEqual(['edited']);
    expect((await s.refusal('undo_change', { id })).code).toBe('UNSUPPORTED');
  });

  test(
    'brings back names and link targets that are not UTF-8',
    needs('names that are not Unicode', 'symbolic links'),
    async () => {
      const s = await serve({ 'd/': '' });
      const raw = (folder, name) => Buffer.concat([Buffer.from(`${s.at(folder)}/`), Buffer.from(name, 'latin1')]);
      fs.writeFileSync(raw('d', 'caf\xe9'), 'text');
      fs.symlinkSync(Buffer.from('caf\xe9', 'latin1'), s.at('d/link'));
      await s.ok('copy_file', { from: 'd', to: 'e' });
      await s.ok('remove_directory', { path: 'd', recursive: true });
      await s.ok('undo_change');
      for (const folder of ['d', 'e'])
        expect([fs.readdirSync(s.at(folder), 'latin1'), s.read(`${folder}/link`)]).toEqual([
          ['caf\xe9', 'link'],
          'text',
        ]);
    },
  );
});
