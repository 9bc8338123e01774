// The binary. It runs the bundle from the bytecode that the build saved, which starts faster than compiling it anew.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { crc32 } from 'node:zlib';

// Node's own modules have saved bytecode too, which V8 refuses once a flag has changed. So these are loaded first.
for (const name of [
  'child_process',
  'os',
  'perf_hooks',
  'stream/promises',
  'timers/promises',
  'worker_threads',
  'module',
])
  require(`node:${name}`);

// Calls leave only short-lived garbage, so V8's roomy defaults would double our memory and gain no speed. The last flag
// comes too late for this thread. It is for the workers, which parse faster with room, and give it back when they end.
const keepHeapSmall = (): void =>
  setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=30 --min-semi-space-size=8');
keepHeapSmall();
// V8 puts the first flag back to its default whenever it sets up a worker's heap.
process.on('worker', (worker) => worker.once('online', keepHeapSmall));

const bundle = join(__dirname, 'main.cjs');
const source = readFileSync(bundle);

// V8 compares only the length of a cache's source, so the file's name must tell bundles apart, and builds of Node too.
const hash = crc32(`${process.version} ${process.platform} ${process.arch}`, crc32(source));

// scripts/code-cache.ts uses these exports to write the cache.
export const cacheFile = join(__dirname, `main-${hash.toString(16)}.cache`);
export const script = new Script(`(function(require,__filename,__load){\n${source}\n})`, {
  filename: 'filejack/dist/main.cjs',
  lineOffset: -1,
  cachedData: existsSync(cacheFile) ? readFileSync(cacheFile) : undefined,
});

// Node applies a source map only to a file that it has loaded itself.
if (process.sourceMapsEnabled) require(bundle);
else script.runInThisContext()(require, bundle, (specifier: string) => import(specifier));
