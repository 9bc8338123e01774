import { basename, dirname, join, sep } from 'node:path';
import { FileJackError, invalid, unlessRefused } from '../../errors.js';
import { isSameInode } from '../../fence/entry.js';
import { succeeds } from '../../fence/os-error.js';
import type { Place } from '../../fence/place.js';
import { count } from '../../text/format.js';
import { asTyped, fold } from '../../text/names.js';
import { pump } from '../content.js';
import type { Filter } from '../overlay.js';
import type { Plan } from '../plan.js';
import { type Item, mapItem } from '../steps.js';
import { removable, unprotected } from './remove.js';
import { writableFile } from './write.js';

export interface TransferOptions {
  overwrite?: boolean | undefined;
}

export const OVERWRITE_ADVICE = 'Or set overwrite to replace it, with all that it holds.';
const MAX_HASHED_MOVE_BYTES = 16 << 20;

/** Gives the target as it was understood. */
export async function planMove(
  plan: Plan,
  fromPath: string,
  asked: string,
  { overwrite }: TransferOptions = {},
): Promise<string> {
  const from = plan.locate(fromPath, { follow: false });
  const toPath = targetOf(plan, from, asked);
  const forDirectory = from.entry?.kind === 'dir';
  // Renaming a file to the spelling that people type must not be taken for the file itself.
  const respells =
    asTyped(basename(toPath)) === asTyped(basename(from.path)) && basename(toPath) !== basename(from.path);
  const to = plan.locate(toPath, { follow: false, forDirectory, exactName: respells });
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
  if (to.entry && !changesOnlyCase) plan.put(to, await replaceable(plan, to), null);
  await moveToFreePlace(plan, from, to);
  return toPath;
}

/** As in `mv`, a target that ends in a slash is a folder to go into. A folder may still take a new name that way. */
function targetOf(plan: Plan, from: Place, asked: string): string {
  if (!plan.workspace.paths.namesFolder(asked)) return asked;
  const isRenamed = from.entry?.kind === 'dir' && !plan.locate(asked, { intent: 'read', forDirectory: true }).entry;
  const name = basename(from.path);
  return isRenamed ? asked : asked + (/^file:/i.test(asked) ? encodeURIComponent(name) : name);
}

function leadsInto(plan: Plan, link: string, place: Place): boolean {
  const target = unlessRefused(() => plan.locate(link, { intent: 'read' }));
  return target !== undefined && holds(place, target);
}

function holds(outer: Place, inner: Place): boolean {
  return outer.workspace.paths.below(outer.path, inner.path) !== undefined;
}

export async function moveToFreePlace(plan: Plan, from: Place, to: Place): Promise<void> {
  const [mayLeave, mayArrive] = [unprotected(plan, from), unprotected(plan, to)];
  const takes: Filter = (path, entry) =>
    mayLeave(path, entry) && mayArrive(to.path + path.slice(from.path.length), entry);
  const item = await plan.snapshot(from, takes);
  if (plan.fallbacks.copyMoves) {
    const whole = await removable(plan, from);
    // What arrives is a new file, so later steps must not expect the old one's identity.
    const copy = mapItem(whole, (content) => content);
    plan.put(to, null, copy, { role: 'arrive', from: from.path });
    plan.put(from, whole, null, { role: 'leave' });
    return;
  }
  const isHashed = item.kind === 'file' && item.content.size <= MAX_HASHED_MOVE_BYTES && isReadable(item);
  plan.move(from, to, { kind: item.kind, sha256: isHashed ? await pump(item.content, plan.job) : undefined });
}

/** Gives the target as it was understood. */
export async function planCopy(
  plan: Plan,
  fromPath: string,
  asked: string,
  { overwrite }: TransferOptions = {},
): Promise<string> {
  const { workspace } = plan;
  const from = plan.locate(fromPath, { intent: 'read' });
  const toPath = targetOf(plan, from, asked);
  const to = plan.locate(toPath, { forDirectory: from.entry?.kind === 'dir' });
  if (from.existing().kind !== 'dir') workspace.policy.checkSize(from.expectFile().size, from.shown);
  checkEnds(from, to, overwrite);
  let leftOut = 0;
  const source = await plan.snapshot(from, (path, entry) => {
    const isFolder = entry.kind === 'dir';
    const target = to.path + path.slice(from.path.length);
    const isTaken =
      entry.kind !== 'special' &&
      workspace.permits(path, 'read', isFolder) &&
      workspace.permits(target, 'write', isFolder);
    if (isTaken && entry.kind === 'file') workspace.policy.checkSize(entry.size, workspace.display(path));
    leftOut += Number(!isTaken);
    return isTaken;
  });
  if (leftOut > 0)
    plan.notes.add(
      `left out of the copy: ${count(leftOut, 'entry', 'entries')} that policy protects, or that is a pipe, socket or device`,
    );
  if (source.kind === 'file' && to.entry)
    plan.rewrite(to, await writableFile(plan, to), source.content, { role: 'copy' });
  else plan.put(to, to.entry ? await replaceable(plan, to) : null, asNew(source), { role: 'copy' });
  return toPath;
}

/** A copy belongs to this user and dates from now. It does not inherit set-user-id or set-group-id. */
function asNew(item: Item): Item {
  const mode = item.mode === undefined ? undefined : item.mode & (item.kind === 'dir' ? 0o7777 : 0o777);
  const attributes = { mode, uid: undefined, gid: undefined, mtimeMs: undefined, seen: undefined };
  if (item.kind !== 'dir') return { ...item, ...attributes };
  return { ...item, ...attributes, children: item.children.map(([name, child]) => [name, asNew(child)]) };
}

function checkEnds(from: Place, to: Place, overwrite = false): void {
  if (from.path === to.path)
    throw invalid(`"${from.shown}" and "${to.shown}" are the same.`, 'Give a different target.');
  if (holds(from, to)) throw invalid(`"${to.shown}" is inside "${from.shown}".`, 'Give a target outside the source.');
  if (!to.entry) return;
  const inside = `To put it inside that folder, name the full target: "${to.shown.replace(/[\\/]$/, '')}${sep}${basename(from.path)}".`;
  const isFolder = to.entry.kind === 'dir';
  const fits = isFolder === (from.entry?.kind === 'dir') && !holds(to, from);
  if (overwrite && fits) return;
  const resolution = [isFolder ? inside : 'Choose another name.', ...(fits ? [OVERWRITE_ADVICE] : [])].join(' ');
  throw new FileJackError(
    'ALREADY_EXISTS',
    `"${to.shown}" already exists${isFolder ? ' and is a directory' : ''}.`,
    resolution,
  );
}

function replaceable(plan: Plan, place: Place): Promise<Item> {
  if (place.entry?.kind === 'file') plan.expectWritable(place);
  if (place.entry?.kind === 'dir') plan.notes.add(`the folder "${place.shown}" was replaced whole, not merged`);
  return removable(plan, place);
}

/** On a file system that ignores case, both names lead to one entry, and the folder lists only the old one. */
export function isAnotherSpelling(plan: Plan, from: Place, to: Place): boolean {
  if (from.path === to.path || fold(from.path) !== fold(to.path) || !isSameInode(from.entry, to.entry)) return false;
  const folder = dirname(to.path);
  return !plan.view.list(folder).names.some((name) => join(folder, name) === to.path);
}

function isReadable({ content }: Item & { kind: 'file' }): boolean {
  return succeeds(['EACCES'], () => content.open().close?.());
}
