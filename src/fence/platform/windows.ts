import fs from 'node:fs';
import { hostname } from 'node:os';
import { win32 } from 'node:path';
import type { Entry, LinkType } from '../entry.js';
import { tolerating } from '../os-error.js';
import { lazyCalls } from './native.js';
import { byInspection } from './pinning.js';
import type { Platform } from './platform.js';
import { isRunning } from './posix.js';
import { type ReparsePoint, WindowsCalls } from './windows-calls.js';

const [DIRECTORY, OFFLINE, RECALL_ON_OPEN, RECALL_ON_DATA_ACCESS] = [0x10, 0x1000, 0x40000, 0x400000];
const MOUNT_POINT_TAG = 0xa0000003;
/** NTFS keeps a file up to about this size inside its index, where it takes no blocks. */
const MAX_RESIDENT_BYTES = 1024;

const calls = lazyCalls((koffi) => new WindowsCalls(koffi));
const asItIs = (path: string): string => path;

export const windows: Platform = {
  pinning: () => byInspection(asItIs, 0),
  systemPath: asItIs,
  hasWideIds: true,
  opensFolders: false,
  hasExecuteBits: false,
  // FAT does not move a folder's.
  trustsTimestamps: false,
  ignoresCase: true,
  stateFolder: 'data',
  // A listing calls every reparse point a link, and all that OneDrive syncs is one.
  listedKind: (listed, examine) => (listed === 'link' ? (examine() ?? listed) : listed),
  linkType: (path, target) =>
    linkTypeOf(target, calls()?.reparsePointAt(path), () =>
      tolerating(['ENOENT', 'EPERM', 'ELOOP'], () => fs.statSync(path).isDirectory()),
    ),
  fileCalls: () => undefined,
  copyAccess: (from, to) => calls()?.copyAccess(from, to),
  writerFinder: () => (path) => calls()?.isOpenForWriting(path) ?? false,
  sharing: {
    errnos: ['EBUSY', 'EPERM', 'EACCES'],
    renameIfFree: (from, to) => calls()?.renameIfFree(from, to) ?? false,
  },
  cloud: { isCloudOnly: (path, examine) => isPlaceholder(calls()?.attributesOf(path), examine) },
  // A command line has 32,767 characters. A file cannot be cut shorter while it is mapped.
  ripgrep: { files: 'named', maxOperandChars: 16_000, options: ['--no-mmap'] },
  mountTable: () => [],
  remoteMounts: (roots) => roots.filter((root) => root.startsWith('\\\\')),
  processSpace: hostname,
  // Windows soon gives an id to another process.
  processStart: (pid) => (isRunning(pid) ? (calls()?.processStart(pid) ?? '') : undefined),
};

/** Without its attributes, a file that takes no room counts as one, though a sparse file looks the same. */
export function isPlaceholder(attributes: number | undefined, examine: () => Entry | undefined): boolean {
  if (attributes !== undefined)
    return (attributes & DIRECTORY) === 0 && (attributes & (OFFLINE | RECALL_ON_OPEN | RECALL_ON_DATA_ACCESS)) !== 0;
  const entry = examine();
  return entry?.kind === 'file' && entry.size > MAX_RESIDENT_BYTES && entry.bytesOnDisk === 0;
}

/** Without its reparse point, a link that could be a junction counts as one: any user may make those. */
export function linkTypeOf(
  target: string,
  point: ReparsePoint | undefined,
  leadsToFolder: () => boolean | undefined,
): LinkType {
  if (point) return point.tag === MOUNT_POINT_TAG ? 'junction' : point.attributes & DIRECTORY ? 'dir' : 'file';
  const isFolder = leadsToFolder();
  if (isFolder !== false && win32.isAbsolute(target) && !target.startsWith('\\\\')) return 'junction';
  return isFolder ? 'dir' : 'file';
}
