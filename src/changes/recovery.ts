import { basename, dirname, join } from 'node:path';
import type { Disk } from '../fence/disk.js';
import { type Entry, isSameInode } from '../fence/entry.js';
import { closing } from '../fence/open-file.js';
import { ABSENT, tolerating } from '../fence/os-error.js';
import { Job } from '../job.js';
import { log } from '../log.js';
import { firstDifference } from './compare.js';
import { fromDisk, pump, slice, toBuffer } from './content.js';
import { Overlay } from './overlay.js';
import { overwrite, renameToFreeName } from './publish.js';
import { discard, temporaryPaths } from './staging.js';
import {
  asMove,
  foldersOf,
  isHold,
  isIndivisible,
  type Move,
  type Patch,
  type Put,
  pathsOf,
  type Step,
  showsOnDisk,
} from './steps.js';
import type { Heading } from './store/format.js';
import { LockScope } from './store/lock-scope.js';
import type { ChangeRecord, RecordContents } from './store/record.js';

// Crash recovery. A change writes its steps to its journal before it touches a user's file, but does not log each step
// as it makes it, since that would cost a flush for each. Recovery therefore reads the disk to see how far it got:
//
// - With a `commit` frame in the journal, the change stands.
// - A change that is one atomic step stands if the disk shows that step.
// - Any other is rolled back, from the old items that its steps set aside under temporary names.
//
// The cause may be a full disk, so rolling back needs no free space. It can itself be cut short and run again.

/** A change may have failed on a name that the file system cannot hold. Nothing has such a name. */
const BAD_NAME = ['ENAMETOOLONG', 'EILSEQ', 'EINVAL'];

/**
 * Finishes or rolls back a change that was cut short, and removes its temporary files. True if the change stands.
 * `held` is the store's folder for deleted entries. With `mustRevert`, only a committed change stands.
 */
export async function settle(disk: Disk, record: ChangeRecord, held: string, mustRevert: boolean): Promise<boolean> {
  const contents = record.read();
  const { heading, steps = [], committed, stepsOffset } = contents;
  if (!heading) return false;
  const job = new Job();
  const [only] = steps;
  const stands =
    committed ||
    (!mustRevert &&
      only !== undefined &&
      isIndivisible(steps) &&
      (await isPublished(disk, isHold(only) ? asMove(only, held) : only, heading, job)));
  if (!stands && only) {
    await revertSteps(disk, record, { ...contents, heading, steps }, held, job);
    await flushFolders(disk, steps, held);
    // A step counts as made if its staged file is gone. So the steps are erased from the journal before the staged
    // files are removed: otherwise, after a crash here, the next recovery would roll back steps that were never made.
    record.truncate(stepsOffset);
    await record.sync();
  }
  await removeTemporaryFiles(disk, heading, job);
  return stands;
}

/**
 * Rolls the steps back, last to first. If one fails, earlier steps on the same paths are skipped and the others go on.
 * The first failure is thrown at the end.
 */
async function revertSteps(
  disk: Disk,
  record: ChangeRecord,
  { heading, steps, reachedOffsets, reverted, end }: RecordContents & { heading: Heading; steps: Step[] },
  held: string,
  job: Job,
): Promise<void> {
  const failures: unknown[] = [];
  const failedPaths = new LockScope([]);
  const unflushed: Step[] = [];
  const noteProgress = async (note: () => void): Promise<void> => {
    await flushFolders(disk, unflushed.splice(0), held);
    note();
    await record.sync();
  };
  if (record.size > end) record.truncate(end);
  for (const [index, step] of [...steps.entries()].reverse()) {
    const reachedAt = reachedOffsets.get(index);
    // If the disk cannot show whether a step was made, the journal notes `reached` before it begins, unless it is the
    // first. So a later one without that note was never begun.
    if (reverted.has(index) || !(showsOnDisk(step) || index === 0 || reachedAt !== undefined)) continue;
    const scope = new LockScope(pathsOf(isHold(step) ? asMove(step, held) : step));
    try {
      if (failedPaths.overlaps(scope)) throw failures[0];
      await disk.patiently(step.path, () => {
        if (step.op === 'put') return revertPut(disk, step, heading, index, job);
        if (step.op === 'patch') return revertPatch(disk, step, job);
        return revertMove(disk, asMove(step, held), isHold(step) ? step.ino : undefined);
      });
      unflushed.push(step);
      // Rolling back a move or a patch twice could do harm, so the journal notes the progress. As long as no step has
      // failed, cutting off the step's `reached` frame is enough, and needs no free space. After a power cut the note
      // must be neither ahead of the folders nor behind them, so each is flushed before the other changes.
      if (failures.length + reverted.size > 0) await noteProgress(() => record.append('reverted', index));
      else if (reachedAt !== undefined) await noteProgress(() => record.truncate(reachedAt));
    } catch (error) {
      failures.push(error);
      for (const key of scope.keys) failedPaths.keys.add(key);
    }
    if (job.due) await job.pause();
  }
  if (failures.length > 0) throw failures[0];
}

async function flushFolders(disk: Disk, steps: readonly Step[], held: string): Promise<void> {
  for (const folder of new Set(steps.flatMap((step) => foldersOf(step, held))))
    if (entryAt(disk, folder)) await disk.syncDirectory(folder);
}

/** Removes all of a change's temporary files: those that it staged, and those that it set aside. */
async function removeTemporaryFiles(disk: Disk, { id, homes }: Heading, job: Job): Promise<void> {
  // `homes` has, for each step, the folder of its temporary files.
  for (const [index, home] of homes.entries()) {
    for (const path of Object.values(temporaryPaths(id, home, index))) await discard(disk, path, job);
    if (job.due) await job.pause();
  }
}

function entryAt(disk: Disk, path: string): Entry | undefined {
  return tolerating(BAD_NAME, () => disk.stat(path));
}

async function isPublished(disk: Disk, step: Put | Move | Patch, { id, homes }: Heading, job: Job): Promise<boolean> {
  const entry = entryAt(disk, step.path);
  if (step.op === 'move')
    return (
      entry !== undefined &&
      (!entryAt(disk, step.from) || (disk.spellings.areOneEntry(step.from, step.path) && isListed(disk, step.path)))
    );
  if (step.op === 'put')
    return step.after ? hasLeftStaging(disk, temporaryPaths(id, homes[0] ?? '', 0).staged, step.path) : !entry;
  const end = step.at + step.added.size;
  if (entry?.kind !== 'file' || entry.size < end || (step.removed.size > 0 && entry.size !== end)) return false;
  return (await pump(slice(fromDisk(disk, step.path, entry), step.at, end), job)) === step.added.sha256;
}

/** Whether the staged item has been given its real name. It may still have both, if it was published by a hard link. */
function hasLeftStaging(disk: Disk, staged: string, path: string): boolean {
  const waiting = entryAt(disk, staged);
  return !waiting || isSameInode(waiting, entryAt(disk, path));
}

/**
 * The new item is removed only if it is still exactly as we wrote it: someone may have edited it since the crash. If
 * the old item cannot have its name back, it is kept under a "recovered" name.
 */
async function revertPut(
  disk: Disk,
  { path, before, after }: Put,
  { id, homes }: Heading,
  index: number,
  job: Job,
): Promise<void> {
  const { staged, aside } = temporaryPaths(id, homes[index] ?? '', index);
  const old = entryAt(disk, aside);
  if (after && (old || !before) && entryAt(disk, path) && hasLeftStaging(disk, staged, path)) {
    const isOurs = (await firstDifference(path, await new Overlay(disk).snapshot(path, job), after, job)) === undefined;
    if (isOurs && old && old.kind !== 'dir' && after.kind !== 'dir') return disk.rename(aside, path);
    if (isOurs && entryAt(disk, staged)) disk.unlink(path);
    else if (isOurs) disk.rename(path, staged);
  }
  if (!old) return;
  // The old file still has its name, and `aside` is only a second hard link to it. Remove that now, or a later recovery
  // would take it for a file that had been replaced.
  if (isSameInode(old, entryAt(disk, path))) return disk.unlink(aside);
  if (!entryAt(disk, path) && entryAt(disk, dirname(path))) return disk.rename(aside, path);
  const rescueAs = (name: string): string => {
    disk.rename(aside, name);
    return name;
  };
  const rescue =
    tolerating([...ABSENT, ...BAD_NAME], () => rescueAs(`${path}.recovered-${id}`)) ??
    rescueAs(join(dirname(aside), `recovered-${id}-${index}`));
  log(`"${path}" changed while change ${id} was unfinished. What it held before is in "${rescue}".`);
}

async function revertMove(disk: Disk, { from, path }: Move, ino: string | undefined): Promise<void> {
  const [source, target] = [entryAt(disk, from), entryAt(disk, path)];
  if (!target || (ino !== undefined && String(target.ino) !== ino)) return;
  if (disk.spellings.areOneEntry(from, path))
    return isListed(disk, path) ? renameToFreeName(disk, path, from) : undefined;
  // A move is a hard link and then an unlink. If both names lead to the file, it stopped between the two.
  if (isSameInode(source, target)) disk.unlink(path);
  else if (!source && entryAt(disk, dirname(from))) await renameToFreeName(disk, path, from);
}

/** Whether the folder spells the name exactly so. On a disk that ignores case, `stat` cannot tell. */
function isListed(disk: Disk, path: string): boolean {
  return disk.list(dirname(path)).names.includes(basename(path));
}

/**
 * A write in place first sets the file's length, so a crash leaves each byte old, new, or zero where the file has
 * grown. Any other byte means that someone has edited the file since, and it is then left alone. What lies past the new
 * length was appended by another program, and is kept.
 */
async function revertPatch(disk: Disk, { path, at, removed, added, modes }: Patch, job: Job): Promise<void> {
  const entry = entryAt(disk, path);
  if (entry?.kind !== 'file' || entry.nlink > 1 || entry.size < at + Math.min(removed.size, added.size)) return;
  // Another program may be appending to it just now.
  const current = await closing(disk.open(path), (file) => file.readLive(Buffer.allocUnsafe(entry.size - at), at));
  const [old, next] = [toBuffer(removed), toBuffer(added)];
  // The release that wrote store format 1 set the length last, so its unfinished write can have the old length.
  const length = current.length === old.length ? old.length : next.length;
  const [ours, appended] = [current.subarray(0, length), current.subarray(length)];
  const isOldOrNew = (byte: number, index: number): boolean => byte === (old[index] ?? 0) || byte === next[index];
  const isUntouched =
    (old.length > 0 || current.length === 0) &&
    current.subarray(0, old.length).equals(old) &&
    (next.length <= old.length || current.length < next.length);
  const isModeUnchanged = !modes || entry.mode !== modes[1];
  if ((isUntouched && isModeUnchanged) || !ours.every(isOldOrNew)) return;
  await closing(disk.open(path, 'update'), async (file) => {
    await overwrite(file, at, removed, job);
    file.write(appended, at + old.length);
    file.truncate(at + old.length + appended.length);
    if (modes) file.setMode(modes[0]);
    await file.sync();
  });
}
