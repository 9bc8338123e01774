import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { connect, populate, scratch } from '../support/harness.ts';
import { needs } from '../support/needs.ts';
import { roundsOf } from '../support/rounds.ts';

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

test('nested .gitignore files hide what they hide from git', needs('git', 'any character in a name'), async () => {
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
  await fc.assert(property, { seed: 7, numRuns: roundsOf(80), endOnFailure: true });
});

const repository = fc.record({
  tree,
  lines: fc.array(fc.array(rule, { maxLength: 3 }), { minLength: 5, maxLength: 5 }),
  nested: fc.constantFrom('a', 'b/ab', 'none'),
  isConfigured: fc.boolean(),
  start: fc.constantFrom('.', 'a', 'b'),
});

test(
  'a root inside a repository is walked as git walks it, with ignore files at every level',
  needs('git', 'any character in a name'),
  async () => {
    const [base, home] = [scratch({ 'mid/root/': '' }), scratch()];
    const [root, env] = [join(base, 'mid/root'), { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: '1' }];
    const git = (cwd, ...args) => spawnSync('git', args, { cwd, env, encoding: 'utf8' });
    // Git names a nested repository as a folder, and leaves its files to that repository.
    const untracked = (cwd, prefix) =>
      git(cwd, 'ls-files', '-z', '--others', '--exclude-standard')
        .stdout.split('\0')
        .filter(Boolean)
        .flatMap((name) => (name.endsWith('/') ? untracked(join(cwd, name), prefix + name) : prefix + name));
    git(base, 'init', '--quiet');
    const fj = await connect([root], { env });
    let compared = 0;
    const property = fc.asyncProperty(
      repository,
      async ({ tree: { files, rules }, lines, nested, isConfigured, start }) => {
        const [top, mid, info, global, nestedInfo] = lines.map((each) => `${each.join('\n')}\n`);
        for (const name of fs.readdirSync(root)) fs.rmSync(join(root, name), { recursive: true });
        populate(
          root,
          Object.fromEntries([
            ...[...files, 'a/x', 'b/x'].map((name) => [name, '']),
            ...rules.map(([name, each]) => [name, each.join('\n')]),
          ]),
        );
        populate(base, { '.gitignore': top, 'mid/.gitignore': mid, '.git/info/exclude': info });
        populate(home, {
          '.gitconfig': '[include]\n\tpath = more ; a remark\n',
          more: isConfigured ? '[Core]\n\texcludesFile = "~/my ignore"\n' : '',
          'my ignore': global,
          '.config/git/ignore': isConfigured ? '*' : global,
        });
        if (nested !== 'none') {
          git(root, 'init', '--quiet', nested);
          populate(root, { [`${nested}/x`]: '', [`${nested}/.git/info/exclude`]: nestedInfo });
        }
        // A folder that is named outright is searched even if it is ignored.
        if (git(base, 'check-ignore', '--no-index', join('mid/root', start)).status === 0) return;
        const expected = untracked(join(root, start), start === '.' ? '' : `${start}/`);
        const { text } = await fj.ok('search_files', { path: start, pattern: '*' });
        expect(
          text
            .split('\n')
            .filter((line) => !/\/$|^No matches/.test(line))
            .sort(),
        ).toEqual(expected.sort());
        compared++;
      },
    );
    await fc.assert(property, { seed: 11, numRuns: roundsOf(80), endOnFailure: true });
    expect(compared).toBeGreaterThan(roundsOf(80) / 2);
  },
);

test('a worktree shares info/exclude, and a repository that ignores the root has no say in it', async () => {
  const base = scratch({
    '.git/HEAD': '',
    '.gitignore': '*\n',
    'docs/a': '',
    'main/.git/info/exclude': 'b\n',
    'main/.git/worktrees/w/commondir': '../..\n',
    'w/.git': 'gitdir: ../main/.git/worktrees/w\n',
    'w/a': '',
    'w/b': '',
  });
  for (const root of ['docs', 'w'])
    expect((await (await connect([join(base, root)])).ok('search_files', { path: '.', pattern: '*' })).text).toBe('a');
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
