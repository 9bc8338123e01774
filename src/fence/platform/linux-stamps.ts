import { endianness } from 'node:os';
import type { Stamp } from '../entry.js';
import { type Koffi, lazyCalls } from './native.js';

const AT_SYMLINK_NOFOLLOW = 0x100;
/** STATX_MTIME, STATX_CTIME, STATX_INO and STATX_SIZE. */
const WANTED = 0x40 | 0x80 | 0x100 | 0x200;
/** Offsets in `struct statx`, which is laid out alike on every processor. */
const [MASK, INODE, SIZE, CHANGED, MODIFIED, STATX_BYTES] = [0, 32, 40, 96, 112, 256];

/** Gives the very numbers that Node's `lstat` would, in a fraction of its time. Undefined if the call fails. */
function bind(koffi: Koffi): (folder: number, name: string) => Stamp | undefined {
  const statx = koffi.load(null).func('int statx(int, const char *, int, uint32_t, void *)');
  const result = Buffer.allocUnsafeSlow(STATX_BYTES);
  const wideAt = (at: number): number => result.readUInt32LE(at) + result.readInt32LE(at + 4) * 2 ** 32;
  const timeAt = (at: number): number => wideAt(at) * 1000 + result.readUInt32LE(at + 8) / 1e6;
  return (folder, name) =>
    statx(folder, name, AT_SYMLINK_NOFOLLOW, WANTED, result) === 0 && (result.readUInt32LE(MASK) & WANTED) === WANTED
      ? { ino: wideAt(INODE), size: wideAt(SIZE), mtimeMs: timeAt(MODIFIED), ctimeMs: timeAt(CHANGED) }
      : undefined;
}

/** Undefined on other platforms, and without koffi. */
export const quickStamps = process.platform === 'linux' && endianness() === 'LE' ? lazyCalls(bind) : () => undefined;
