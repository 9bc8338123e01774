import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BIN, scratch } from '../support/harness.js';

const node = (...args) => spawnSync(process.execPath, args, { encoding: 'utf8' });

test("V8 accepts the build's code cache", () => {
  const report = 'console.error(require(process.argv[1]).script.cachedDataRejected)';
  expect(node('--eval', report, BIN, '--version').stderr.trim()).toBe('false');
});

test('a bundle that was changed runs as it is now, even with its length and time unchanged', () => {
  const [dist, copy] = [join(BIN, '..'), scratch()];
  for (const name of fs.readdirSync(dist).filter((name) => /\.(?:cjs|cache)$/.test(name)))
    fs.copyFileSync(join(dist, name), join(copy, name));
  const bundle = join(copy, 'main.cjs');
  const { atime, mtime } = fs.statSync(bundle);
  fs.writeFileSync(bundle, fs.readFileSync(bundle, 'utf8').replaceAll('filejack ', 'FILEJACK '));
  fs.utimesSync(bundle, atime, mtime);
  expect(node(join(copy, 'filejack.cjs'), '--version').stdout).toMatch(/^FILEJACK \d/);
});
