import fs from 'node:fs';
import { constants, endianness } from 'node:os';
import { tolerating } from '../os-error.js';
import { type Koffi, lazyCalls } from './native.js';

const [IN_MODIFY, IN_ATTRIB, IN_CLOSE_WRITE] = [0x2, 0x4, 0x8];
const [IN_MOVED_FROM, IN_MOVED_TO, IN_CREATE, IN_DELETE] = [0x40, 0x80, 0x100, 0x200];
const [IN_DELETE_SELF, IN_MOVE_SELF, IN_ONESHOT] = [0x400, 0x800, 0x80000000];
const [IN_NONBLOCK, IN_CLOEXEC] = [0o4000, 0o2000000];
const OF_ITSELF = IN_ATTRIB + IN_DELETE_SELF + IN_MOVE_SELF + IN_ONESHOT;
const MASKS = {
  // A write through a mapping sends no event, but the close that ends the mapping does.
  file: OF_ITSELF + IN_MODIFY + IN_CLOSE_WRITE,
  folder: OF_ITSELF + IN_CREATE + IN_DELETE + IN_MOVED_FROM + IN_MOVED_TO,
};
const EVENT_BYTES = 16;

/** The file systems that only this kernel changes: ext2 to ext4, XFS, Btrfs, tmpfs, F2FS, ZFS, bcachefs and overlayfs. */
const LOCAL_TYPES = [0xef53, 0x58465342, 0x9123683e, 0x01021994, 0xf2f52010, 0x2fc12fc1, 0xca451a4e, 0x794c7630];

/** Stands for a watch that could not be had. */
export const NO_WATCH = 0;
/** Stands for a watch that was refused because this user has no more. */
export const LIMIT_REACHED = -1;

/** Linux's file events. Node's own watcher delivers them late, and does not say when some were lost. */
class Inotify {
  private readonly scratch = Buffer.allocUnsafeSlow(16 << 10);
  private readonly init;
  private readonly addWatch;

  constructor(private readonly koffi: Koffi) {
    const program = koffi.load(null);
    this.init = program.func('int inotify_init1(int)');
    this.addWatch = program.func('int inotify_add_watch(int, const char *, uint32_t)');
  }

  /** A new queue, and the number of watches that all programs of this user may have. */
  open(): { queue: number; limit: number } | undefined {
    const setting = (): string => fs.readFileSync('/proc/sys/fs/inotify/max_user_watches', 'latin1');
    const limit = Number(tolerating(['ENOENT', 'EACCES'], setting));
    const queue: number = limit > 0 ? this.init(IN_NONBLOCK | IN_CLOEXEC) : -1;
    return queue < 0 ? undefined : { queue, limit };
  }

  /** Watches an inode for its next change, by whichever name that is made. `pinned` is a path through a descriptor. */
  watch(queue: number, pinned: string, kind: keyof typeof MASKS): number {
    if (!LOCAL_TYPES.includes(fs.statfsSync(pinned).type >>> 0)) return NO_WATCH;
    const watch: number = this.addWatch(queue, pinned, MASKS[kind]);
    if (watch > 0) return watch;
    return this.koffi.errno() === constants.errno.ENOSPC ? LIMIT_REACHED : NO_WATCH;
  }

  watchOpenFile(queue: number, { fd }: { fd: number }): number {
    return this.watch(queue, `/proc/self/fd/${fd}`, 'file');
  }

  /** Empties the queue, and gives the watch of each event. A negative one means that events were lost. */
  *drain(queue: number): Generator<number> {
    const { scratch } = this;
    const intAt = (at: number): number => (endianness() === 'LE' ? scratch.readInt32LE(at) : scratch.readInt32BE(at));
    for (;;) {
      const size = tolerating(['EAGAIN'], () => fs.readSync(queue, scratch));
      if (!size) return;
      for (let at = 0; at < size; at += EVENT_BYTES + intAt(at + 12)) yield intAt(at);
    }
  }

  /** The kernel takes a while to free many watches, which need not be waited for. */
  close(queue: number): void {
    fs.close(queue, () => {});
  }

  /** Each mount's point, and a description that differs for another mount there. A mount sends no event. */
  mounts(): { point: string; description: string }[] {
    const table = fs.readFileSync('/proc/self/mountinfo', 'utf8');
    return Array.from(table.matchAll(/^(?:\S+ ){4}(\S+) \S+/gm), ([description, point = '']) => ({
      point: point.replace(/\\(\d{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8))),
      description,
    }));
  }
}

export type { Inotify };

/** Undefined on other platforms, and without koffi. */
export const inotify = process.platform === 'linux' ? lazyCalls((koffi) => new Inotify(koffi)) : () => undefined;
