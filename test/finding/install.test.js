import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mount } from '../changes/support.ts';
import { connect, environment, run, scratch } from '../support/harness.ts';
import { copyOfInstall } from '../support/install.ts';
import { has, needs } from '../support/needs.ts';

test.each(['writable', ...(has('mounts') ? ['ro', 'noexec'] : [])])(
  'an install with every file at 0600 searches, on a disk that is %s',
  needs('modes and owners'),
  async (option) => {
    const { home, bin } = copyOfInstall();
    for (const name of fs.readdirSync(home, { recursive: true }))
      if (fs.statSync(join(home, name)).isFile()) fs.chmodSync(join(home, name), 0o600);
    if (option !== 'writable') mount(['-o', `bind,${option}`, home], home);
    const { ok } = await connect([scratch({ 'a.txt': 'needle\n' })], { bin });
    expect((await ok('grep_file', { path: '.', pattern: 'needle' })).text).toContain('1:needle');
  },
);

test.each([0, 1, 2, 3])('doctor fails with a ripgrep that only exits with %i', needs('shell scripts'), (status) => {
  const { bin, ripgrep } = copyOfInstall();
  fs.writeFileSync(ripgrep, `#!/bin/sh\nexit ${status}\n`);
  const result = spawnSync(process.execPath, [bin, 'doctor', scratch()], { env: environment(), encoding: 'utf8' });
  expect([result.status, result.stdout.match(/\w+ +FAILED/g)]).toEqual([1, [expect.stringMatching(/^search/)]]);
});

test('doctor reads, writes, undoes and searches under any rules, and leaves no trace', () => {
  const [root, state, temporary] = [scratch(), scratch(), scratch()];
  const env = { FILEJACK_STATE_DIR: state, TMPDIR: temporary, TEMP: temporary };
  const { status, stdout } = run(['doctor', root, '--read-only', '--denied-extensions=txt'], { env });
  expect(stdout).toMatch(
    /read +a file was read\n +write +a file was made.*\n +undo +an edit.*\n +search +ripgrep runs/,
  );
  expect([status, ...[root, state, temporary].flatMap((folder) => fs.readdirSync(folder))]).toEqual([0]);
});
