import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { run, scratch, snapshot } from '../support/harness.ts';
import { needs } from '../support/needs.ts';
import { serve } from './support.ts';

describe('the store', () => {
  test('is private', needs('modes and owners'), async () => {
    const s = await serve({}, { env: { FILEJACK_STATE_DIR: join(scratch(), 'new') } });
    const { id } = await s.ok('write_file', { path: 'f', content: 'x' });
    const paths = [s.stateDir, s.stored(''), s.stored('active'), s.stored('changes'), s.stored('changes', id)];
    expect(paths.map((path) => fs.statSync(path).mode & 0o777)).toEqual([0o700, 0o700, 0o700, 0o700, 0o600]);
  });

  test('keeps no copy of a log that is appended to', async () => {
    const s = await serve({ log: 'entry\n'.repeat(1_000_000) });
    const { id } = await s.ok('append_file', { path: 'log', content: 'last\n' });
    const undone = await s.ok('undo_change');
    expect(s.bytes('log').length).toBe(6_000_000);
    for (const name of [id, undone.id]) expect(fs.statSync(s.stored('changes', name)).size).toBeLessThan(4096);
  });

  test('reports a damaged record, restores nothing from it, and keeps the others', async () => {
    const s = await serve({ a: 'old-a', b: 'old-b', c: 'old-c', d: 'old-d' });
    const ids = [];
    for (const path of 'abcd') ids.push((await s.ok('write_file', { path, content: 'new' })).id);
    const damage = (id, change) =>
      fs.writeFileSync(s.stored('changes', id), change(fs.readFileSync(s.stored('changes', id), 'utf8')));
    damage(ids[0], () => 'rubbish');
    damage(ids[1], (text) => text.replace('old-b', 'odd-b'));
    damage(ids[2], (text) => text.slice(0, -60));
    expect((await s.ok('list_changes')).notes).toContain(ids[0]);
    for (const id of ids.slice(0, 3)) expect((await s.refusal('undo_change', { id })).message).toContain('damaged');
    await s.ok('undo_change', { id: ids[3] });
    expect(fs.readdirSync(s.root).map(s.read)).toEqual(['new', 'new', 'new', 'old-d']);
  });

  test('of a newer format is left untouched', async () => {
    const stateDir = scratch({ 'v3/something': 'new', 'v1/active/0000000000001.nobody': '' });
    const before = snapshot(stateDir);
    const s = await serve({ f: 'old' }, { env: { FILEJACK_STATE_DIR: stateDir } });
    expect((await s.refusal('write_file', { path: 'f', content: 'new' })).message).toContain('newer');
    expect((await s.ok('read_file', { path: 'f' })).text).toBe('old');
    expect(snapshot(stateDir)).toEqual(before);
  });
});

describe('in a terminal', () => {
  test('history, show and undo', async () => {
    const s = await serve({ f: 'one\n' });
    const cli = (...args) => run(args, { env: { FILEJACK_STATE_DIR: s.stateDir } });
    expect(cli('history').stdout).toBe('No changes.\n');
    const first = await s.edit('f', 'one', 'two');
    const second = await s.edit('f', 'two', '\x1b[2Jthree');
    expect(cli('history').stdout.match(/^\w+|^==.*/gm)).toEqual(['== test, 2 changes', second.id, first.id]);
    const shown = cli('show', second.id).stdout;
    expect(shown).toMatch(/^-two\n\+.*three$/m);
    expect(shown).not.toContain('\x1b');
    expect(cli('undo', first.id)).toMatchObject({ status: 1, stderr: expect.stringContaining('has changed since') });
    cli('undo');
    expect(s.read('f')).toBe('two\n');
    const redo = /filejack undo (\w+)/.exec(cli('undo').stdout)[1];
    expect(s.read('f')).toBe('one\n');
    expect(cli('undo').stderr).toContain('No change is left');
    cli('undo', redo);
    expect(s.read('f')).toBe('two\n');
  });
});

test('the audit log has a line for each call and refusal, and no content', async () => {
  const log = join(scratch(), 'audit.jsonl');
  const s = await serve({ f: 'SECRET words here\n' }, { args: ['--audit-log', log] });
  await s.ok('read_file', { path: 'f' });
  await s.edit('f', 'SECRET words hare', 'SECRET');
  const { id } = await s.ok('apply_changes', {
    changes: JSON.stringify([{ op: 'write', path: 'g', content: 'SECRET' }]),
  });
  await s.call('write_file', { path: '.env', content: 'SECRET' });
  const text = fs.readFileSync(log, 'utf8');
  expect(text).not.toContain('SECRET');
  expect(
    text
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { tool: 'read_file', paths: ['f'], outcome: 'OK', pid: s.pid },
    { tool: 'edit_file', paths: ['f'], outcome: 'INVALID_PARAMS' },
    { tool: 'apply_changes', paths: ['g'], outcome: 'OK', change_id: id },
    { tool: 'write_file', paths: ['.env'], outcome: 'PERMISSION_DENIED', reason: expect.stringContaining('.env') },
  ]);
});
