import { getSystemErrorName } from 'node:util';
import type { Lease, Xattrs } from '../entry.js';
import { OsError } from '../os-error.js';
import type { Koffi } from './native.js';

const [F_SETSIG, F_SETLEASE, F_GETLEASE] = [10, 1024, 1025];
const LEASES = { read: 0, write: 1, none: 2 } as const;
/** A broken lease sends SIGIO, which would end the process. This signal is ignored by default. */
const SIGURG = 23;
/** The kernel's limit on a value, and on a list of names. */
const MAX_XATTR_BYTES = 64 << 10;

/** The system calls of Linux that Node lacks. A failure is an `OsError` about `path`. */
export class LinuxCalls {
  private readonly scratch = Buffer.allocUnsafeSlow(MAX_XATTR_BYTES);
  private readonly libc;

  /** @internal The package's types must not need koffi, which is optional. */
  constructor(private readonly koffi: Koffi) {
    const program = koffi.load(null);
    const func = (prototype: string) => program.func(prototype);
    this.libc = {
      llistxattr: func('intptr_t llistxattr(const void *, void *, size_t)'),
      lgetxattr: func('intptr_t lgetxattr(const void *, const void *, void *, size_t)'),
      flistxattr: func('intptr_t flistxattr(int, void *, size_t)'),
      fgetxattr: func('intptr_t fgetxattr(int, const void *, void *, size_t)'),
      fsetxattr: func('int fsetxattr(int, const void *, const void *, size_t, int)'),
      fremovexattr: func('int fremovexattr(int, const void *)'),
      fcntl: func('int fcntl(int, int, ...)'),
    };
  }

  /** Of an open file, or of a path whose last component is not followed. Those that this user may not read are left out. */
  xattrsOf(target: number | string | Buffer, path: string): Xattrs {
    const { libc, scratch } = this;
    const [list, get, handle] =
      typeof target === 'number'
        ? [libc.flistxattr, libc.fgetxattr, target]
        : [libc.llistxattr, libc.lgetxattr, Buffer.concat([Buffer.from(target), Buffer.of(0)])];
    const listed = this.checked(list(handle, scratch, scratch.length), path, ['ENOTSUP', 'ENOSYS']);
    const xattrs: Xattrs = {};
    for (const name of scratch.toString('latin1', 0, Math.max(listed, 0)).split('\0').filter(Boolean)) {
      const size = this.checked(get(handle, cString(name), scratch, scratch.length), path, ['ENODATA', 'EACCES']);
      if (size >= 0) xattrs[name] = scratch.toString('base64', 0, size);
    }
    return xattrs;
  }

  /** An undefined value removes the attribute. */
  setXattr(fd: number, name: string, value: string | undefined, path: string): void {
    const bytes = value === undefined ? undefined : Buffer.from(value, 'base64');
    const { fsetxattr, fremovexattr } = this.libc;
    this.checked(bytes ? fsetxattr(fd, cString(name), bytes, bytes.length, 0) : fremovexattr(fd, cString(name)), path);
  }

  /**
   * While a lease is held, another program's `open` waits. A read lease fails with EAGAIN if anyone has the file open
   * for writing, and a write lease if anyone else has it open at all. Closing the descriptor ends it.
   */
  setLease(fd: number, lease: Lease, path: string): void {
    if (lease !== 'none') this.checked(this.libc.fcntl(fd, F_SETSIG, 'int', SIGURG), path);
    this.checked(this.libc.fcntl(fd, F_SETLEASE, 'int', LEASES[lease]), path);
  }

  /** False once another program is waiting for the lease to end. */
  holdsLease(fd: number, lease: Lease): boolean {
    return this.libc.fcntl(fd, F_GETLEASE, 'int', 0) === LEASES[lease];
  }

  private checked(result: number | bigint, path: string, tolerated: string[] = []): number {
    if (result >= 0) return Number(result);
    const errno = getSystemErrorName(-this.koffi.errno());
    if (tolerated.includes(errno)) return -1;
    throw new OsError(errno, path);
  }
}

function cString(name: string): Buffer {
  return Buffer.from(`${name}\0`, 'latin1');
}
