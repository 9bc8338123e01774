// The binary. It runs the bundle from the bytecode that the build saved, which starts faster than compiling it anew.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';

// Calls leave only short-lived garbage, so V8's roomy defaults would double our memory and gain no speed.
setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=30');

const bundle = join(__dirname, 'main.cjs');
const source = readFileSync(bundle);

// V8 compares only the length of a cache's source, so the file's name must tell bundles apart, and builds of Node too.
const hash = createHash('sha256').update(source).update(`${process.version} ${process.platform} ${process.arch}`);

// scripts/code-cache.ts uses these exports to write the cache.
export const cacheFile = join(__dirname, `main-${hash.digest('hex').slice(0, 32)}.cache`);
export const script = new Script(`(function(require,__filename,__load){\n${source}\n})`, {
  filename: 'filejack/dist/main.cjs',
  lineOffset: -1,
  cachedData: existsSync(cacheFile) ? readFileSync(cacheFile) : undefined,
});

// Node applies a source map only to a file that it has loaded itself.
if (process.sourceMapsEnabled) require(bundle);
else script.runInThisContext()(require, bundle, (specifier: string) => import(specifier));
