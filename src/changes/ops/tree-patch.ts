import { basename, dirname, isAbsolute, join } from 'node:path';
import { FileJackError, invalid, unlessRefused } from '../../errors.js';
import { type FilePatch, PATCH_ADVICE } from '../../text/patch-format.js';
import type { Plan } from '../plan.js';
import { planCopy } from './copy.js';
import { planFilePatch } from './patch.js';
import { planRemove } from './remove.js';
import { planMove } from './transfer.js';

const LINK_MODE = '120000';

/** A patch of any number of files, all or none. */
export async function planTreePatch(plan: Plan, files: readonly FilePatch[]): Promise<void> {
  if (files.some(({ names }) => names.length === 0))
    throw invalid(
      'The patch does not say which file a hunk is for.',
      `Start each file with "--- a/NAME" and "+++ b/NAME". ${PATCH_ADVICE}`,
    );
  const results = files.flatMap(({ action, names, to }) => (action === 'delete' ? [] : (to ?? names[0])));
  // The parts of one git diff all speak of the tree as it was. Those of a series, or of an envelope, follow each other.
  const isOneDiff =
    files.every(({ isGit }) => isGit) && new Set(results).size === results.length && !undoesItself(files);
  for (const group of isOneDiff ? [files] : files.map((file) => [file])) await planTogether(plan, group);
}

/** Whether a file is deleted or renamed after an earlier part has written it. */
function undoesItself(files: readonly FilePatch[]): boolean {
  const written = new Set<string | undefined>();
  return files.some(({ action, names: [name], to }) => {
    const isAgain = written.has(name) && action !== 'copy' && action !== 'create';
    if (action === 'update' || action === 'create') written.add(to ?? name);
    return isAgain;
  });
}

/** Copies come first and deletions next, so that each finds its source, and a name is free before it is taken. */
async function planTogether(plan: Plan, files: readonly FilePatch[]): Promise<void> {
  const paths = new Map(files.map((file) => [file, pathOf(plan, file)]));
  const each = async (
    actions: FilePatch['action'][],
    act: (file: FilePatch, path: string) => unknown,
  ): Promise<void> => {
    for (const [file, path] of [...paths].filter(([{ action }]) => actions.includes(action))) {
      try {
        await act(file, path);
      } catch (error) {
        if (!(error instanceof FileJackError)) throw error;
        const resolution =
          error.code === 'ALREADY_EXISTS' ? 'Delete or patch the file that is there.' : error.resolution;
        throw new FileJackError(
          error.code,
          `The patch failed, so none of it was applied. ${error.message}`,
          resolution,
        );
      }
      if (plan.job.due) await plan.job.pause();
    }
  };
  const vacated: string[] = [];
  const vacate = (file: FilePatch, path: string): unknown =>
    file.isGit && vacated.push(plan.locate(path, { follow: false }).path);
  await each(['copy'], async (file, path) => paths.set(file, await planCopy(plan, path, file.to ?? '')));
  await each(['delete'], (file, path) => {
    vacate(file, path);
    return planOne(plan, path, file);
  });
  await each(['rename'], async (file, path) => {
    const { to = '' } = file;
    if (to === path) return;
    vacate(file, path);
    // Its new name may be one that a later part frees, or lie below its old one.
    const isFree = !file.isGit || (!entryAt(plan, to) && !to.startsWith(`${path}/`));
    paths.set(file, await planMove(plan, path, isFree ? to : `renaming-${plan.steps.length}-${basename(path)}`));
  });
  for (const path of vacated) await removeIfEmpty(plan, dirname(path), files);
  await each(
    ['rename'],
    async (file, path) => path !== file.to && paths.set(file, await planMove(plan, path, file.to ?? '')),
  );
  await each(['copy', 'rename', 'update', 'create'], (file, path) => planOne(plan, path, file));
}

function entryAt(plan: Plan, path: string): unknown {
  return unlessRefused(() => plan.locate(path, { intent: 'read', follow: false }).entry);
}

function pathOf(plan: Plan, { action, names }: FilePatch): string {
  const existing = action === 'create' || names.length === 1 ? undefined : names.find((name) => entryAt(plan, name));
  return existing ?? names[0] ?? '';
}

/** Git keeps no empty folder. One that the patch is about to put a file into stays. */
async function removeIfEmpty(plan: Plan, folder: string, files: readonly FilePatch[]): Promise<void> {
  const { view, workspace } = plan;
  if (view.stat(folder)?.kind !== 'dir' || view.list(folder).names.length > 0 || workspace.holdsRoot(folder)) return;
  const prefix = `${workspace.display(folder)}/`;
  if (files.some(({ action, names, to }) => (action === 'create' ? names[0] : to)?.startsWith(prefix))) return;
  const place = plan.locateKnown(folder, true);
  plan.put(place, await plan.snapshot(place), null, { role: 'parent' });
  await removeIfEmpty(plan, dirname(folder), files);
}

async function planOne(plan: Plan, path: string, file: FilePatch): Promise<void> {
  const isLink = (file.oldMode ?? file.newMode) === LINK_MODE;
  const removesLink =
    file.action === 'delete' && file.hunks.length === 0 && plan.locate(path, { follow: false }).entry?.kind === 'link';
  if (removesLink) return planRemove(plan, path, {}, 'file');
  if (!isLink) return planFilePatch(plan, path, file);
  const [{ old, next } = { old: '', next: '' }] = file.hunks;
  if (file.hunks.length === 0 && file.action !== 'create') return;
  const place = plan.locate(path, { follow: false });
  const target = place.entry?.kind === 'link' ? plan.view.readLink(place.path) : place.entry ? undefined : '';
  if (target !== old || file.hunks.length !== 1)
    throw invalid(
      `"${place.shown}" is not the link that the patch expects.`,
      'Make the patch from the tree as it is now.',
    );
  if (place.entry) await planRemove(plan, path, {}, 'file');
  if (file.action === 'delete') return;
  expectHarmlessLink(plan, place.path, next, place.shown);
  plan.put(plan.locate(path, { follow: false }), null, { kind: 'link', target: next });
}

/** Other programs follow a link too. So it may lead only where the caller could write, and lend no protected name. */
function expectHarmlessLink(plan: Plan, path: string, target: string, shown: string): void {
  const leadsTo = isAbsolute(target) || /[^./][^/]*\/\.\./.test(target) ? undefined : join(dirname(path), target);
  const place = leadsTo === undefined ? undefined : unlessRefused(() => plan.locate(leadsTo));
  const couldHoldSettings = basename(path).startsWith('.') && place?.entry?.kind !== 'file';
  if (place && !couldHoldSettings && plan.workspace.policy.options.allow_symlinks !== false) return;
  throw new FileJackError(
    'PERMISSION_DENIED',
    `Access denied: the link "${shown}" may only have a relative target that is writable, and no dot name if that is a folder.`,
    'Leave it out, and ask the user to make it.',
  );
}
