import fs from 'node:fs';
import { rawPath } from '../../text/raw-names.js';
import { tolerating } from '../os-error.js';
import type { Pinning } from './pinning.js';

const O_PATH = 0o10000000;
const PIN = O_PATH | fs.constants.O_DIRECTORY | fs.constants.O_NOFOLLOW;
const DESCRIPTORS = '/proc/self/fd/';
const MAX_KEPT = 32;

/** Linux. Node has no `openat`, but a path through a descriptor in /proc does the same. */
class DescriptorPinning implements Pinning {
  readonly description = 'race-free; folders are pinned by descriptor';
  readonly raceFree = true;
  readonly noFollow = fs.constants.O_NOFOLLOW;
  /**
   * Open descriptors of folders, reused until the event loop turns. Where each leads is checked again before each use.
   */
  private readonly kept: { folder: string; fd: number }[] = [];

  works(): boolean {
    const fd = pinAtOnce('/');
    if (fd !== undefined) fs.closeSync(fd);
    return fd !== undefined;
  }

  within<T>(folder: string, action: (prefix: string) => T): T {
    const known = this.kept.findLast((pin) => pin.folder === folder);
    if (known && leadsTo(known.fd, folder)) return action(`${DESCRIPTORS}${known.fd}/`);
    const fd = pinAtOnce(folder) ?? pinStepwise(folder);
    try {
      return action(`${DESCRIPTORS}${fd}/`);
    } finally {
      if (this.kept.length >= MAX_KEPT) fs.closeSync(fd);
      else if (this.kept.push({ folder, fd }) === 1) setImmediate(() => this.release());
    }
  }

  freeingLater(pinned: string | Buffer, action: () => void): void {
    const fd = tolerating(['ENOENT'], () => fs.openSync(pinned, O_PATH | fs.constants.O_NOFOLLOW));
    try {
      action();
    } finally {
      if (fd !== undefined) fs.close(fd, () => {});
    }
  }

  unfollowed(pinned: string | Buffer, action: (path: string) => void): void {
    const fd = fs.openSync(pinned, O_PATH | fs.constants.O_NOFOLLOW);
    try {
      action(DESCRIPTORS + fd);
    } finally {
      fs.closeSync(fd);
    }
  }

  private release(): void {
    for (const { fd } of this.kept.splice(0)) fs.closeSync(fd);
  }
}

/** One for the process, so that the bound on open pins is for the process too. */
export const byDescriptor = new DescriptorPinning();

/** The kernel says where a descriptor really leads. Errors are dropped: they may describe the outside. */
function leadsTo(fd: number, folder: string): boolean {
  try {
    return fs.readlinkSync(DESCRIPTORS + fd) === folder && !folder.endsWith(' (deleted)');
  } catch {
    return false;
  }
}

function pinAtOnce(folder: string): number | undefined {
  let fd: number;
  try {
    fd = fs.openSync(folder, PIN);
  } catch {
    return undefined;
  }
  if (leadsTo(fd, folder)) return fd;
  fs.closeSync(fd);
  return undefined;
}

function pinStepwise(folder: string): number {
  let fd = fs.openSync('/', PIN);
  for (const name of folder.split('/').filter(Boolean)) {
    const parent = fd;
    try {
      fd = fs.openSync(rawPath(`${DESCRIPTORS}${parent}/${name}`), PIN);
    } finally {
      fs.closeSync(parent);
    }
  }
  return fd;
}
