import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { FileWriter } from '../../dist/index.js';
import { parseSince } from '../../src/changes/undo/since.js';
import { randomFrom } from '../../stress/support.ts';
import { numbered, pagesWithin } from '../reading/support.ts';
import { BIN, environment, populate, run, scratch, snapshot } from '../support/harness.ts';
import { has, needs } from '../support/needs.ts';
import { roundsOf } from '../support/rounds.ts';
import { serve, tmpfs } from './support.ts';

const PATHS = ['a', 'b', 'd', 'd/a', 'd/e', 'd/e/a', 'n', 'n/m', 'n/m/a', 'x', 'd/y'];
const filesOf = (tree) => Object.entries(tree).filter(([, description]) => !description.startsWith('dir'));

/** Every line that is ever written is different, so that each can be traced. */
function workload(s, random) {
  const { pick } = random;
  let lines = 0;
  const fresh = (owner = 'ours') => `${owner} ${++lines}\n`;
  const text = () => Array.from({ length: 5 }, () => fresh()).join('');
  const someLine = () => {
    const [path, description] = pick(filesOf(s.tree())) ?? ['a', ''];
    return [path, pick(description.match(/ours \d+\n/g) ?? ['none'])];
  };
  const edit = () => {
    const [path, line] = someLine();
    return { path, old_text: line, new_text: pick([fresh(), line + fresh(), '']) };
  };
  const step = () =>
    pick([
      () => ({ op: 'write', path: pick(PATHS), content: text() }),
      () => ({ op: 'edit', ...edit() }),
      () => ({ op: pick(['move', 'copy']), path: pick(PATHS), to: pick(PATHS) }),
      () => ({ op: pick(['delete', 'mkdir']), path: pick(PATHS) }),
    ])();
  const call = (ids) =>
    pick([
      ...Array(5).fill(() => ['apply_changes', { changes: [step()] }]),
      ...Array(3).fill(() => ['apply_changes', { changes: [{ op: 'edit', ...edit() }] }]),
      () => ['apply_changes', { changes: [step(), step()] }],
      () => ['append_file', { path: pick(PATHS), content: fresh() }],
      () => ['append_file', { path: someLine()[0], content: fresh() }],
      () => [pick(['move_file', 'copy_file']), { from: pick(PATHS), to: pick(PATHS), overwrite: true }],
      () => ['replace_in_files', { path: '.', find: someLine()[1], replace: fresh() }],
      () => ['undo_change', { id: pick(ids) ?? 'none' }],
      () => ['undo_change', { id: ids.at(-1) ?? 'none' }],
      () => ['undo_change', { since: pick(ids) ?? 'none' }],
    ])();
  const reset = () => {
    for (const name of fs.readdirSync(s.root)) fs.rmSync(s.at(name), { recursive: true });
    populate(s.root, { a: text(), b: text(), 'd/a': text(), 'd/e/a': text() });
    fs.chmodSync(s.at('a'), 0o755);
  };
  const personEdits = () => {
    const [path, line] = someLine();
    if (line === 'none') return undefined;
    const added = fresh('person');
    fs.writeFileSync(s.at(path), s.read(path).replace(line, pick([line + added, line + added, added])));
    return added;
  };
  return { call, reset, personEdits };
}

async function makeChanges(s, work, between = () => {}) {
  const ids = [];
  for (let turn = 0; turn < 16; turn++) {
    const { id, error } = await s.call(...work.call(ids));
    expect(['INTERNAL', 'IO_ERROR'], error?.message).not.toContain(error?.code);
    if (id) ids.push(id);
    between();
  }
  return ids;
}

describe('after any sequence of changes', () => {
  const hasGit = has('git');

  async function diffAndRestore({ seed, rounds, env }) {
    const s = await serve({}, { env });
    const work = workload(s, randomFrom(Number(process.env.SEED ?? seed)));
    for (let round = 0; round < roundsOf(rounds); round++) {
      work.reset();
      const [before, old] = [s.tree(), scratch()];
      fs.cpSync(s.root, old, { recursive: true });
      const [since] = await makeChanges(s, work);
      const after = s.tree();
      const net = await s.whole('list_changes', { since });
      const input = /^diff --git[\s\S]*/m.exec(net)?.[0] ?? '';
      if (hasGit) {
        const applied = spawnSync('git', ['apply', '-p0', '--allow-empty'], { cwd: old, input });
        expect(String(applied.stderr), net).toBe('');
        expect(filesOf(snapshot(old)), net).toEqual(filesOf(after));
      }
      const named = new Set(Array.from(net.matchAll(/^(?:change|create|delete) (\S*[^/\s])$/gm), ([, path]) => path));
      expect([...named].filter((path) => before[path] === after[path] && !net.includes('move '))).toEqual([]);
      expect((await s.ok('undo_change', { since, dry_run: true })).id).toBeUndefined();
      expect(s.tree()).toEqual(after);
      const { id } = await s.ok('undo_change', { since });
      expect(s.tree()).toEqual(before);
      if (id) await s.ok('undo_change', { id });
      expect(s.tree()).toEqual(after);
    }
  }

  test('the net diff leads from the old tree to the new, and since restores it', () =>
    diffAndRestore({ seed: 1, rounds: 30 }));

  test('the same holds with the store on another disk', needs('mounts'), () =>
    diffAndRestore({ seed: 3, rounds: 20, env: { FILEJACK_STATE_DIR: tmpfs('64m') } }),
  );

  test("with a person's edits mixed in, none is lost, and a conflict changes nothing", async () => {
    const s = await serve();
    const random = randomFrom(Number(process.env.SEED ?? 2));
    const work = workload(s, random);
    const everything = () => Object.values(s.tree()).join('');
    let merged = 0;
    const rounds = roundsOf(50);
    for (let round = 0; round < rounds; round++) {
      work.reset();
      const edits = [];
      const [since] = await makeChanges(s, work, () => random.below(8) === 0 && edits.push(work.personEdits()));
      const [after, present] = [s.tree(), edits.filter((line) => line && everything().includes(line))];
      await s.whole('list_changes', { since });
      const { error } = await s.call('undo_change', { since });
      if (error) expect([error.code, s.tree()]).toEqual(['CONFLICT', after]);
      for (const line of present) expect(everything()).toContain(line);
      merged += Number(!error && present.length > 0);
    }
    expect(merged).toBeGreaterThan(rounds / 8);
  });
});

describe('undo around a later edit', () => {
  const TEXT = 'one\ntwo\nthree\nfour';
  test.each([
    ['on another line', TEXT, (text) => `zero\n${text}`],
    ['on the next line', TEXT, (text) => text.replace('three', 'THREE')],
    ['after a last line with no ending', 'one\r\ntwo', (text) => `${text}\r\nmore\r\n`],
  ])('keeps one %s', async (_, text, edit) => {
    for (const encoding of ['utf8', 'utf16le']) {
      const bytes = (content) => Buffer.from(`\ufeff${content}`, encoding);
      const s = await serve({ f: bytes(text) });
      await s.edit('f', 'two', '2');
      fs.writeFileSync(s.at('f'), bytes(edit(text.replace('two', '2'))));
      expect((await s.ok('undo_change')).notes).toContain('kept the later edits');
      expect(s.bytes('f')).toEqual(bytes(edit(text)));
    }
  });

  test('takes an append out from between later lines, and follows a move', async () => {
    const s = await serve({ log: 'a\n' });
    await s.ok('append_file', { path: 'log', content: 'ours\n' });
    await s.ok('move_file', { from: 'log', to: 'old/log' });
    fs.writeFileSync(s.at('old/log'), 'title\na\nours\nb\n');
    await s.ok('undo_change', { since: 'start' });
    expect([fs.readdirSync(s.root), s.read('log')]).toEqual([['log'], 'title\na\nb\n']);
  });

  test('names the file and its lines as they are on disk when edits overlap', async () => {
    const s = await serve({ f: TEXT, g: 'x' });
    await s.edit('f', 'three', '3');
    fs.writeFileSync(s.at('f'), TEXT.replace('three', 'drei'));
    await s.edit('f', 'one', 'a\nb\nc');
    await s.edit('g', 'x', 'y');
    const before = s.tree();
    expect(await s.refusal('undo_change', { since: 'start' })).toMatchObject({
      code: 'CONFLICT',
      message: expect.stringMatching(/"f" .* line 5,/),
    });
    expect(s.tree()).toEqual(before);
    expect((await s.ok('list_changes', { since: 'start' })).notes).toContain('"f" has since been changed');
  });
});

describe('since', () => {
  test('gives a summary and one diff of the net change, in pages, also where nothing may be written', async () => {
    const s = await serve({
      f: numbered(300, (n) => `line ${n}`),
      ...Object.fromEntries(
        numbered(30, String)
          .split('\n', 30)
          .map((n) => [`lib/${n}`, n]),
      ),
    });
    await s.ok('write_file', { path: 'tmp/scratch', content: 'x' });
    await s.ok('replace_in_files', { path: 'f', find: '0\n', replace: '0!\n' });
    await s.ok('remove_directory', { path: 'tmp', recursive: true });
    await s.ok('move_file', { from: 'lib', to: 'src' });
    const { text } = await s.ok('list_changes', { since: 'start' });
    expect(text).toMatch(/^change f\nmove lib\/ to src\/ \(30 files\)\n\ndiff --git f f\n--- f\n\+\+\+ f\n@@ -7,7/);
    expect(text).not.toContain('tmp');
    const reader = await s.another(['--read-only', '--max-reply-bytes', '600']);
    expect((await pagesWithin(reader, 600, 'list_changes', { since: '1h' })).map((page) => page.text).join('')).toBe(
      text,
    );
    expect((await s.ok('undo_change', { since: '5m' })).text).not.toContain('tmp');
  });

  test("counts only changes inside the roots, and start only this connection's", async () => {
    const s = await serve({ a: '1\n', b: '1\n' });
    const [other, elsewhere] = [
      await s.another(),
      await serve({ c: '1' }, { env: { FILEJACK_STATE_DIR: s.stateDir } }),
    ];
    await s.edit('a', '1', '2');
    await other.edit('b', '1', '2');
    await elsewhere.edit('c', '1', '2');
    await s.ok('undo_change', { since: 'start' });
    expect([s.read('a'), s.read('b')]).toEqual(['1\n', '2\n']);
    await s.ok('undo_change', { since: 'yesterday' });
    expect([s.read('a'), s.read('b'), elsewhere.read('c')]).toEqual(['1\n', '1\n', '2']);
    expect((await s.ok('list_changes', { since: '2999-01-01' })).text).toBe('No changes.');
  });

  test('passes over what was deleted for good, and keeps what a person put into a new folder', async () => {
    const s = await serve({ a: 'one', b: 'one' });
    await s.edit('a', 'one', 'two');
    await s.edit('b', 'one', 'two');
    await s.ok('move_file', { from: 'b', to: 'c' });
    await s.ok('delete_file', { path: 'c', permanent: true });
    await s.ok('create_directory', { path: 'd' });
    fs.writeFileSync(s.at('d/mine'), '');
    expect((await s.ok('undo_change', { since: 'start' })).notes).toContain('"c" was deleted permanently');
    expect([Object.keys(s.tree()), s.read('a')]).toEqual([['a', 'd', 'd/mine'], 'one']);
  });

  test('is an id, a duration or a time, and nothing else', () => {
    const now = new Date(2025, 2, 10, 12);
    const hoursAgo = (text) => (now - parseSince(text, now).timeMs) / 3_600_000;
    expect(
      ['2h', '90 min', '1h30m', '2 days ago', '9:30', 'today', '2025-03-10 11:00', now.toISOString()].map(hoursAgo),
    ).toEqual([2, 1.5, 1.5, 48, 2.5, 12, 1, 0]);
    for (const text of ['', '2', '2 months', '5ms', '25:00', '2025-02-30', '01/02/2025', '-2h'])
      expect(() => parseSince(text), text).toThrow('no change id');
  });

  test('works in the library', async () => {
    const root = scratch({ f: 'one\n' });
    const writer = new FileWriter({ allowed_paths: [root], state_dir: scratch() });
    await writer.writeFile('f', 'two\n');
    await writer.writeFile('f', 'three\n');
    expect(await writer.changesSince('start')).toMatchObject({
      summary: ['change f'],
      diff: expect.stringContaining('-one\n+three\n'),
    });
    expect((await writer.undoChange(undefined, { since: 'start', dry_run: true })).diff).toContain('-three\n+one\n');
    await writer.undoChange(undefined, { since: 'start' });
    expect(fs.readFileSync(join(root, 'f'), 'utf8')).toBe('one\n');
  });
});

describe('in a terminal', () => {
  test('diff and undo keep to the project that the person stands in, and history is in local time', async () => {
    const s = await serve({ f: 'one\n' });
    const env = { FILEJACK_STATE_DIR: s.stateDir, TZ: 'Asia/Kolkata' };
    const other = await serve({ g: 'one\n' }, { env });
    const { id } = await s.edit('f', 'one', 'two');
    await other.edit('g', 'one', 'two');
    const [, time] = (await s.ok('list_changes')).text.split('  ');
    expect(run(['history'], { env }).stdout).toContain(
      `${id}  ${new Date(time).toLocaleString('sv', { timeZone: env.TZ })}`,
    );
    expect(run(['diff', '--since', '2h'], { env, cwd: s.root }).stdout).toBe(
      'change f\n\ndiff --git f f\n--- f\n+++ f\n@@ -1,1 +1,1 @@\n-one\n+two\n',
    );
    expect(run(['undo', '--since', '2h'], { env })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('several projects'),
    });
    expect(run(['undo', '--since', '2h'], { env, cwd: s.root }).stdout).toContain('would:\nchange f\n');
    expect([s.read('f'), other.read('g')]).toEqual(['one\n', 'two\n']);
  });

  test('undo asks first', needs("util-linux's script"), async () => {
    const s = await serve({ f: 'one\n' });
    await s.edit('f', 'one', 'two');
    for (const [input, text] of [
      ['n\n', 'two\n'],
      ['y\n', 'one\n'],
    ]) {
      const options = { input, env: environment({ FILEJACK_STATE_DIR: s.stateDir }), encoding: 'utf8' };
      const { stdout } = spawnSync(
        'script',
        ['-qc', `"${process.execPath}" "${BIN}" undo --since 2h`, '/dev/null'],
        options,
      );
      expect([/change f[\s\S]*Undo this\?/.test(stdout), s.read('f')]).toEqual([true, text]);
    }
  });
});
