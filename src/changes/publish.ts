import type { Disk } from '../fence/disk.js';
import { type Entry, isSameInode, isUnmodified } from '../fence/entry.js';
import { closing } from '../fence/open-file.js';
import { OsError, succeeds } from '../fence/os-error.js';
import type { Job } from '../job.js';
import { fold } from '../text/names.js';
import { firstModified } from './compare.js';
import { type Content, changedMeanwhile, pump } from './content.js';
import { Overlay } from './overlay.js';
import type { Patch, Put } from './steps.js';

/** How a file system says that it has no hard links, or will not make this one. */
const NO_LINK = ['EPERM', 'EACCES', 'ENOTSUP', 'ENOSYS', 'EMLINK', 'EINVAL', 'EISDIR'];

/** False if no link was made. Another user's file gets none: in a sticky folder it could not be removed again. */
function tryLink(disk: Disk, entry: Entry | undefined, from: string, to: string): boolean {
  const user = process.geteuid?.();
  if (entry?.kind !== 'file' || (user && entry.uid !== user)) return false;
  return succeeds(NO_LINK, () => disk.hardLink(from, to));
}

/** Renames without ever replacing: a hard link fails if the name is taken, where a rename would not. */
export function renameToFreeName(disk: Disk, from: string, to: string): void {
  const [source, target] = [disk.stat(from), disk.stat(to)];
  const changesOnlyCase = isSameInode(source, target) && fold(from) === fold(to);
  if (target && !changesOnlyCase) throw new OsError('EEXIST', to);
  if (!target && tryLink(disk, source, from, to)) disk.unlink(from);
  else disk.rename(from, to);
}

/** With no `aside`, the old item is simply dropped. With one, it waits there so that the step can be taken back. */
export async function publishPut(
  disk: Disk,
  { path, before, after }: Put,
  staged: string,
  aside: string | undefined,
  job: Job,
): Promise<void> {
  const current = before ? disk.stat(path) : undefined;
  if (before?.seen && before.kind !== 'dir' && !isUnmodified(before.seen, current)) throw changedMeanwhile(path);
  if (before && after && before.kind !== 'dir' && after.kind !== 'dir') {
    // A hard link keeps the old file without the name ever being empty.
    if (aside && !tryLink(disk, current, path, aside)) disk.rename(path, aside);
    if (aside) disk.rename(staged, path);
    else disk.freeingLater(path, () => disk.rename(staged, path));
    return;
  }
  if (before && !aside) disk.freeingLater(path, () => disk.unlink(path));
  if (before && aside) {
    disk.rename(path, aside);
    // Once aside it is out of other programs' way, so this check is final.
    const modified = await firstModified(path, await new Overlay(disk).snapshot(aside, job), before);
    if (modified !== undefined) throw changedMeanwhile(modified);
  }
  if (after) renameToFreeName(disk, staged, path);
}

/** An append goes to the true end of the file, even if another program has added to it meanwhile. */
export function publishPatch(disk: Disk, { path, at, removed, added, seen }: Patch, job: Job): Promise<void> {
  const isAppend = removed.size === 0;
  return closing(disk.open(path, isAppend ? 'append' : 'update'), async (file) => {
    const isAsPlanned =
      !seen || (isAppend ? isSameInode(seen, file.entry) && file.size >= at : isUnmodified(seen, file.entry));
    if (!isAsPlanned || file.entry.nlink > 1) throw changedMeanwhile(path);
    if (isAppend) await pump(added, job, (chunk) => file.write(chunk));
    else await overwrite(file, at, added, job);
    await file.sync();
  });
}

export async function overwrite(file: ReturnType<Disk['open']>, at: number, content: Content, job: Job): Promise<void> {
  let offset = at;
  await pump(content, job, (chunk) => {
    file.write(chunk, offset);
    offset += chunk.length;
  });
  file.truncate(offset);
}
