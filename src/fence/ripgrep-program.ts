import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { attempt, succeeds } from './os-error.js';

let program: string | undefined;

/** The path of the bundled ripgrep, ready to run. Desktop clients unpack a bundle with no execute bits. */
export async function ripgrepProgram(): Promise<string> {
  const { rgPath } = await import('@vscode/ripgrep');
  if (program === undefined || !fs.existsSync(program)) program = attempt(rgPath, () => runnable(rgPath));
  return program;
}

function runnable(path: string): string {
  if (succeeds(['EACCES'], () => fs.accessSync(path, fs.constants.X_OK))) return path;
  if (succeeds(['EPERM', 'EROFS'], () => fs.chmodSync(path, fs.statSync(path).mode | 0o100)))
    if (succeeds(['EACCES'], () => fs.accessSync(path, fs.constants.X_OK))) return path;
  // The install is another user's, or on a disk that is read-only or runs nothing.
  const folder = fs.mkdtempSync(join(tmpdir(), 'filejack-'));
  process.once('exit', () => fs.rmSync(folder, { recursive: true, force: true }));
  const copy = join(folder, basename(path));
  fs.writeFileSync(copy, fs.readFileSync(path), { mode: 0o700 });
  return copy;
}
