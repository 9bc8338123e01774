import type { Disk } from '../fence/disk.js';
import { type Entry, isSameInode, isUnmodified } from '../fence/entry.js';
import { closing, type OpenFile } from '../fence/open-file.js';
import { OsError, succeeds } from '../fence/os-error.js';
import type { Job } from '../job.js';
import { firstModified } from './compare.js';
import { type Content, changedMeanwhile, pump } from './content.js';
import type { OtherWriters } from './other-writers.js';
import { Overlay } from './overlay.js';
import { flatten, type Patch, type Put } from './steps.js';

// Publishing makes one step visible, after the journal and the staged content have been flushed. Two rules shape it:
//
// - Nothing is destroyed yet. The old item is set aside under a temporary name, from which recovery can put it back.
// - Other programs take none of our locks. So each step checks again that its path is as it was when planned, and a
//   name that should be free is never taken by a plain rename, which would replace a file that has just appeared.

/** How a file system says that it has no hard links, or will not make this one. */
const NO_LINK = ['EPERM', 'EACCES', 'ENOTSUP', 'ENOSYS', 'EMLINK', 'EINVAL', 'EISDIR'];

/**
 * False if no hard link was made. We make none that we might be unable to remove: to another user's file, which may be
 * in a sticky folder, or on Windows, where a program that has the file open blocks the removal of all its names.
 */
function tryLink(disk: Disk, entry: Entry | undefined, from: string, to: string): boolean {
  const user = process.geteuid?.();
  if (disk.platform.sharing || entry?.kind !== 'file' || (user && entry.uid !== user)) return false;
  return succeeds(NO_LINK, () => disk.hardLink(from, to));
}

/** Renames without ever replacing: a hard link fails if the name is taken, where a rename would not. */
export function renameToFreeName(disk: Disk, from: string, to: string): Promise<void> {
  return disk.patiently(from, () => {
    const [source, target] = [disk.stat(from), disk.stat(to)];
    if (target && !disk.spellings.areOneEntry(from, to)) throw new OsError('EEXIST', to);
    if (target) return disk.rename(from, to);
    if (tryLink(disk, source, from, to)) return disk.unlink(from);
    if (source && disk.platform.sharing?.renameIfFree(from, to)) return;
    if (disk.platform.sharing && disk.stat(to)) throw new OsError('EEXIST', to);
    disk.rename(from, to);
  });
}

/** The temporary paths of a step's new item and of its old one, and what is known of the old one. */
export interface PutFiles {
  staged: string;
  aside: string;
  /** False when this one atomic step is the whole change. Nothing can fail after it, so a delete sets nothing aside. */
  isRevertible: boolean;
  /** The journal's copy of the old file. */
  kept: Content | undefined;
  /** False throws `NoHardLinks` where the file could be replaced only by leaving its name empty for a moment. */
  mayEmptyName: boolean;
}

/** A program that opened the name while it was empty would make a new file, which our rename would then destroy. */
export class NoHardLinks extends Error {}

export async function publishPut(
  disk: Disk,
  { path, before, after, role }: Put,
  { staged, aside, isRevertible, kept, mayEmptyName }: PutFiles,
  writers: OtherWriters,
  job: Job,
): Promise<void> {
  const current = before ? disk.stat(path) : undefined;
  if (before?.seen && before.kind !== 'dir' && !isUnmodified(before.seen, current)) throw changedMeanwhile(path);
  if (before && after && before.kind !== 'dir' && after.kind !== 'dir') {
    // What another program writes to the old file is lost only if this is the file's last name.
    const couldLoseWrites = current?.kind === 'file' && current.nlink === 1 && after.kind === 'file';
    const rename = (): void => {
      // A hard link keeps the old file without the name ever being empty.
      const isLinked = tryLink(disk, current, path, aside);
      if (!isLinked && couldLoseWrites && !mayEmptyName) throw new NoHardLinks();
      if (!isLinked) disk.rename(path, aside);
      try {
        disk.rename(staged, path);
      } catch (error) {
        if (!isLinked) disk.rename(aside, path);
        throw error;
      }
    };
    return disk.patiently(path, () =>
      couldLoseWrites ? writers.replace({ path, aside, content: kept }, before.seen, staged, rename) : rename(),
    );
  }
  // A move across file systems is a copy and a delete, so a program that is still writing the original would lose data.
  for (const [inner, item] of flatten(path, role === 'leave' ? before : null))
    if (item.kind === 'file') await writers.whenNoWriter(inner, item.seen, () => {});
  if (before && !isRevertible) await disk.patiently(path, () => disk.freeingLater(path, () => disk.unlink(path)));
  else if (before) {
    await disk.patiently(path, () => disk.rename(path, aside));
    // Other programs cannot find it under its temporary name, so nothing can change it after this check.
    const modified =
      role === 'permanent'
        ? undefined
        : await firstModified(path, await new Overlay(disk).snapshot(aside, job), before);
    if (modified !== undefined) throw changedMeanwhile(path);
  }
  if (after) await renameToFreeName(disk, staged, path);
}

/**
 * An append goes to the true end of the file, even if another program has added to it meanwhile. `added` must not be
 * read from the file itself.
 */
export async function publishPatch(
  disk: Disk,
  { path, at, removed, added, seen, modes }: Patch,
  writers: OtherWriters,
  job: Job,
): Promise<void> {
  const isAppend = removed.size === 0;
  await disk.untilOpenable(path, 'update');
  if (!isAppend) await writers.whenNoWriter(path, seen, () => {});
  await closing(disk.open(path, isAppend ? 'append' : 'update'), async (file) => {
    if (file.entry.nlink > 1 || (seen && !(isSameInode(seen, file.entry) && file.size >= at)))
      throw changedMeanwhile(path);
    if (isAppend) await pump(added, job, (chunk) => file.write(chunk));
    else {
      await writers.resize(file, seen, at + added.size);
      await overwrite(file, at, added, job);
    }
    // Writing clears the set-user-id and set-group-id bits.
    if (modes || file.entry.mode & 0o6000) file.setMode(modes?.[1] ?? file.entry.mode);
    if (modes && file.stat().mode === modes[0]) throw new OsError('EPERM', path);
    await file.sync();
  });
}

export async function overwrite(file: OpenFile, at: number, content: Content, job: Job): Promise<void> {
  let offset = at;
  await pump(content, job, (chunk) => {
    file.write(chunk, offset);
    offset += chunk.length;
  });
}
