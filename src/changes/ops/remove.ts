import { FileJackError, invalid } from '../../errors.js';
import type { Entry } from '../../fence/entry.js';
import type { Place } from '../../fence/place.js';
import type { Plan } from '../plan.js';
import type { Item } from '../steps.js';
import { type EntryCheck, mayAccompany } from './protection.js';

export interface RemoveOptions {
  recursive?: boolean | undefined;
  /** Keeps no copy, so that it cannot be undone. */
  permanent?: boolean | undefined;
}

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
  if (options.permanent) plan.expectNoPrivateKey(place);
  plan.put(place, await removable(plan, place, options), null, options.permanent ? { role: 'permanent' } : {});
  if (options.permanent) plan.notes.add('this was permanent, and cannot be undone');
}

/** All that `place` holds, provided that all of it may go and, unless `permanent`, could come back. */
export async function removable(
  plan: Plan,
  place: Place,
  {
    permanent = false,
    mayGo = mayAccompany(plan, place, { permanent }),
  }: { permanent?: boolean; mayGo?: EntryCheck } = {},
): Promise<Item> {
  const { workspace, view } = plan;
  const top = place.existing();
  const check = (path: string, entry: Entry): true => {
    const shown = (): string =>
      workspace.display(workspace.permits(path, 'read', entry.kind === 'dir') ? path : place.path);
    if (entry.kind === 'special' && !permanent) {
      const resolution = 'Delete it with delete_file and permanent: true.';
      throw new FileJackError(
        'UNSUPPORTED',
        `"${shown()}" is a pipe, socket or device, which undo could not bring back.`,
        resolution,
      );
    }
    const origin = entry.kind === 'dir' ? view.originOf(path) : undefined;
    if (origin === undefined) return true;
    if (entry.dev !== top.dev && top.dev >= 0)
      throw invalid(`"${shown()}" is a mount point.`, 'Ask the user to unmount it.');
    if (entry.uid === process.geteuid?.() || workspace.disk.isWritable(origin)) return true;
    throw new FileJackError(
      'PERMISSION_DENIED',
      `This user cannot empty "${shown()}".`,
      'Ask the user to check its owner and mode.',
    );
  };
  check(place.path, top);
  return plan.snapshot(place, (path, entry) => {
    mayGo(path, entry.kind);
    return check(path, entry);
  });
}
