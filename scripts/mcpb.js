// Packs the built binary as a desktop bundle, validates it, and runs the unpacked result.
// ripgrep is a native program, so a bundle is for one platform: npm run mcpb [-- darwin-arm64]
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE, PROJECT, run, temporaryFolder } from './programs.js';
import { smokeTest } from './smoke-test.js';
import { cachedBin, cachedPackages } from './tool-cache.js';

const HERE = `${process.platform}-${process.arch}`;
const target = process.argv[2] ?? HERE;
const [platform, cpu] = target.split('-');
const readJson = (path) => JSON.parse(readFileSync(join(PROJECT, path), 'utf8'));
const mcpb = (...args) => run(process.execPath, [cachedBin('@anthropic-ai/mcpb', '2.1.2'), ...args]);

const stage = temporaryFolder();
const copy = (from, path, filter) => cpSync(join(from, path), join(stage, path), { recursive: true, filter });
copy(PROJECT, 'dist', (path) => !/[\\/]dist[\\/](?:types|index\.js)$/.test(path));
copy(PROJECT, 'LICENSE');
copy(PROJECT, 'node_modules/@vscode/ripgrep');
const { version } = readJson('node_modules/@vscode/ripgrep/package.json');
const forTarget = () => cachedPackages({ '@vscode/ripgrep': version }, {}, [`--os=${platform}`, `--cpu=${cpu}`]);
copy(target === HERE ? PROJECT : join(forTarget(), '..'), `node_modules/@vscode/ripgrep-${target}`);
const compatibility = { platforms: [platform], runtimes: { node: PACKAGE.engines.node } };
const manifest = { ...readJson('mcpb.json'), version: PACKAGE.version, compatibility };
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
  smokeTest(join(unpacked, manifest.server.entry_point));
}
console.log(`${bundle}: valid${target === HERE ? ', and it runs' : ''}`);
