import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connect, scratch } from '../support/harness.ts';

const empty = (...paths) => Object.fromEntries(paths.map((path) => [path, '']));

test('globs', async () => {
  const files = empty(
    'a.py',
    'b1.py',
    'c++ (old).txt',
    'app/(shop)/[id]/page.tsx',
    'src/.hidden.py',
    'src/mcp/stdio.ts',
    'src/x.js',
  );
  const fj = await connect([scratch(files)]);
  const cases = [
    ['*.py', 'a.py b1.py src/.hidden.py'],
    ['stdio.ts', 'src/mcp/stdio.ts'],
    ['**/*.ts', 'src/mcp/stdio.ts'],
    ['./*.py', 'a.py b1.py'],
    ['src/*', 'src/.hidden.py src/mcp/ src/x.js'],
    ['src/**/*.{js,ts}', 'src/x.js src/mcp/stdio.ts'],
    ['{src/*.js,src/*/*.ts,lib/*.js,x/*.js,*.py}', 'a.py b1.py src/x.js src/mcp/stdio.ts'],
    ['?[0-9].py', 'b1.py'],
    ['[!a.]*.py', 'b1.py'],
    ['*c*/', 'src/ src/mcp/'],
    ['c++ (old).*', 'c++ (old).txt'],
    ['app/(shop)/[id]/*', 'app/(shop)/[id]/page.tsx'],
    [String.raw`\[id\]`, 'app/(shop)/[id]/'],
    ['*.py', 'a.py b1.py', { recursive: false }],
    ['*.py', 'a.py', { max_results: 1 }],
    ['*.py', 'a.py', { exclude: ['src', 'b*'] }],
    ['*s', 'src/x.js', { exclude: ['**/mcp/**'] }],
  ];
  for (const [pattern, expected, args] of cases)
    expect((await fj.ok('search_files', { path: '.', pattern, ...args })).text.replaceAll('\n', ' '), pattern).toBe(
      expected,
    );
  expect((await fj.ok('search_files', { path: '.', pattern: 'A.PY' })).notes).toMatch(/another letter case.*a\.py/);
  const costly = [
    '*a'.repeat(9),
    '*?*?*?*/'.repeat(4),
    `${'{,*}'.repeat(6)}x`,
    '**/a/'.repeat(5),
    '{a,b}'.repeat(9),
    'a'.repeat(2000),
  ];
  for (const pattern of costly)
    expect((await fj.call('search_files', { path: '.', pattern })).error?.code, pattern).toBe('TOO_LARGE');
});

test('names as people type them, in paths and globs, and suggestions on a miss', async () => {
  const [shot, accented] = ['9.52\u202fAM.png', 'résumé.txt'.normalize('NFD')];
  const dir = scratch({ [shot]: 'shot', [accented]: 'cv', 'report.md': '' });
  const fj = await connect([dir]);
  expect(await fj.ok('read_file', { path: '9.52 AM.png' })).toMatchObject({
    text: 'shot',
    notes: expect.stringContaining(shot),
  });
  expect((await fj.ok('search_files', { path: '.', pattern: '*52 AM*' })).text).toBe(shot);
  expect((await fj.ok('search_files', { path: '.', pattern: 'résum?.*' })).text).toBe(accented);
  await fj.ok('write_file', { path: 'résumé.txt', content: 'new' });
  expect(fs.readdirSync(dir)).toHaveLength(3);
  expect(fs.readFileSync(join(dir, accented), 'utf8')).toBe('new');
  expect((await fj.call('read_file', { path: 'reprot.md' })).error).toMatchObject({
    code: 'NOT_FOUND',
    resolution: 'Did you mean "report.md"?',
  });
});

test('list_directory and read_directory', async () => {
  const dir = scratch({ '.gitignore': 'out\n', 'a/b/c': 'x'.repeat(2048), 'a/d': '', 'out/e': '', z: '12345' });
  for (const [index, path] of ['z', '.gitignore', 'a', 'out'].entries())
    fs.utimesSync(join(dir, path), 1e9, 1e9 - 60 * index);
  const fj = await connect([dir]);
  const list = async (args) => (await fj.ok('list_directory', { path: '.', ...args })).text.split('\n');
  expect(await list()).toEqual(['.gitignore', 'a/', 'out/', 'z']);
  expect(await list({ recursive: true })).toEqual([
    '.gitignore',
    'a/  (2 files)',
    'z',
    'a/b/  (1 file)',
    'a/d',
    'a/b/c',
  ]);
  expect(await list({ max_depth: 2, include_ignored: true })).toEqual([
    '.gitignore',
    'a/  (2 files)',
    'out/  (1 file)',
    'z',
    'a/b/  (1 file)',
    'a/d',
    'out/e',
  ]);
  expect(await list({ details: true, sort: 'size' })).toEqual([
    'a/  (2 files, 2 KiB, 2001-09-09T01:44Z)',
    'z  (5 B, 2001-09-09T01:46Z)',
    '.gitignore  (4 B, 2001-09-09T01:45Z)',
    'out/  (1 file, 0 B, 2001-09-09T01:43Z)',
  ]);
  expect((await list({ sort: 'modified' })).map((line) => line.split(' ')[0])).toEqual([
    'z',
    '.gitignore',
    'a/',
    'out/',
  ]);
  expect(JSON.parse((await fj.ok('read_directory', { path: 'a' })).text)).toEqual({
    success: true,
    data: { path: 'a', files: ['d'], directories: ['b'], totalFiles: 1, totalDirectories: 1 },
  });
});
