// Who FileJack is compared with, and how each one's search results are brought to one form.
import { execFile } from 'node:child_process';
import { join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import { cachedBin, cachedPackages, node24 } from '../scripts/tool-cache.ts';
import { BIN, type Launch } from './clients.ts';

export type Contender = 'filejack' | 'reference' | 'j0hanz' | 'loop';

export interface Server extends Launch {
  title: string;
  contender: Contender;
}

export const BARE_LOOP: Launch = { args: [fileURLToPath(new URL('bare-loop.cjs', import.meta.url))] };

export function serversFor(roots: string[], stateDir: string): Server[] {
  const filejack = { contender: 'filejack' as const, args: [BIN, ...roots], env: { FILEJACK_STATE_DIR: stateDir } };
  const reference = cachedBin('@modelcontextprotocol/server-filesystem', '2026.8.31');
  const j0hanz = cachedBin('@j0hanz/filesystem-mcp', '2.5.0', { overrides: { '@adguard/re2-wasm': '1.2.0' } });
  return [
    { title: 'FileJack, modern', ...filejack, era: 'modern' },
    { title: 'FileJack, legacy', ...filejack, era: 'legacy' },
    { title: 'reference', contender: 'reference', args: [reference, ...roots] },
    { title: 'j0hanz', contender: 'j0hanz', command: node24(), args: [j0hanz, ...roots] },
    { title: 'bare loop', contender: 'loop', ...BARE_LOOP },
  ];
}

export function fffLibrary(): string {
  return join(cachedPackages({ '@ff-labs/fff-node': '0.11.0' }), '@ff-labs/fff-node');
}

export async function program(command: string, args: string[], cwd?: string): Promise<string> {
  const options = { cwd, maxBuffer: 1 << 28, env: { PATH: process.env.PATH } };
  return (await promisify(execFile)(command, args, options)).stdout;
}

/** Ripgrep, told to look at the files that FileJack looks at. */
export function ripgrep(args: string[], cwd: string): Promise<string> {
  return program(rgPath, ['--no-config', '--hidden', '--no-require-git', '--no-ignore-parent', ...args], cwd);
}

export const linesOf = (text: string): string[] => text.split('\n').filter(Boolean);
export const sorted = (items: string[]): string => items.toSorted().join('\n');

/** Hits that come as `file:line:text`, as a sorted list of `file:line`. */
export function flatHits(text: string): string {
  return sorted(linesOf(text).flatMap((line) => /^(?:\.\/)?([^:]+:\d+):/.exec(line)?.[1] ?? []));
}

/** The same for FileJack's hits, which come grouped by file. Its paths start at `root`, and the list's at `folder`. */
export function groupedHits(text: string, root: string, folder: string): string {
  let file = '';
  return sorted(
    linesOf(text).flatMap((line) => {
      const number = /^(\d+):/.exec(line)?.[1];
      if (!number) file = relative(folder, resolve(root, line));
      return number ? `${file}:${number}` : [];
    }),
  );
}
