import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

/** Where tests make their folders. */
export const SCRATCH_PARENT = process.env.EXFAT_FOLDER ?? tmpdir();

/** The content of each path. A path that ends in / is a folder. */
export type Files = Record<string, string | Uint8Array>;

/** Writes `files` below `dir`. */
export function populate(dir: string, files: Files): string {
  for (const [name, content] of Object.entries(files)) {
    const path = join(dir, name);
    fs.mkdirSync(name.endsWith('/') ? path : dirname(path), { recursive: true });
    if (!name.endsWith('/')) fs.writeFileSync(path, content);
  }
  return dir;
}

/** Everything below `dir`: each path with its kind, mode and bytes or link target. */
export function snapshot(dir: string, prefix = '', found: Record<string, string> = {}): Record<string, string> {
  for (const name of fs.readdirSync(dir).sort()) {
    const path = join(dir, name);
    const stats = fs.lstatSync(path);
    const mode = (stats.mode & 0o7777).toString(8);
    if (stats.isSymbolicLink()) found[prefix + name] = `link ${fs.readlinkSync(path)}`;
    else if (stats.isFile()) found[prefix + name] = `file ${mode} ${fs.readFileSync(path, 'latin1')}`;
    else found[prefix + name] = `${stats.isDirectory() ? 'dir' : 'special'} ${mode}`;
    if (stats.isDirectory()) snapshot(path, `${prefix}${name}/`, found);
  }
  return found;
}
