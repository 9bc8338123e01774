import fs from 'node:fs';
import type { Job } from '../../job.js';

// A program that has a file open for writing can change it through a mapping. That sends no event, and moves the file's
// timestamps only now and then.

interface Writer {
  /** Its start time and its counts of page faults. The first write to a mapping is a fault. */
  readonly activity: string;
  readonly inodes: number[];
}

const WRITABLE_MAPPING = /^\S+ .w.s \S+ \S+ (\d+) +\/(?!dev\/zero|memfd:|SYSV)/gm;
const scratch = Buffer.allocUnsafeSlow(1024);
let known = new Map<string, Writer>();

/** An inode number cut to a small integer, which is quick to look up. To mistake a file for one that is open is safe. */
export function shortInode(inode: number | bigint | string): number {
  return typeof inode === 'number' ? inode % 2 ** 30 : Number(BigInt(inode) % 2n ** 30n);
}

/**
 * The short inode numbers of the files that some program may have written through a mapping and has not closed. It covers the
 * processes that this user may look into, on Linux, and looks again only into those that had a page fault.
 */
export async function inodesOpenForWriting(job: Job): Promise<Set<number>> {
  const writers = new Map<string, Writer>();
  for (const pid of process.platform === 'linux' ? programs() : []) {
    const activity = quietly(() => activityOf(pid));
    if (activity === undefined) continue;
    const before = known.get(pid);
    writers.set(pid, before?.activity === activity ? before : { activity, inodes: inodesOf(pid) });
    if (job.due) await job.pause();
  }
  known = writers;
  return new Set([...writers.values()].flatMap(({ inodes }) => inodes));
}

/** The ids of all processes but the kernel's own threads, which are the children of "kthreadd". */
function programs(): string[] {
  const all = list('/proc');
  const read = (path: string): string => quietly(() => fs.readFileSync(path, 'latin1')) ?? '';
  const kernel = new Set(
    read('/proc/2/stat').startsWith('2 (kthreadd) ') ? read('/proc/2/task/2/children').split(' ') : [],
  );
  return all.filter((pid) => /^\d+$/.test(pid) && !kernel.has(pid));
}

function activityOf(pid: string): string {
  const fd = fs.openSync(`/proc/${pid}/stat`, 'r');
  try {
    const status = scratch.toString('latin1', 0, fs.readSync(fd, scratch));
    const fields = status.slice(status.lastIndexOf(')') + 2).split(' ', 20);
    return `${fields[19]} ${fields[7]} ${fields[9]}`;
  } finally {
    fs.closeSync(fd);
  }
}

function inodesOf(pid: string): number[] {
  const maps = quietly(() => fs.readFileSync(`/proc/${pid}/maps`, 'latin1'));
  if (!maps) return [];
  return [
    ...Array.from(maps.matchAll(WRITABLE_MAPPING), ([, inode]) => shortInode(inode ?? 0)),
    ...list(`/proc/${pid}/fd`).flatMap((fd) => quietly(() => inodeIfWritable(pid, fd)) ?? []),
  ];
}

/** The mode of a descriptor's link shows how the file was opened. The file itself may lie on a mount that hangs. */
function inodeIfWritable(pid: string, fd: string): number | undefined {
  const link = `/proc/${pid}/fd/${fd}`;
  if (!fs.readlinkSync(link).startsWith('/') || !(fs.lstatSync(link).mode & 0o200)) return undefined;
  const [, inode] = /^ino:\s*(\d+)/m.exec(fs.readFileSync(`/proc/${pid}/fdinfo/${fd}`, 'latin1')) ?? [];
  return inode === undefined ? undefined : shortInode(inode);
}

function list(folder: string): string[] {
  return quietly(() => fs.readdirSync(folder)) ?? [];
}

/** A process may end at any moment, or belong to someone else. */
function quietly<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
