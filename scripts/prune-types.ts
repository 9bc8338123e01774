// tsc declares every source file. Only those that the library's entry leads to are worth installing.
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PROJECT } from './programs.js';

const TYPES = join(PROJECT, 'dist/types');

const needed = new Set([join(TYPES, 'index.d.ts')]);
for (const file of needed) {
  for (const [, target] of readFileSync(file, 'utf8').matchAll(/['"](\.\.?\/[^'"]+)\.js['"]/g))
    needed.add(join(dirname(file), `${target}.d.ts`));
}
for (const name of readdirSync(TYPES, { recursive: true, encoding: 'utf8' })) {
  const path = join(TYPES, name);
  if (!needed.has(path) && statSync(path).isFile()) rmSync(path);
}
