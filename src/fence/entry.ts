import type { BigIntStats, Dirent, Stats } from 'node:fs';

export type Kind = 'file' | 'dir' | 'link' | 'special';

/** What `lstat` said of a path, and when. */
export interface Entry {
  readonly kind: Kind;
  readonly size: number;
  /** Less than `size` for a file with holes. */
  readonly bytesOnDisk: number;
  /** Permission bits only. */
  readonly mode: number;
  readonly uid: number;
  readonly gid: number;
  readonly nlink: number;
  readonly dev: number;
  readonly ino: number | bigint;
  readonly mtimeMs: number;
  readonly ctimeMs: number;
  readonly birthtimeMs: number;
  readonly seenAt: number;
}

/** Extended attributes by name, in base64. A POSIX access list is one of them. */
export type Xattrs = Record<string, string>;

/** On Windows a link must be made as the type that it was. */
export type LinkType = 'file' | 'dir' | 'junction';

export type Lease = 'read' | 'write' | 'none';

/** A folder's entries in name order. */
export interface Listing {
  readonly names: string[];
  readonly kinds: Kind[];
}

/** Where names are looked up: the disk, or the disk as a planned change would leave it. Paths hold no links. */
export interface View {
  stat(path: string): Entry | undefined;
  readLink(path: string): string;
  list(path: string): Listing;
  /** An existing path, with the names below `base` in the letter case that they really have. */
  spelling(base: string, path: string, entry: Entry): string;
}

export function kindOf(item: Stats | BigIntStats | Dirent<string | Buffer>): Kind {
  if (item.isFile()) return 'file';
  if (item.isDirectory()) return 'dir';
  return item.isSymbolicLink() ? 'link' : 'special';
}

export function toEntry(stats: Stats | BigIntStats): Entry {
  return {
    kind: kindOf(stats),
    size: Number(stats.size),
    bytesOnDisk: Number(stats.blocks) * 512,
    mode: Number(stats.mode) & 0o7777,
    uid: Number(stats.uid),
    gid: Number(stats.gid),
    nlink: Number(stats.nlink),
    // On Windows, some releases of Node give a volume's long serial number from one call and its low half from another.
    dev: Number(typeof stats.dev === 'bigint' ? BigInt.asUintN(32, stats.dev) : stats.dev),
    ino: stats.ino,
    mtimeMs: 'mtimeNs' in stats ? inMs(stats.mtimeNs) : stats.mtimeMs,
    ctimeMs: 'ctimeNs' in stats ? inMs(stats.ctimeNs) : stats.ctimeMs,
    birthtimeMs: Number(stats.birthtimeMs),
    seenAt: Date.now(),
  };
}

/** With `bigint` stats, Node gives whole milliseconds, which would hide a second write within the same one. */
function inMs(ns: bigint): number {
  return Number(ns / 1_000_000_000n) * 1000 + Number(ns % 1_000_000_000n) / 1e6;
}

/** A device of 0 is one that the system did not tell. */
export function isSameInode(a: Entry | undefined, b: Entry | undefined): boolean {
  if (a === undefined || b === undefined) return false;
  return a === b || (a.ino === b.ino && (a.dev === b.dev || a.dev === 0 || b.dev === 0));
}

/** Whether a file still has the content it had. The change time is left out, as our own links and renames move it. */
export function isUnmodified(then: Entry, now: Entry | undefined): boolean {
  return isSameInode(then, now) && then.kind === now?.kind && then.size === now.size && then.mtimeMs === now.mtimeMs;
}

/**
 * A file's identity, size and times. They tell one version from every other, unless the file was written so recently
 * that a second write could get the same times.
 */
export interface Stamp {
  readonly ino: number | bigint;
  readonly size: number;
  readonly mtimeMs: number;
  readonly ctimeMs: number;
}
