// Packs the built binary as a desktop bundle, validates it, and runs the unpacked result.
// ripgrep and koffi are native, so a bundle is for one platform: npm run mcpb [-- darwin-arm64]
import assert from 'node:assert/strict';
import { chmodSync, cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { PACKAGE, PROJECT, run, temporaryFolder } from './programs.js';
import { smokeTest } from './smoke-test.ts';
import { cachedBin, cachedPackages } from './tool-cache.ts';

const HERE = `${process.platform}-${process.arch}`;
const target = process.argv[2] ?? HERE;
const [platform, cpu] = target.split('-');
const NATIVE = { '@vscode/ripgrep': `@vscode/ripgrep-${target}`, koffi: `@koromix/koffi-${target}` };
const readJson = <Shape>(path: string): Shape => JSON.parse(readFileSync(join(PROJECT, path), 'utf8'));
const mcpb = (...args: string[]): string => run(process.execPath, [cachedBin('@anthropic-ai/mcpb', '2.1.2'), ...args]);

const stage = temporaryFolder();
const copy = (from: string, path: string, filter?: (path: string) => boolean): void =>
  cpSync(join(from, path), join(stage, path), { recursive: true, filter });
copy(PROJECT, 'dist', (path) => !/[\\/]dist[\\/](?:types|index\.js)$/.test(path));
copy(PROJECT, 'LICENSE');
for (const [name, nativePart] of Object.entries(NATIVE)) {
  const { version } = readJson<{ version: string }>(`node_modules/${name}/package.json`);
  const forTarget = () => cachedPackages({ [name]: version }, {}, [`--os=${platform}`, `--cpu=${cpu}`]);
  copy(PROJECT, `node_modules/${name}`);
  copy(target === HERE ? PROJECT : join(forTarget(), '..'), `node_modules/${nativePart}`);
}
const compatibility = { platforms: [platform], runtimes: { node: PACKAGE.engines.node } };
const manifest = {
  ...readJson<{ server: { entry_point: string } }>('mcpb.json'),
  version: PACKAGE.version,
  compatibility,
};
writeFileSync(join(stage, 'manifest.json'), JSON.stringify(manifest, null, 2));
writeFileSync(
  join(stage, 'package.json'),
  JSON.stringify({ name: PACKAGE.name, version: PACKAGE.version, type: 'module' }),
);

const bundle = join(PROJECT, `filejack-${PACKAGE.version}-${target}.mcpb`);
mcpb('validate', join(stage, 'manifest.json'));
mcpb('pack', stage, bundle);
if (target === HERE) {
  const unpacked = temporaryFolder();
  mcpb('unpack', bundle, unpacked);
  // Claude Desktop unpacks every file with this mode.
  for (const path of readdirSync(unpacked, { recursive: true, encoding: 'utf8' }).map((name) => join(unpacked, name)))
    if (statSync(path).isFile()) chmodSync(path, 0o600);
  const bin = join(unpacked, manifest.server.entry_point);
  smokeTest(bin);
  // FileJack does without koffi in silence, so that is loaded here, in a process that will not hold the folder open.
  assert.ok(createRequire(bin).resolve('koffi').startsWith(unpacked));
  run(process.execPath, ['--eval', 'require("koffi")'], { cwd: unpacked });
}
console.log(`${bundle}: valid${target === HERE ? ', and it runs' : ''}`);
