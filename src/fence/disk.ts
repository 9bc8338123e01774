import fs from 'node:fs';
import { basename, dirname } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { invalid } from '../errors.js';
import { decodeName } from '../text/raw-names.js';
import {
  type Entry,
  isSameInode,
  isUnmodified,
  kindOf,
  type LinkType,
  type Listing,
  toEntry,
  type View,
  type Xattrs,
} from './entry.js';
import { patiently } from './in-use.js';
import { closing, OpenFile } from './open-file.js';
import { ABSENT, about, ifPossible, isErrno, OsError, succeeds, tolerating } from './os-error.js';
import { platform as thisPlatform } from './platform/current.js';
import type { Pinning } from './platform/pinning.js';
import type { Platform } from './platform/platform.js';
import { Spellings } from './spelling.js';

const { O_RDONLY, O_RDWR, O_APPEND, O_CREAT, O_EXCL, O_DIRECTORY = 0, O_NONBLOCK = 0, O_NOCTTY = 0 } = fs.constants;
const OPEN_FLAGS = { read: O_RDONLY, update: O_RDWR, append: O_RDWR | O_APPEND };
const { systemPath } = thisPlatform;
const EXACT_IDS = { bigint: thisPlatform.hasWideIds };
const IF_PRESENT = { ...EXACT_IDS, throwIfNoEntry: false } as const;

/**
 * The system calls, on normalised absolute paths. Each one proves where the parent folder is and follows no link in
 * any component, so a path that policy approved cannot be redirected later.
 */
export class Disk implements View {
  readonly platform: Platform;
  readonly pinning: Pinning;
  readonly spellings = new Spellings(this);

  constructor({ portable = false, platform = thisPlatform } = {}) {
    this.platform = platform;
    this.pinning = platform.pinning(portable);
  }

  /** Undefined if nothing is there, or if a link or a file stands on the way. */
  stat(path: string): Entry | undefined {
    const stats = tolerating(ABSENT, () => this.at(path, (pinned) => fs.lstatSync(pinned, IF_PRESENT)));
    return stats && toEntry(stats);
  }

  /** Undefined for each name that cannot be examined. */
  statAll(folder: string, names: readonly string[]): (Entry | undefined)[] {
    return this.within(folder, (prefix) => names.map((name) => examine(prefix + name)));
  }

  list(folder: string): Listing {
    return this.within(folder, (prefix) => readListing(prefix, this.platform));
  }

  /** A listing, with the state of the very folder that it was read from. */
  listWithEntry(folder: string): Listing & { entry: Entry } {
    return this.within(folder, (prefix) => ({
      entry: toEntry(fs.statSync(systemPath(prefix), EXACT_IDS)),
      ...readListing(prefix, this.platform),
    }));
  }

  spelling(base: string, path: string, entry: Entry): string {
    return this.spellings.of(base, path, entry.dev);
  }

  /** Whether reading the file would have to wait for a download. */
  isCloudOnly(path: string): boolean {
    return this.platform.cloud?.isCloudOnly(path, () => examine(path)) ?? false;
  }

  /** Runs `action`, and waits a while for a program that has `path` open to get out of its way. */
  patiently<T>(path: string, action: () => T | Promise<T>): Promise<T> {
    return patiently(this.platform, path, action);
  }

  /** Waits a while for a program that lets nobody else open the file. Any other failure is left for the real use. */
  async untilOpenable(path: string, access: keyof typeof OPEN_FLAGS): Promise<void> {
    if (!this.platform.sharing) return;
    const probe = (): void => tolerating([...ABSENT, 'EPERM', 'EACCES'], () => this.open(path, access).close());
    await patiently(this.platform, path, probe, ['EBUSY']);
  }

  readLink(path: string): string {
    try {
      return decodeName(this.at(path, (pinned) => fs.readlinkSync(pinned, 'buffer')));
    } catch (error) {
      throw isErrno(error, 'EINVAL') ? new OsError('ELOOP', path) : error;
    }
  }

  /** Never blocks, and never yields anything but a regular file. */
  open(path: string, access: keyof typeof OPEN_FLAGS = 'read'): OpenFile {
    const flags = OPEN_FLAGS[access] | O_NONBLOCK | O_NOCTTY | this.pinning.noFollow;
    const file = new OpenFile(
      this.at(path, (pinned) => fs.openSync(pinned, flags)),
      path,
    );
    try {
      if (file.entry.kind !== 'file') throw invalid(`Not a regular file: ${path}`, 'Name a regular file.');
      if (!this.pinning.raceFree && !isSameInode(file.entry, this.stat(path))) throw new OsError('ELOOP', path);
      return file;
    } catch (error) {
      file.close();
      throw error;
    }
  }

  /** Fails if anything has the name, a dangling link included. */
  create(path: string, mode: number): OpenFile {
    return new OpenFile(
      this.at(path, (pinned) => fs.openSync(pinned, O_RDWR | O_CREAT | O_EXCL | this.pinning.noFollow, mode)),
      path,
    );
  }

  /** A handle for setting a folder's mode, owner and time. */
  openDirectory(path: string): OpenFile {
    return new OpenFile(
      this.at(path, (pinned) => fs.openSync(pinned, O_RDONLY | O_DIRECTORY | this.pinning.noFollow)),
      path,
    );
  }

  /** Makes a folder's names durable. Windows and some file systems have no such call. */
  async syncDirectory(path: string): Promise<void> {
    if (!this.platform.opensFolders) return;
    try {
      await closing(this.openDirectory(path), (folder) => folder.sync());
    } catch (error) {
      if (!isErrno(error, 'EINVAL', 'ENOTSUP', 'EACCES', ...ABSENT)) throw error;
    }
  }

  isWritable(path: string): boolean {
    const { pinning } = this;
    const probe = (entry: string | Buffer): void => fs.accessSync(entry, fs.constants.W_OK);
    return succeeds(['EACCES', 'EPERM', 'EROFS'], () =>
      this.at(path, (pinned) => (pinning.unfollowed ? pinning.unfollowed(pinned, probe) : probe(pinned))),
    );
  }

  /** Undefined where they cannot be read. */
  xattrs(path: string): Xattrs | undefined {
    const calls = this.platform.fileCalls();
    return calls && this.at(path, (pinned) => calls.xattrsOf(pinned, path));
  }

  mkdir(path: string, mode = 0o777): void {
    this.at(path, (pinned) => fs.mkdirSync(pinned, mode));
  }

  /** Makes a folder with just this mode, whatever the umask, so that it needs no `chmod`. */
  mkdirExactly(path: string, mode: number): void {
    const umask = isMainThread ? process.umask(~mode & 0o777) : undefined;
    try {
      this.mkdir(path, mode);
    } finally {
      if (umask !== undefined) process.umask(umask);
    }
  }

  /**
   * Runs `action` with a path prefix that leads into the folder that `entry` describes, even if its name is swapped.
   */
  inside<T>(folder: string, entry: Entry, action: (prefix: string) => T): T {
    return this.within(folder, (prefix) => {
      if (!isSameInode(entry, toEntry(fs.statSync(systemPath(prefix), EXACT_IDS)))) throw new OsError('ELOOP', folder);
      return action(prefix);
    });
  }

  symlink(target: string, path: string, type?: LinkType): void {
    this.at(path, (pinned) => fs.symlinkSync(systemPath(target), pinned, type));
  }

  setLinkOwner(path: string, uid: number, gid: number): void {
    this.at(path, (pinned) => fs.lchownSync(pinned, uid, gid));
  }

  hardLink(from: string, to: string): void {
    this.atBoth(from, to, fs.linkSync);
  }

  rename(from: string, to: string): void {
    this.atBoth(from, to, fs.renameSync);
  }

  /** Runs `action`, which replaces or removes `path`. Freeing a large file can take long, and need not be waited for. */
  freeingLater(path: string, action: () => void): void {
    const { pinning } = this;
    if (pinning.freeingLater) this.at(path, (pinned) => pinning.freeingLater?.(pinned, action));
    else action();
  }

  unlink(path: string): void {
    this.at(path, (pinned) => fs.unlinkSync(pinned));
  }

  rmdir(path: string): void {
    this.at(path, (pinned) => fs.rmdirSync(pinned));
  }

  private at<T>(path: string, action: (pinned: string | Buffer) => T): T {
    return this.within(dirname(path), (prefix) => action(systemPath(prefix + basename(path))), path);
  }

  private atBoth(from: string, to: string, action: (source: string | Buffer, target: string | Buffer) => void): void {
    const folder = dirname(from);
    if (folder !== dirname(to)) this.at(from, (source) => this.at(to, (target) => action(source, target)));
    else
      this.within(
        folder,
        (prefix) => action(systemPath(prefix + basename(from)), systemPath(prefix + basename(to))),
        from,
      );
  }

  private within<T>(folder: string, action: (prefix: string) => T, subject = folder): T {
    try {
      return this.pinning.within(folder, action);
    } catch (error) {
      throw about(subject, error);
    }
  }
}

/** Undefined if it cannot be examined. Windows keeps even the size of some files to itself. */
function examine(pinned: string): Entry | undefined {
  return ifPossible(() => toEntry(fs.lstatSync(systemPath(pinned), EXACT_IDS)));
}

function readListing(prefix: string, platform: Platform): Listing {
  let items = fs.readdirSync(systemPath(prefix), { withFileTypes: true }).map((item) => ({
    name: item.name,
    kind: platform.listedKind(kindOf(item), () => examine(prefix + item.name)?.kind),
  }));
  if (items.some((item) => item.name.includes('\ufffd'))) {
    items = fs.readdirSync(systemPath(prefix), 'buffer').map((bytes) => {
      const name = decodeName(bytes);
      return { name, kind: examine(prefix + name)?.kind ?? 'special' };
    });
  }
  items.sort((a, b) => (a.name < b.name ? -1 : 1));
  return { names: items.map((item) => item.name), kinds: items.map((item) => item.kind) };
}

/**
 * Checks that something read earlier is unchanged, by one plain `lstat`. That follows links in the folders on the way,
 * which is safe here: it says yes only for the same inode with the same times.
 */
export function isStillCurrent(path: string, then: Entry): boolean {
  const now = examine(path);
  return isUnmodified(then, now) && now?.ctimeMs === then.ctimeMs;
}
