import { basename, dirname, join, sep } from 'node:path';
import { FileJackError, invalid, unlessRefused } from '../../errors.js';
import type { Place } from '../../fence/place.js';
import { asTyped, fold } from '../../text/names.js';
import type { Plan } from '../plan.js';
import { mapItem } from '../steps.js';
import { announceOverwrite } from './overwrite.js';
import { type EntryCheck, expectMembersStayHidden, mayMove } from './protection.js';
import { planDelete, removable } from './remove.js';

export interface TransferOptions {
  overwrite?: boolean | undefined;
}

const OVERWRITE_ADVICE = 'Or set overwrite to replace it, with all that it holds.';

/** Gives the target as it was understood. */
export async function planMove(
  plan: Plan,
  fromPath: string,
  asked: string,
  { overwrite }: TransferOptions = {},
): Promise<string> {
  const from = plan.locate(fromPath, { follow: false });
  const forDirectory = from.entry?.kind === 'dir';
  const toPath = targetOf(plan, { name: basename(from.path), isFolder: forDirectory }, asked);
  // Renaming a file to the spelling that people type must not be taken for the file itself.
  const respells =
    asTyped(basename(toPath)) === asTyped(basename(from.path)) && basename(toPath) !== basename(from.path);
  const asTarget = { follow: false, forDirectory, exactName: respells };
  let to = plan.locate(toPath, asTarget);
  if (to.path === from.path) to = plan.locate(toPath, { ...asTarget, keepCase: true });
  from.existing();
  plan.expectNoRoot(from);
  const changesOnlyCase = isAnotherSpelling(plan, from, to);
  if (!changesOnlyCase) checkEnds(from, to, overwrite);
  if (to.entry && from.entry?.kind === 'link' && leadsInto(plan, fromPath, to)) {
    throw invalid(
      `"${from.shown}" is a link to "${to.shown}", which the move would destroy.`,
      'Delete the link instead.',
    );
  }
  if (to.entry && !changesOnlyCase) await makeWay(plan, from, to);
  await moveToFreePlace(plan, from, to);
  return toPath;
}

/** As in `mv`, a target that ends in a slash is a folder to go into. A folder may still take a new name that way. */
export function targetOf(plan: Plan, { name, isFolder }: Arrival, asked: string): string {
  if (!plan.workspace.paths.namesFolder(asked)) return asked;
  const isRenamed = isFolder && !plan.locate(asked, { intent: 'read', forDirectory: true }).entry;
  return isRenamed ? asked : asked + (/^file:/i.test(asked) ? encodeURIComponent(name) : name);
}

function leadsInto(plan: Plan, link: string, place: Place): boolean {
  const target = unlessRefused(() => plan.locate(link, { intent: 'read' }));
  return target !== undefined && holds(place, target);
}

export function holds(outer: Place, inner: Place): boolean {
  return outer.workspace.paths.below(outer.path, inner.path) !== undefined;
}

export async function moveToFreePlace(plan: Plan, from: Place, to: Place): Promise<void> {
  const { kind } = from.existing();
  const checkEntry = mayMove(plan, from, to);
  const files: string[] = [];
  const check: EntryCheck = (path, itsKind) => {
    checkEntry(path, itsKind);
    if (itsKind === 'file') files.push(path);
  };
  check(from.path, kind);
  if (!plan.fallbacks.copyMoves) {
    if (kind === 'dir') await plan.view.visit(from.path, plan.job, check);
    await expectMembersStayHidden(plan, files, from, to);
    return plan.move(from, to, kind);
  }
  const whole = await removable(plan, from, check);
  await expectMembersStayHidden(plan, files, from, to);
  // What arrives is a new file, so later steps must not expect the old one's identity.
  const copy = mapItem(whole, (content) => content);
  plan.put(to, null, copy, { role: 'arrive', from: from.path });
  plan.put(from, whole, null, { role: 'leave' });
}

export function checkEnds(from: Place, to: Place, overwrite = false): void {
  if (from.path === to.path)
    throw invalid(`"${from.shown}" and "${to.shown}" are the same.`, 'Give a different target.');
  if (holds(from, to)) throw invalid(`"${to.shown}" is inside "${from.shown}".`, 'Give a target outside the source.');
  checkTarget(to, { name: basename(from.path), isFolder: from.entry?.kind === 'dir' }, overwrite, !holds(to, from));
}

/** What arrives at a target. */
export interface Arrival {
  name: string;
  isFolder: boolean;
}

export function checkTarget(to: Place, arrival: Arrival, overwrite = false, mayBeReplaced = true): void {
  if (!to.entry) return;
  const inside = `To put it inside that folder, name the full target: "${to.shown.replace(/[\\/]$/, '')}${sep}${arrival.name}".`;
  const isFolder = to.entry.kind === 'dir';
  const fits = isFolder === arrival.isFolder && mayBeReplaced;
  if (overwrite && fits) return;
  const resolution = [isFolder ? inside : 'Choose another name.', ...(fits ? [OVERWRITE_ADVICE] : [])].join(' ');
  throw new FileJackError(
    'ALREADY_EXISTS',
    `"${to.shown}" already exists${isFolder ? ' and is a directory' : ''}.`,
    resolution,
  );
}

export async function makeWay(plan: Plan, from: Place, to: Place): Promise<void> {
  plan.expectNoPrivateKey(to);
  plan.expectNoRoot(to);
  if (to.entry?.kind === 'dir') plan.notes.add(`the folder "${to.shown}" was replaced whole, not merged`);
  if (to.entry?.kind === 'file') {
    plan.expectWritable(to);
    const isReadable = from.entry?.kind === 'file' && !plan.isPrivateKey(from.path);
    await announceOverwrite(plan, to, isReadable ? plan.view.contentOf(from.path) : undefined);
  }
  await planDelete(plan, to);
}

/** On a file system that ignores case, both names lead to one entry, and the folder lists only the old one. */
export function isAnotherSpelling(plan: Plan, from: Place, to: Place): boolean {
  if (from.path === to.path || fold(from.path) !== fold(to.path) || !from.entry || !to.entry) return false;
  const folder = dirname(to.path);
  return !plan.view.list(folder).names.some((name) => join(folder, name) === to.path);
}
