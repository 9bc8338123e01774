import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BIN, run, scratch } from '../support/harness.ts';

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

test('with source maps on, a place in the bundle leads to its source, and libraries still load on first use', () => {
  const report = `
    require(process.argv[1]);
    const bundle = require('node:path').join(process.argv[1], '../main.cjs');
    const lines = require('node:fs').readFileSync(bundle, 'utf8').split('FileJack is waiting for')[0].split('\\n');
    console.error(require('node:module').findSourceMap(bundle).findEntry(lines.length - 1, lines.at(-1).length).originalSource);`;
  expect(node('--enable-source-maps', '--eval', report, BIN, '--version').stderr).toMatch(/src\/cli\/serve\.ts/);

  const root = scratch({ 'a.txt': Buffer.from([0x93, 0xfa, 0x96, 0x7b]) });
  const call = ['call', 'read_file', 'path=a.txt', 'encoding=shift_jis', '--root', root];
  expect(run(call, { env: { NODE_OPTIONS: '--enable-source-maps' } }).stdout).toContain('日本');
});

test('each bundled package is in the lock file at its version, where "npm run audit" finds it', () => {
  const read = (path) => fs.readFileSync(join(BIN, path), 'utf8');
  const locked = Object.entries(JSON.parse(read('../../package-lock.json')).packages).map(
    ([path, { name = path.split('node_modules/').at(-1), version }]) => `${name} ${version}`,
  );
  const bundled = read('../THIRD-PARTY-LICENSES.txt').match(/(?<=^={80}\n)\S+ \d\S*(?= \()/gm);
  expect(bundled.length).toBeGreaterThan(20);
  expect(bundled.filter((each) => !locked.includes(each))).toEqual([]);
});
