import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { invalid } from '../errors.js';
import type { PathRules } from '../policy/paths.js';
import { ABSENT, attempt, errnoOf, ifPossible, isErrno, tolerating } from './os-error.js';

// These calls follow links. They are for paths that the operator named, never for a tool's arguments.

const MAX_FILE_BYTES = 4 << 20;
export const MAX_LINKS = 40;

/** The link-free spelling of an existing path. The system's own call fails on some drives, such as RAM disks on Windows. */
export function realPath(path: string, ask: (path: string) => string = fs.realpathSync.native): string | undefined {
  try {
    return ask(path);
  } catch (error) {
    return errnoOf(error) && !isErrno(error, ...ABSENT) ? ifPossible(() => fs.realpathSync(path)) : undefined;
  }
}

/** The link-free spelling of a path whose end need not exist. A dangling link stands for its target. */
export function realSpelling(path: string): string {
  let links = 0;
  const spell = (next: string): string => {
    const real = realPath(next);
    if (real !== undefined || dirname(next) === next) return real ?? next;
    const folder = spell(dirname(next));
    const target = links < MAX_LINKS ? linkTarget(next) : undefined;
    if (target === undefined) return join(folder, basename(next));
    links++;
    return spell(resolve(folder, target));
  };
  return spell(path);
}

/** Whether `inner` is `outer` or lies below it, once links are resolved. */
export function reallyHolds(paths: PathRules, outer: string, inner: string): boolean {
  return paths.below(realSpelling(outer), realSpelling(inner)) !== undefined;
}

function linkTarget(path: string): string | undefined {
  try {
    return fs.readlinkSync(path);
  } catch {
    return undefined;
  }
}

export function readOperatorFile(path: string): Buffer {
  return attempt(path, () => {
    const stats = fs.statSync(path);
    if (!stats.isFile() || stats.size > MAX_FILE_BYTES)
      throw invalid(`Not a regular file of up to 4 MiB: ${path}`, 'Check the path.');
    return fs.readFileSync(path);
  });
}

/** True for a dangling link too, so that a broken config is reported rather than skipped. False in a closed folder. */
export function operatorFileExists(path: string): boolean {
  return attempt(path, () => tolerating(['ENOENT', 'EACCES'], () => fs.lstatSync(path)) !== undefined);
}

/** Gives the link-free path of a folder, made if need be. A new or empty one is closed to other users. */
export function makeDirectory(path: string): string {
  return attempt(path, () => {
    fs.mkdirSync(path, { recursive: true, mode: 0o700 });
    const { mode, uid } = fs.statSync(path);
    if (mode & 0o077 && uid === process.geteuid?.() && fs.readdirSync(path).length === 0) fs.chmodSync(path, 0o700);
    return realPath(path) ?? fs.realpathSync(path);
  });
}

/** Runs `action` on a new private folder, and removes that with all it holds. */
export async function inScratchFolder<T>(action: (folder: string) => Promise<T>): Promise<T> {
  const folder = attempt(tmpdir(), () => fs.mkdtempSync(join(tmpdir(), 'filejack-')));
  try {
    return await action(realSpelling(folder));
  } finally {
    await fs.promises.rm(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Opens the file for each line, so that log rotation works. */
export function appendToLog(path: string, line: string): void {
  attempt(path, () => fs.appendFileSync(path, line, { mode: 0o600 }));
}
