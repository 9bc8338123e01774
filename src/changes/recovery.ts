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
import { discard, sideNames } from './staging.js';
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

/** A change may have failed on a name that the file system cannot hold. Nothing has such a name. */
const BAD_NAME = ['ENAMETOOLONG', 'EILSEQ', 'EINVAL'];

/**
 * Brings a change that stopped anywhere to one end or the other, from its record and the disk alone. It needs no
 * free space, and can itself be cut short and run again. True if the change stands.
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
    for (const folder of new Set(steps.flatMap((step) => foldersOf(step, held))))
      if (look(disk, folder)) await disk.syncDirectory(folder);
    // Recovery takes a step for made if its temporary file is gone. So the steps are erased from the record before those
    // files are removed: otherwise, after a crash here, the next recovery would take back steps that were never made.
    record.truncate(stepsOffset);
    await record.sync();
  }
  await sweep(disk, heading, job);
  return stands;
}

/** A step that is stuck holds up only the earlier ones on its own paths. The first failure is thrown at the end. */
async function revertSteps(
  disk: Disk,
  record: ChangeRecord,
  { heading, steps, marks, reverted, end }: RecordContents & { heading: Heading; steps: Step[] },
  held: string,
  job: Job,
): Promise<void> {
  const failures: unknown[] = [];
  const stuck = new LockScope([]);
  if (record.size > end) record.truncate(end);
  for (const [index, step] of [...steps.entries()].reverse()) {
    const mark = marks.get(index);
    if (reverted.has(index) || !(showsOnDisk(step) || index === 0 || mark !== undefined)) continue;
    const scope = new LockScope(pathsOf(isHold(step) ? asMove(step, held) : step));
    try {
      if (stuck.overlaps(scope)) throw failures[0];
      await disk.patiently(step.path, () => {
        if (step.op === 'put') return revertPut(disk, step, heading, index, job);
        if (step.op === 'patch') return revertPatch(disk, step, job);
        return revertMove(disk, asMove(step, held), isHold(step) ? step.ino : undefined);
      });
      // Some steps must not be taken back twice, so the record notes each. While they go last to first, erasing the
      // step's `reached` frame does that, and needs no free space.
      if (failures.length + reverted.size > 0) record.append('reverted', index);
      else if (mark !== undefined) record.truncate(mark);
    } catch (error) {
      failures.push(error);
      for (const key of scope.keys) stuck.keys.add(key);
    }
    if (job.due) await job.pause();
  }
  if (failures.length === 0) return;
  await record.sync();
  throw failures[0];
}

/** Removes all of a change's temporary files: those that it staged, and those that it set aside. */
export async function sweep(disk: Disk, { id, homes }: Heading, job: Job): Promise<void> {
  for (const [index, home] of homes.entries()) {
    for (const path of Object.values(sideNames(id, home, index))) await discard(disk, path, job);
    if (job.due) await job.pause();
  }
}

function look(disk: Disk, path: string): Entry | undefined {
  return tolerating(BAD_NAME, () => disk.stat(path));
}

async function isPublished(disk: Disk, step: Put | Move | Patch, { id, homes }: Heading, job: Job): Promise<boolean> {
  const entry = look(disk, step.path);
  if (step.op === 'move')
    return (
      entry !== undefined &&
      (!look(disk, step.from) || (disk.spellings.areOneEntry(step.from, step.path) && isListed(disk, step.path)))
    );
  if (step.op === 'put') return step.after ? hasLeft(disk, sideNames(id, homes[0] ?? '', 0).staged, step.path) : !entry;
  const end = step.at + step.added.size;
  if (entry?.kind !== 'file' || entry.size < end || (step.removed.size > 0 && entry.size !== end)) return false;
  return (await pump(slice(fromDisk(disk, step.path, entry), step.at, end), job)) === step.added.sha256;
}

function hasLeft(disk: Disk, staged: string, path: string): boolean {
  const waiting = look(disk, staged);
  return !waiting || isSameInode(waiting, look(disk, path));
}

/** Only what is still exactly as we wrote it is taken back: someone may have edited it since the crash. */
async function revertPut(
  disk: Disk,
  { path, before, after }: Put,
  { id, homes }: Heading,
  index: number,
  job: Job,
): Promise<void> {
  const { staged, aside } = sideNames(id, homes[index] ?? '', index);
  const old = look(disk, aside);
  if (after && (old || !before) && look(disk, path) && hasLeft(disk, staged, path)) {
    const isOurs = (await firstDifference(path, await new Overlay(disk).snapshot(path, job), after, job)) === undefined;
    if (isOurs && old && old.kind !== 'dir' && after.kind !== 'dir') return disk.rename(aside, path);
    if (isOurs && look(disk, staged)) disk.unlink(path);
    else if (isOurs) disk.rename(path, staged);
  }
  if (!old) return;
  // Left there, the spare link would pass for displaced content once an earlier step had been taken back.
  if (isSameInode(old, look(disk, path))) return disk.unlink(aside);
  if (!look(disk, path) && look(disk, dirname(path))) return disk.rename(aside, path);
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
  const [source, target] = [look(disk, from), look(disk, path)];
  if (!target || (ino !== undefined && String(target.ino) !== ino)) return;
  if (disk.spellings.areOneEntry(from, path))
    return isListed(disk, path) ? renameToFreeName(disk, path, from) : undefined;
  // Both names lead to the file between the link and the unlink.
  if (isSameInode(source, target)) disk.unlink(path);
  else if (!source && look(disk, dirname(from))) await renameToFreeName(disk, path, from);
}

function isListed(disk: Disk, path: string): boolean {
  return disk.list(dirname(path)).names.includes(basename(path));
}

/**
 * A write in place first sets the file's length, and then leaves each byte old, new, or zero where the file has grown.
 * What lies past the new length was appended by another program, and is kept. Anything else is someone's later work.
 */
async function revertPatch(disk: Disk, { path, at, removed, added, modes }: Patch, job: Job): Promise<void> {
  const entry = look(disk, path);
  if (entry?.kind !== 'file' || entry.nlink > 1 || entry.size < at + Math.min(removed.size, added.size)) return;
  // Another program may be appending to it just now.
  const current = await closing(disk.open(path), (file) => file.readLive(Buffer.allocUnsafe(entry.size - at), at));
  const [old, next] = [toBuffer(removed), toBuffer(added)];
  // A change of format 1 wrote before it cut, and so can leave a file that has its old length.
  const length = current.length === old.length ? old.length : next.length;
  const [ours, appended] = [current.subarray(0, length), current.subarray(length)];
  const isOldOrNew = (byte: number, index: number): boolean => byte === (old[index] ?? 0) || byte === next[index];
  const isUntouched =
    (old.length > 0 || current.length === 0) &&
    current.subarray(0, old.length).equals(old) &&
    (next.length <= old.length || current.length < next.length);
  const hasMode = !modes || entry.mode !== modes[1];
  if ((isUntouched && hasMode) || !ours.every(isOldOrNew)) return;
  await closing(disk.open(path, 'update'), async (file) => {
    await overwrite(file, at, removed, job);
    file.write(appended, at + old.length);
    file.truncate(at + old.length + appended.length);
    if (modes) file.setMode(modes[0]);
    await file.sync();
  });
}
