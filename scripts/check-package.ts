// Installs the package in each way that people do, outside the checkout, and uses it. It needs the npm registry.
// A git URL installs what is committed.
import assert from 'node:assert/strict';
import { existsSync, lstatSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { npm, PACKAGE, PROJECT, run, temporaryFolder } from './programs.js';
import { smokeTest } from './smoke-test.ts';

const MAX_BYTES = 70e6;

/** What the folder takes on disk, in whole 4 KiB blocks. */
function sizeOf(path: string): number {
  const stats = lstatSync(path);
  const inside = stats.isDirectory() ? readdirSync(path).map((name) => sizeOf(join(path, name))) : [];
  return inside.reduce((sum, size) => sum + size, Math.ceil(stats.size / 4096) * 4096);
}

function check(label: string, source: string, isGlobal: boolean): void {
  const prefix = temporaryFolder();
  writeFileSync(join(prefix, 'package.json'), '{}');
  npm(['install', '--engine-strict', '--no-audit', ...(isGlobal ? ['-g', '--prefix', prefix] : []), source], {
    cwd: prefix,
  });
  const modules = join(prefix, isGlobal && process.platform !== 'win32' ? 'lib' : '', 'node_modules');
  const dist = join(modules, 'filejack/dist');
  const link = join(prefix, isGlobal ? 'bin' : 'node_modules/.bin', 'filejack');
  smokeTest(process.platform === 'win32' ? join(dist, 'filejack.cjs') : link);
  assert.ok(existsSync(join(dist, 'THIRD-PARTY-LICENSES.txt')));
  if (!isGlobal) {
    const script = "import { isPathAllowed } from 'filejack'; console.log(isPathAllowed('a', [process.cwd()]))";
    assert.equal(run(process.execPath, ['--input-type=module', '-e', script], { cwd: prefix }).trim(), 'true');
  }
  const size = sizeOf(modules);
  assert.ok(size < MAX_BYTES, `${label}: the install takes ${size} bytes`);
  console.log(`ok  ${label}: ${(size / 1e6).toFixed(1)} MB`);
}

const packed = temporaryFolder();
npm(['pack', '--pack-destination', packed], { cwd: PROJECT });
const tarball = join(packed, `${PACKAGE.name}-${PACKAGE.version}.tgz`);
const gitUrl = `git+${pathToFileURL(PROJECT)}#${run('git', ['rev-parse', 'HEAD'], { cwd: PROJECT }).trim()}`;
check('tarball', tarball, false);
check('tarball, global', tarball, true);
check('git URL', gitUrl, false);
check('git URL, global', gitUrl, true);
