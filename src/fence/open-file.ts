import fs from 'node:fs';
import { promisify } from 'node:util';
import type { Bytes } from '../text/encoding.js';
import { type Entry, type Lease, toEntry, type Xattrs } from './entry.js';
import { about, attempt, isErrno, tolerating } from './os-error.js';
import { platform } from './platform/current.js';

const SMALL_FILE_BYTES = 64 << 10;
const fsync = promisify(fs.fsync);

/** An open regular file. Reads see it at the size it had when opened. */
export class OpenFile implements Bytes {
  readonly entry: Entry;
  readonly size: number;
  private whole: Buffer | undefined;
  private isLeased = false;

  constructor(
    readonly fd: number,
    readonly path: string,
  ) {
    this.entry = this.stat();
    this.size = this.entry.size;
  }

  stat(): Entry {
    return attempt(this.path, () => toEntry(fs.fstatSync(this.fd, { bigint: platform.hasWideIds })));
  }

  read(offset: number, length: number): Buffer {
    if (this.size > SMALL_FILE_BYTES) {
      return this.readInto(Buffer.allocUnsafe(Math.max(0, Math.min(length, this.size - offset))), offset);
    }
    this.whole ??= this.readInto(Buffer.allocUnsafe(this.size), 0);
    return this.whole.subarray(offset, offset + length);
  }

  readInto(target: Buffer, offset: number): Buffer {
    if (this.whole) return target.subarray(0, this.whole.copy(target, 0, Math.min(offset, this.whole.length)));
    return this.readLive(target.subarray(0, Math.max(0, this.size - offset)), offset);
  }

  /** Reads what is there now, even past the size that the file had when opened. */
  readLive(target: Buffer, offset: number): Buffer {
    let filled = 0;
    while (filled < target.length) {
      const got = attempt(this.path, () =>
        fs.readSync(this.fd, target, filled, target.length - filled, offset + filled),
      );
      if (got === 0) break;
      filled += got;
    }
    return target.subarray(0, filled);
  }

  /** Writes all of `bytes` or throws: a short write is never taken for success. */
  write(bytes: Buffer, offset: number | null = null): void {
    for (let done = 0; done < bytes.length; ) {
      done += attempt(this.path, () =>
        fs.writeSync(this.fd, bytes, done, bytes.length - done, offset === null ? null : offset + done),
      );
    }
  }

  truncate(size: number): void {
    attempt(this.path, () => fs.ftruncateSync(this.fd, size));
  }

  setOwner(uid: number, gid: number): void {
    attempt(this.path, () => fs.fchownSync(this.fd, uid, gid));
  }

  /** File systems with no modes, such as FAT, refuse this; there is then nothing to keep. */
  setMode(mode: number): void {
    attempt(this.path, () => tolerating(['ENOTSUP', 'ENOSYS', 'EPERM'], () => fs.fchmodSync(this.fd, mode)));
  }

  /** Undefined where they cannot be read. */
  xattrs(): Xattrs | undefined {
    return platform.fileCalls()?.xattrsOf(this.fd, this.path);
  }

  setXattr(name: string, value: string | undefined): void {
    platform.fileCalls()?.setXattr(this.fd, name, value, this.path);
  }

  /** `unavailable` on other platforms, on some file systems, and for another user's file. */
  takeLease(lease: Exclude<Lease, 'none'>): 'held' | 'in use' | 'unavailable' {
    const calls = platform.fileCalls();
    try {
      calls?.setLease(this.fd, lease, this.path);
      this.isLeased = calls !== undefined;
      return calls ? 'held' : 'unavailable';
    } catch (error) {
      return isErrno(error, 'EAGAIN') ? 'in use' : 'unavailable';
    }
  }

  holdsLease(lease: Lease): boolean {
    return this.isLeased && platform.fileCalls()?.holdsLease(this.fd, lease) === true;
  }

  endLease(): void {
    // The kernel has ended it already if another program waited too long.
    if (this.isLeased) tolerating(['EAGAIN'], () => platform.fileCalls()?.setLease(this.fd, 'none', this.path));
    this.isLeased = false;
  }

  setModified(timeMs: number): void {
    attempt(this.path, () => fs.futimesSync(this.fd, new Date(), timeMs < 0 ? new Date(timeMs) : timeMs / 1000));
  }

  /** Flushes off the main thread, so that a slow disk holds up no other call. */
  async sync(): Promise<void> {
    await fsync(this.fd).catch((error: unknown) => Promise.reject(about(this.path, error)));
  }

  close(): void {
    fs.closeSync(this.fd);
  }
}

/** Runs `action`, and closes `file` whatever happens. */
export async function closing<T>(file: OpenFile, action: (file: OpenFile) => T | Promise<T>): Promise<T> {
  try {
    return await action(file);
  } finally {
    file.close();
  }
}
