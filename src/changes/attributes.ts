import type { Disk } from '../fence/disk.js';
import { isInGroup } from '../fence/groups.js';
import type { OpenFile } from '../fence/open-file.js';
import { succeeds, tolerating } from '../fence/os-error.js';
import type { Item } from './steps.js';

/** How a system says that this user may not set something, or that the file system has no place for it. */
export const NOT_ALLOWED = ['EPERM', 'EACCES', 'EINVAL', 'ENOTSUP'];
export const SETGID = 0o2000;
const SETUID = 0o4000;
const ACCESS_LIST = 'system.posix_acl_access';
const ACCESS_LISTS = [ACCESS_LIST, 'system.posix_acl_default'];
/** The kernel works these out from the content. */
const DERIVED = ['security.ima', 'security.evm'];

/**
 * Makes a folder that only this user can enter until it is filled and given its mode. If that later `chmod` would clear
 * its set-group-id bit, it gets its final mode at once.
 */
export function makeFolder(disk: Disk, path: string, { mode }: Item): void {
  disk.mkdir(path, mode === undefined ? 0o777 : 0o700);
  const made = mode !== undefined && (mode & 0o700) === 0o700 ? disk.stat(path) : undefined;
  // It has inherited the bit and a group that this user is not in, so any chmod would clear the bit.
  if (mode === undefined || !made || !(made.mode & SETGID) || isInGroup(made.gid)) return;
  disk.rmdir(path);
  disk.mkdirExactly(path, mode);
}

/** Gives a new file or folder the owner, attributes, mode and time of `item`. With `isExact`, all or an error. */
export function applyAttributes(file: OpenFile, item: Item, isExact: boolean): void {
  const { entry } = file;
  const { uid = entry.uid, gid = entry.gid, mtimeMs } = item;
  const tolerated = isExact ? [] : NOT_ALLOWED;
  // The owner comes first, as changing it clears the set-user-id bit.
  const hasOwner = uid === entry.uid || succeeds(tolerated, () => file.setOwner(uid, -1));
  const hasGroup = gid === entry.gid || succeeds(tolerated, () => file.setOwner(-1, gid));
  const hasAccessList = applyXattrs(file, item, tolerated);
  if (item.mode !== undefined) {
    // If the owner or group could not be kept, set-user-id or set-group-id would run the program as someone else.
    const unsafeBits = item.kind === 'dir' ? 0 : (hasOwner ? 0 : SETUID) | (hasGroup ? 0 : SETGID);
    const inherited = item.kind === 'dir' && item.uid === undefined ? entry.mode & SETGID : 0;
    const mode = ((hasAccessList ? item.mode : withoutAccessList(item)) & ~unsafeBits) | inherited;
    if (mode !== (item.kind === 'dir' ? file.stat().mode : undefined)) file.setMode(mode);
  }
  if (mtimeMs !== undefined) tolerating(['EPERM', 'ENOTSUP'], () => file.setModified(mtimeMs));
}

/** False if the item has an access list that could not be set. */
function applyXattrs(file: OpenFile, { xattrs = {}, uid }: Item, tolerated: string[]): boolean {
  const isSameFileAgain = uid !== undefined;
  if (!isSameFileAgain && Object.keys(xattrs).length === 0) return true;
  const present = file.xattrs();
  if (!present) return !(ACCESS_LIST in xattrs);
  // The access lists come last, as one may forbid setting the rest. One that was only inherited must go.
  const others = Object.keys(xattrs).filter((name) => ![...ACCESS_LISTS, ...DERIVED].includes(name));
  const names = [...others, ...ACCESS_LISTS.filter((name) => name in xattrs || isSameFileAgain)];
  const failed = names.filter(
    (name) => xattrs[name] !== present[name] && !succeeds(tolerated, () => file.setXattr(name, xattrs[name])),
  );
  return !failed.includes(ACCESS_LIST);
}

/**
 * The mode for a file that loses its access list. With a list, the mode's group bits are an upper bound (the mask), and
 * the group's real rights are in the list. Keeping the bits as they are could widen access.
 */
function withoutAccessList({ mode = 0, xattrs }: Item): number {
  const [HEADER_BYTES, ENTRY_BYTES, OWNING_GROUP] = [4, 8, 4];
  const list = Buffer.from(xattrs?.[ACCESS_LIST] ?? '', 'base64');
  for (let at = HEADER_BYTES; at + ENTRY_BYTES <= list.length; at += ENTRY_BYTES)
    if (list.readUInt16LE(at) === OWNING_GROUP) return mode & (~0o070 | (list.readUInt16LE(at + 2) << 3));
  return mode;
}
