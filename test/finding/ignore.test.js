import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isPosix } from '../reading/support.js';
import { connect, populate, scratch } from '../support/harness.js';

const hasGit = spawnSync('git', ['--version']).status === 0;

const folder = fc.constantFrom('a', 'b', 'ab', 'a b', '[a]');
const file = fc.constantFrom('x', 'x.o', 'ax.c', 'y.c', '#x', '!x', 'x ', 'x+(y)');
const glob = fc.constantFrom(
  ...[
    '*',
    '**',
    '?',
    '*.c',
    'x*',
    'a*',
    '*x*',
    'a*.*c',
    '?.[co]',
    '[!a]*',
    '[a-b]',
    '[ax]*[co]',
    '[[:alpha:]]',
    '[b-a]',
    '[',
    '**.c',
  ],
  ...['\\#x', '\\!x', 'x\\ ', '\\[a\\]', '\\x'],
);
const rule = fc
  .tuple(
    fc.constantFrom('', '', '', '!', '!', '/', '!/', '**/'),
    fc.array(fc.oneof(folder, glob), { maxLength: 1 }),
    fc.oneof(folder, file, glob, glob),
    fc.constantFrom('', '', '', '/', '/**', ' ', '\r'),
  )
  .map(([start, parents, last, end]) => start + [...parents, last].join('/') + end);
const pathTo = (leaf, maxLength) =>
  fc.tuple(fc.array(folder, { maxLength }), leaf).map(([parents, last]) => [...parents, last].join('/'));
const tree = fc.record({
  files: fc.array(pathTo(file, 3), { minLength: 25, maxLength: 25 }),
  rules: fc.array(fc.tuple(pathTo(fc.constant('.gitignore'), 1), fc.array(rule, { minLength: 1, maxLength: 5 })), {
    minLength: 3,
    maxLength: 5,
  }),
});

test.runIf(hasGit && isPosix)('nested .gitignore files hide what they hide from git', async () => {
  const [root, home] = [scratch(), scratch()];
  const env = { PATH: process.env.PATH, HOME: home, GIT_DIR: join(home, 'git'), GIT_CONFIG_NOSYSTEM: '1' };
  execFileSync('git', ['init', '--quiet'], { env });
  const fj = await connect([root]);
  let run = 0;
  const property = fc.asyncProperty(tree, async ({ files, rules }) => {
    const path = String(run++);
    const cwd = populate(
      join(root, path),
      Object.fromEntries([
        ...files.map((name) => [name, '']),
        ...rules.map(([name, lines]) => [name, `${lines.join('\n')}\n`]),
      ]),
    );
    const listed = execFileSync('git', ['--work-tree=.', 'ls-files', '-z', '--others', '--exclude-standard'], {
      cwd,
      env,
      encoding: 'utf8',
    });
    const found = (await fj.whole('search_files', { path, pattern: '*' }))
      .split('\n')
      .filter((line) => /^\d+\/.*[^/]$/.test(line));
    expect(found.map((line) => line.slice(path.length + 1)).sort()).toEqual(listed.split('\0').filter(Boolean).sort());
  });
  await fc.assert(property, { seed: 7, numRuns: 150, endOnFailure: true });
});

test('hostile rules do not hang a walk', { timeout: 30_000 }, async () => {
  const [long, deep] = ['a'.repeat(120), 'a/'.repeat(40)];
  const rules = [
    `${'*a'.repeat(30)}*b*`,
    `${'*?'.repeat(30)}[b]`,
    `${'**/a/'.repeat(15)}b/*`,
    '['.repeat(2000),
    '?'.repeat(2000),
    `a${' '.repeat(50_000)}b`,
    `${'*'.repeat(2000)}b`,
    ...Array.from({ length: 30_000 }, (_, index) => `n${index}*.x`),
  ];
  const fj = await connect([scratch({ '.gitignore': rules.join('\n'), [long]: '', [`${deep}aa`]: '' })]);
  expect((await fj.ok('search_files', { path: '.', pattern: 'aa*' })).text).toBe(`${long}\n${deep}aa`);
});
