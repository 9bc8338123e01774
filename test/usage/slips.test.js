// What people and models get slightly wrong must not end in a silent wrong result.
import fs from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { describe, expect, test } from 'vitest';
import { connect, scratch, snapshot, start } from '../support/harness.ts';
import { needs } from '../support/needs.ts';

const KEY = '-----BEGIN OPENSSH PRIVATE KEY-----\nc2VjcmV0\n';

async function serve(files, flags = []) {
  const root = scratch(files);
  return {
    root,
    read: (name, encoding = 'utf8') => fs.readFileSync(join(root, name), encoding),
    ...(await connect([root, ...flags])),
  };
}

describe('move and copy', () => {
  test('a target with a slash at the end is a folder to go into', async () => {
    const s = await serve({ a: '1', b: '2', c: '3', 'd/x': '4' });
    expect((await s.ok('move_file', { from: 'a', to: 'new/' })).text).toBe('Successfully moved a to new/a');
    await s.ok('apply_changes', { changes: ['b', 'c'].map((path) => ({ op: 'move', path, to: 'sorted/' })) });
    await s.ok('copy_file', { from: 'd', to: 'new/' });
    await s.ok('move_file', { from: 'd', to: 'renamed/' });
    expect(['new/a', 'sorted/b', 'sorted/c', 'new/d/x', 'renamed/x'].map((name) => s.read(name))).toEqual([
      '1',
      '2',
      '3',
      '4',
      '4',
    ]);
    expect((await s.call('write_file', { path: 'folder/', content: '' })).error.code).toBe('INVALID_PARAMS');
  });

  test('a link is not moved over its own target', needs('symbolic links'), async () => {
    const s = await serve({ a: 'text' });
    fs.symlinkSync('a', join(s.root, 'link'));
    expect((await s.call('move_file', { from: 'link', to: 'a', overwrite: true })).error.message).toContain('destroy');
    expect(s.read('a')).toBe('text');
  });
});

describe('replace_in_files', () => {
  test('gets empty matches and line endings right', async () => {
    const cases = [
      ['é\n', { find: 'x*', replace: '-', regex: true }, '-é-\n'],
      ['a\nb', { find: '$', replace: ';', regex: true }, 'a;\nb;'],
      ['a\r\nb', { find: '$', replace: ';', regex: true }, 'a;\r\nb;'],
      ['# h\r\nold\r\nz\r\n', { find: '# h\\n[^\\n]*', replace: '# h\nnew', regex: true }, '# h\r\nnew\r\nz\r\n'],
      ['a\r\nb\r\n', { find: '\r\n', replace: '\n' }, 'a\nb\n'],
      ['a\r\nb\r\n', { find: '\\r\\n', replace: '\n', regex: true }, 'a\nb\n'],
      ['a\r\nb\r\n', { find: '\r', replace: '' }, 'a\nb\n'],
    ];
    const twoMarks = (text) => Buffer.from(`\ufeff\ufeff${text}`, 'utf16le');
    const s = await serve({
      ...Object.fromEntries(cases.map(([text], index) => [`d${index}/f`, text])),
      wide: twoMarks('ab'),
    });
    for (const [index, [, args, expected]] of cases.entries()) {
      await s.ok('replace_in_files', { path: `d${index}`, ...args });
      expect(s.read(`d${index}/f`), JSON.stringify(args)).toBe(expected);
    }
    await s.ok('replace_in_files', { path: 'wide', find: 'b', replace: 'X' });
    expect(s.read('wide', null)).toEqual(twoMarks('aX'));
  });

  test('takes excludes as replies spell them, and refuses a group written as in sed', async () => {
    const s = await serve({ 'app/lib/a.js': 'old', 'app/b.js': 'old' });
    const { error } = await s.call('replace_in_files', { path: 'app', find: '(o)ld', replace: '\\1', regex: true });
    expect(error.resolution).toContain('$1');
    await s.ok('replace_in_files', { path: 'app', find: 'old', replace: 'new', exclude: ['app/lib/a.js'] });
    expect([s.read('app/lib/a.js'), s.read('app/b.js')]).toEqual(['old', 'new']);
  });
});

test('an empty search says what probably went wrong', async () => {
  const s = await serve({ 'app/a.c': 'f(x)\n', 'app/b.h': 'f(x)\n', 'app/old.bin': Buffer.alloc(9) });
  const grep = (args) => s.ok('grep_file', { path: 'app', pattern: 'f', mode: 'files', ...args });
  expect((await grep({ glob: '*.c,*.h' })).text).toBe('app/a.c\napp/b.h');
  expect((await grep({ glob: 'app/*.c' })).text).toBe('app/a.c');
  expect((await grep({ glob: '.c' })).notes).toContain('nothing matches the glob ".c"');
  expect((await grep({ pattern: 'f(x)' })).notes).toMatch(/binary\): app\/old.bin\n.*regular expression; literal/);
  expect((await s.call('read_file', { path: 'app/*.c' })).error.resolution).toContain('cannot be a glob');
});

test('a patch that names another file says so', async () => {
  const s = await serve({ 'a.js': 'x\n' });
  const { notes } = await s.ok('edit_file', { path: 'a.js', patch: '--- a/b.js\n+++ b/b.js\n@@ -1 +1 @@\n-x\n+y\n' });
  expect(notes).toContain('the patch names "b.js"');
});

test('undoing an append keeps an edit further up', async () => {
  const s = await serve({ a: 'one\n' });
  await s.ok('append_file', { path: 'a', content: 'two\n' });
  fs.writeFileSync(join(s.root, 'a'), 'ONE\ntwo\n');
  await s.ok('undo_change');
  expect(fs.readFileSync(join(s.root, 'a'), 'utf8')).toBe('ONE\n');
});

test('a private key is a secret under any name, unless the operator lifts that', async () => {
  const s = await serve({ deploy: KEY, lifted: KEY }, ['--unprotected-paths', '**/lifted']);
  const before = snapshot(s.root);
  const refused = [
    await s.call('read_file', { path: 'deploy', encoding: 'base64' }),
    await s.call('edit_file', { path: 'deploy', edits: [{ old_text: 'c2Vj', new_text: '' }], dry_run: true }),
  ];
  expect(refused.map(({ error }) => error.code)).toEqual(['PERMISSION_DENIED', 'PERMISSION_DENIED']);
  expect((await s.ok('grep_file', { path: '.', pattern: 'c2Vj' })).text).toBe('lifted\n2:c2VjcmV0');
  expect(
    (await s.ok('apply_changes', { changes: [{ op: 'delete', path: 'deploy' }], dry_run: true })).text,
  ).not.toContain('c2Vj');
  expect(snapshot(s.root)).toEqual(before);
});

test("a filejack.json that was found narrows the client's roots, and never adds to them", async () => {
  const cwd = scratch({
    'filejack.json': '{"access_policy": {"allowed_paths": ["a", "b"]}}',
    'a/in/': '',
    'b/': '',
    'c/': '',
  });
  const rootsWith = async (offered, flags = []) => {
    const { ok } = await connect(flags, {
      cwd,
      roots: offered && (() => offered.map((name) => ({ uri: join(cwd, name) }))),
    });
    return JSON.parse((await ok('roots_list')).text).roots.map(({ path }) => path);
  };
  const both = ['a', 'b'].map((name) => join(cwd, name));
  expect(await rootsWith(['a/in', 'c'])).toEqual([join(cwd, 'a/in')]);
  expect(await rootsWith(['.'])).toEqual(both);
  expect(await rootsWith([])).toEqual([]);
  expect(await rootsWith(undefined)).toEqual(both);
  expect(await rootsWith(undefined, ['--require-roots'])).toEqual([]);
});

test('a call that arrives right behind the withdrawal of a root does not overtake it', async () => {
  const root = scratch({ a: 'text' });
  const child = start([]);
  const send = (...messages) =>
    child.stdin.write(messages.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join(''));
  const read = (id) => ({
    id,
    method: 'tools/call',
    params: { name: 'read_file', arguments: { path: join(root, 'a') } },
  });
  const offers = [[{ uri: root }], []];
  const failed = [];
  send({
    id: 'start',
    method: 'initialize',
    params: { protocolVersion: '2025-11-25', capabilities: { roots: { listChanged: true } } },
  });
  for await (const line of createInterface({ input: child.stdout })) {
    const { id, method, result } = JSON.parse(line);
    if (method === 'roots/list') send({ id, result: { roots: offers.shift() } });
    else if (id === 'start') send(read('before'));
    else if (failed.push(result.isError === true) === 2) break;
    else send({ method: 'notifications/roots/list_changed' }, read('after'));
  }
  expect(failed).toEqual([false, true]);
});
