// A patch, a regex or a glob is carried out wholly and as written, or refused.
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { FileJackError, FileReader, FileWriter } from '../../dist/index.js';
import { pagesWithin } from '../reading/support.ts';
import { scratch } from '../support/harness.ts';
import { needs } from '../support/needs.ts';
import { serve } from './support.ts';

const PY = 'def f():\n    return 1\n\ndef g():\n    return 2\n';
const HUNK = '@@ -2 +2 @@\n-    return 1\n+    return 9\n';
const envelope = (body) => `*** Begin Patch\n${body}*** End Patch\n`;
const update = (hunks) => envelope(`*** Update File: a.py\n${hunks}`);

describe('edit_file with a patch', () => {
  test('refuses what it would have to drop or reread', async () => {
    const s = await serve({ 'a.py': PY, 'b.py': PY });
    const before = s.tree();
    for (const [patch, message] of [
      [envelope(`*** Add File: n.py\n+x\n*** Delete File: b.py\n*** Update File: a.py\n${HUNK}`), 'more than one file'],
      [update(`*** Move to: c.py\n${HUNK}`), 'renames'],
      [`diff --git a/a.py b/c.py\nrename from a.py\nrename to c.py\n--- a/a.py\n+++ b/c.py\n${HUNK}`, 'renames'],
      [
        `--- a/a.py\n+++ b/a.py\n${HUNK}diff --git a/b.py b/b.py\nold mode 100644\nnew mode 100755\n`,
        'more than one file',
      ],
      [`--- a/a.py\n+++ b/a.py\n${HUNK}Binary files a/x.png and b/x.png differ\n`, 'binary'],
      ['--- /dev/null\n+++ b/a.py\n@@ -0,0 +1 @@\n+x\n', 'already exists'],
      ['--- a/a.py\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-def f():\n-    return 1\n', 'lines that it does not list'],
      [`--- a/b.py\n+++ b/b.py\n${HUNK}`, 'is for "b.py"'],
      [`-def g():\n+def h():\n${HUNK}`, 'belongs to no hunk'],
      [`${HUNK}\`\`\`\n+more\n`, 'belongs to no hunk'],
      [update('@@ def g():\n-    return 1\n+    return 9\n'), 'not under "def g():"'],
      [update('@@ def f():\n-    return 2\n+    return 9\n'), 'not under "def f():"'],
      ['@@ -7 +7 @@ def g():\n-    return 1\n+    return 9\n', 'not under'],
      [update('@@ def nope():\n-    return 1\n+    return 9\n'), 'def nope():'],
      [update('@@\n-    return 1\n+    return 9\n*** End of File\n'), 'not found'],
    ])
      expect((await s.refusal('edit_file', { path: 'a.py', patch }))?.message, patch).toContain(message);
    expect(s.tree()).toEqual(before);
  });

  test.each([
    [
      'an anchor that tells twins apart',
      'def f():\n  x\ndef g():\n  x\n',
      update('@@ def f():\n-  x\n+  y\n'),
      'def f():\n  y\ndef g():\n  x\n',
    ],
    [
      'nested anchors',
      'class A:\n def m():\n  x\nclass B:\n def m():\n  x\n',
      update('@@ class B:\n@@  def m():\n-  x\n+  y\n'),
      'class A:\n def m():\n  x\nclass B:\n def m():\n  y\n',
    ],
    ['a first hunk with no @@', 'a\nb\n', update('-a\n+A\n@@\n-b\n+B\n'), 'A\nB\n'],
    ['the end of the file', 'x\ny\nx\n', update('@@\n-x\n+z\n*** End of File\n'), 'x\ny\nz\n'],
    ['only line endings', 'a\r\nb\r\n', '@@ -1,2 +1,2 @@\n-a\r\n+a\n b\r\n', 'a\nb\r\n'],
    ['a byte order mark', '\ufeffa\n', '@@ -1 +1 @@\n-\ufeffa\n+b\n', 'b\n'],
    [
      'a mail from git',
      'a\n',
      `From ${'0'.repeat(40)} Mon\nSubject: x\n\n- why\n---\ndiff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-a\n+b\n-- \n2.39.5\n`,
      'b\n',
    ],
  ])('follows %s', async (_, before, patch, after) => {
    const s = await serve({ 'a.py': before });
    await s.ok('edit_file', { path: 'a.py', patch });
    expect(s.read('a.py')).toBe(after);
  });

  test.each([false, true])(
    'deletes, creates and sets a mode (without koffi: %s)',
    needs('modes and owners'),
    async (withoutKoffi) => {
      const s = await serve({ 'a.py': PY, gone: 'x\n' }, { withoutKoffi });
      fs.chmodSync(s.at('a.py'), 0o640);
      const before = s.tree();
      await s.ok('edit_file', { path: 'gone', patch: '--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n' });
      await s.ok('edit_file', { path: 'made', patch: '--- /dev/null\n+++ b/made\n@@ -0,0 +1 @@\n+x\n' });
      await s.ok('edit_file', {
        path: 'a.py',
        patch: `diff --git a/a.py b/a.py\nold mode 100644\nnew mode 100755\n${HUNK}`,
      });
      expect(s.tree()).toEqual({ 'a.py': `file 750 ${PY.replace('1', '9')}`, made: expect.stringMatching(/ x\n$/) });
      for (let step = 0; step < 3; step++) await s.ok('undo_change');
      expect(s.tree()).toEqual(before);
    },
  );
});

describe('replace_in_files', () => {
  test.each([
    [String.raw`\\ref[^%]*`, 'X', '\\ref one\nkeep me\n', 'X\nkeep me\n'],
    [String.raw`\\new[^%]*`, 'X', '\\new one\nkeep me\n', 'X\nkeep me\n'],
    [String.raw`\(?s[^%]*`, 'X', 's one\nkeep me\n', 'X\nkeep me\n'],
    [String.raw`a[^\n]*,[^,]*`, 'X', 'a,b\nc\n', 'X\nc\n'],
    [String.raw`<a>[\s\S]*?</a>`, 'X', '<a>\r\n1\r\n</a>\r\n', 'X\r\n'],
    [String.raw`\A`, '#', 'a\nb\n', '#a\nb\n'],
    [String.raw`a\x0ab`, 'X', 'a\nb\n', 'X\n'],
    [', ', String.raw`\n\t\\`, 'a, b\r\n', 'a\r\n\t\\b\r\n'],
  ])('takes the regex %s as written', async (find, replace, before, after) => {
    const s = await serve({ f: before });
    await s.ok('replace_in_files', { path: '.', find, replace, regex: true });
    expect(s.read('f')).toBe(after);
  });

  test('refuses a regex or a replacement that it would have to reread', async () => {
    const s = await serve({ f: 'ab\n' });
    for (const args of [
      { find: 'a)(b', whole_word: true },
      { replace: '\\ref' },
      { find: '(a)', replace: '\\1' },
      { exclude: ['!f'] },
    ])
      expect(
        (
          await s.refusal('replace_in_files', {
            path: 'f',
            find: 'a',
            replace: 'x',
            regex: true,
            ...args,
            ...(args.exclude && { path: '.' }),
          })
        )?.code,
      ).toBe('INVALID_PARAMS');
    await s.ok('replace_in_files', { path: 'f', find: 'a', replace: 'x', exclude: ['f'] });
    expect(s.read('f')).toBe('ab\n');
  });

  test('leaves the history of any version control alone, and says what ignore rules left out', async () => {
    const kept = ['.hg/store/fncache', '.svn/a', '.jj/a', '.git/a'];
    const files = Object.fromEntries([...kept, 'a', 'dist/a', 'tracked.gen'].map((path) => [path, 'old']));
    const s = await serve({ ...files, '.gitignore': 'dist/\n*.gen\n', 'other.gen': '' });
    const args = { path: '.', find: 'old', replace: 'new' };
    const { notes } = await s.ok('replace_in_files', { ...args, exclude: ['tset/'] });
    expect(notes).toMatch(
      /^1 replacement in 1 file\nignore rules left out 3 entries: dist\/, .*\n1 ignored file with a match.*: tracked\.gen\n.*"tset\/"/,
    );
    await s.ok('replace_in_files', { ...args, include_ignored: true });
    expect(Object.keys(files).filter((path) => s.read(path) === 'old')).toEqual(kept);
  });

  test('pages a dry run to its end, however long the names', async () => {
    const names = [1, 2, 3].map((n) => `${n}${'x'.repeat(100)}`);
    const s = await serve(Object.fromEntries(names.map((name) => [name, 'old\n'])), {
      args: ['--max-reply-bytes', '512'],
    });
    const pages = await pagesWithin(s, 512, 'replace_in_files', {
      path: '.',
      find: 'old',
      replace: 'new',
      dry_run: true,
    });
    expect(
      pages
        .map(({ text }) => text)
        .join('')
        .match(/^\+new$/gm),
    ).toHaveLength(3);
  });

  test('reaches a file whose name is not UTF-8', needs('names that are not Unicode'), async () => {
    const s = await serve();
    const path = Buffer.concat([Buffer.from(s.at('caf')), Buffer.of(0xe9)]);
    fs.writeFileSync(path, 'old');
    await s.ok('replace_in_files', { path: '.', find: 'old', replace: 'new' });
    expect(fs.readFileSync(path, 'utf8')).toBe('new');
    await s.ok('undo_change');
    expect(fs.readFileSync(path, 'utf8')).toBe('old');
  });
});

test('globs mean what people mean, and a name that exists means itself', async () => {
  const names = [
    'app/[...slug]/page.tsx',
    'app/s/page.tsx',
    'app/[user-id]/a.ts',
    'app/u/a.ts',
    'x/[id].ts',
    'x/i.ts',
    'x/m.go',
    '!odd',
  ];
  const numbered = Array.from({ length: 12 }, (_, n) => `n/f${n}.txt`);
  const s = await serve(Object.fromEntries([...names, ...numbered, 'n/g07.txt'].map((name) => [name, 'old'])));
  const found = async (path, args) =>
    (await s.ok('grep_file', { path, pattern: 'old', mode: 'files', ...args })).text.split('\n').sort();
  for (const [path, args, expected] of [
    ['.', { glob: 'app/[user-id]/*' }, ['app/[user-id]/a.ts']],
    ['.', { glob: '**/[...slug]/*.[jt]sx' }, ['app/[...slug]/page.tsx']],
    ['.', { glob: '[id].ts' }, ['x/[id].ts']],
    ['x', { glob: '[im].*' }, ['x/i.ts', 'x/m.go']],
    ['app', { exclude: ['app/[...slug]/page.tsx', '[user-id]/**'] }, ['app/s/page.tsx', 'app/u/a.ts']],
    ['.', { glob: 'f{1..10}.txt' }, numbered.slice(1, 11).sort()],
    ['.', { glob: '{e..g}{05..09}.txt' }, ['n/g07.txt']],
    ['x', { glob: '!*.go' }, ['x/[id].ts', 'x/i.ts']],
    ['app', { glob: '!{s,u}/**' }, ['app/[...slug]/page.tsx', 'app/[user-id]/a.ts']],
    ['.', { glob: '!odd' }, ['!odd']],
  ])
    expect(await found(path, args), JSON.stringify(args)).toEqual(expected);
  expect((await s.refusal('search_files', { path: '.', pattern: '*.@(ts|go)' })).message).toContain('extended glob');
});

test.each([
  ['a.txt', Buffer.concat([Buffer.from('# café\nx = "'), Buffer.of(0x92), Buffer.from('"\n')])],
  ['a.py', Buffer.from('# it\x92s\n', 'latin1')],
])('a stray byte in %s does not decide the encoding of what replaces it', async (path, content) => {
  const s = await serve({ [path]: content });
  await s.ok('write_file', { path, content: '# café\n' });
  expect(s.read(path)).toBe('# café\n');
});

test('the library answers a wrong argument with its own error', async () => {
  const access = { allowed_paths: [scratch({ a: '1', b: '2' })], state_dir: scratch() };
  const [reader, writer] = [new FileReader(access), new FileWriter(access)];
  for (const call of [
    () => reader.diffFiles('a', 'b', { context_lines: -1 }),
    ...['readFile', 'readFiles', 'readDirectory', 'getMetadata', 'fileExists'].map((name) => () => reader[name](5)),
    () => reader.readFile('a', { signal: 5 }),
    () => reader.grepFile('a', 'x', 'lines'),
    ...['editFile', 'replaceInFiles', 'showChange'].map((name) => () => writer[name]('a')),
    () => writer.undoChange(5),
    async () => new FileReader(),
  ])
    await expect(call(), String(call)).rejects.toBeInstanceOf(FileJackError);
});
