// The binary. It runs the bundle, from the code cache that the build made if that was on this very Node.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';

// Calls leave only short-lived garbage, so V8's roomy defaults would double our memory and gain no speed.
setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=30');

// scripts/code-cache.js uses these exports to write the cache.
const bundle = join(__dirname, 'main.cjs');
export const cacheFile = join(__dirname, `main-${process.version}-${process.platform}-${process.arch}.cache`);
export const script = new Script(`(function(require,__filename,__import){${readFileSync(bundle, 'utf8')}\n})`, {
  filename: 'filejack/dist/main.cjs',
  cachedData: existsSync(cacheFile) ? readFileSync(cacheFile) : undefined,
});

script.runInThisContext()(require, bundle, (specifier: string) => import(specifier));
