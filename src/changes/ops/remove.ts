import { FileJackError, invalid } from '../../errors.js';
import type { Kind } from '../../fence/entry.js';
import type { Place } from '../../fence/place.js';
import { mountTable } from '../../fence/remote-mounts.js';
import type { Plan } from '../plan.js';
import type { Item } from '../steps.js';
import { type EntryCheck, mayAccompany } from './protection.js';

export interface RemoveOptions {
  recursive?: boolean | undefined;
  /** Keeps no copy, so that it cannot be undone. */
  permanent?: boolean | undefined;
}

const LARGE_FILES = 2000;
const LARGE_BYTES = 16 << 20;

/** Removes a file, a link or a folder. `expected` guards a tool that is meant for only one of them. */
export async function planRemove(
  plan: Plan,
  path: string,
  options: RemoveOptions,
  expected?: 'file' | 'directory',
): Promise<void> {
  const place = plan.locate(path, { follow: false });
  const isFolder = place.existing().kind === 'dir';
  plan.expectNoRoot(place);
  if (expected === 'file' && isFolder) throw invalid(`"${place.shown}" is a directory.`, 'Use remove_directory.');
  if (expected === 'directory' && !isFolder) throw invalid(`"${place.shown}" is not a directory.`, 'Use delete_file.');
  if (isFolder && !options.recursive && plan.view.list(place.path).names.length > 0) {
    throw invalid(`The directory "${place.shown}" is not empty.`, 'Set recursive to remove it with all that it holds.');
  }
  if (!options.permanent) return planDelete(plan, place);
  plan.expectNoPrivateKey(place);
  await inspect(plan, place, mayAccompany(plan, place, { permanent: true }));
  plan.put(place, isFolder ? { kind: 'dir', children: [] } : await plan.snapshot(place), null, { role: 'permanent' });
  plan.notes.add('this was permanent, and cannot be undone');
}

export interface DeleteOptions {
  /** Set by an undo, which has compared it with what the change left, and needs it to stay so. */
  undoing?: { name?: string; isSpare?: boolean };
}

/** Deletes with a way back: by a rename into the store, or on another file system by a copy. */
export async function planDelete(plan: Plan, place: Place, { undoing }: DeleteOptions = {}): Promise<void> {
  const mayGo = mayAccompany(plan, place, { isUndo: undoing !== undefined });
  if (!plan.sharesDiskWithStore(place))
    return plan.put(place, await removable(plan, place, mayGo), null, undoing?.isSpare ? { role: 'spare' } : {});
  const { files, isLarge } = await inspect(plan, place, mayGo);
  plan.hold(place, { name: undoing?.name, files, isAsSeen: undoing !== undefined });
  if (isLarge)
    plan.notes.add('the space is not free yet, as this is kept for undo; the user can free it with "filejack prune"');
}

/** All that `place` holds, provided that all of it may go and that a copy could bring it back. */
export async function removable(plan: Plan, place: Place, mayGo: EntryCheck): Promise<Item> {
  await inspect(plan, place, (path, kind) => {
    if (path !== place.path) mayGo(path, kind);
    if (kind !== 'special') return;
    const message = `"${shownIn(place, path, kind)}" is a pipe, socket or device, which undo could not bring back.`;
    throw new FileJackError('UNSUPPORTED', message, 'Delete it with delete_file and permanent: true.');
  });
  return plan.snapshot(place);
}

/** Checks that all at `place` may go, and can. The figures are of the files that the caller may know of. */
async function inspect(plan: Plan, place: Place, mayGo: EntryCheck): Promise<{ files?: number; isLarge: boolean }> {
  const { workspace, view } = plan;
  const top = place.existing();
  const mountPoints = new Set(top.kind === 'dir' ? mountTable().map(({ point }) => point) : []);
  let [files, bytes] = [0, 0];
  const check = (path: string, kind: Kind): void => {
    if (path !== place.path || kind === 'special') mayGo(path, kind);
    const origin = kind === 'dir' || mountPoints.has(path) ? view.originOf(path) : undefined;
    const entry = origin === undefined ? undefined : view.stat(path);
    if (kind === 'file' && workspace.permits(path, 'read', false) && ++files <= LARGE_FILES && bytes < LARGE_BYTES)
      bytes += view.stat(path)?.size ?? 0;
    if (!entry || origin === undefined) return;
    if (mountPoints.has(origin) || (entry.dev !== top.dev && top.dev >= 0))
      throw invalid(`"${shownIn(place, path, kind)}" is, or holds, a mount point.`, 'Ask the user to unmount it.');
    if (entry.uid === process.geteuid?.() || workspace.disk.isWritable(origin)) return;
    const message = `This user cannot empty "${shownIn(place, path, kind)}".`;
    throw new FileJackError('PERMISSION_DENIED', message, 'Ask the user to check its owner and mode.');
  };
  check(place.path, top.kind);
  if (top.kind === 'dir') await view.visit(place.path, plan.job, check);
  return { ...(top.kind === 'dir' && { files }), isLarge: files > LARGE_FILES || bytes >= LARGE_BYTES };
}

/** An entry that the caller may not know of goes by the name of the folder. */
function shownIn({ workspace, shown }: Place, path: string, kind: Kind): string {
  return workspace.permits(path, 'read', kind === 'dir') ? workspace.display(path) : shown;
}
