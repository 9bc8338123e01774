import { basename, dirname, join, sep } from 'node:path';
import { FileJackError, invalid, unlessRefused } from '../../errors.js';
import { type Entry, isSameInode } from '../../fence/entry.js';
import type { Place } from '../../fence/place.js';
import { showName, someOf } from '../../text/format.js';
import { asTyped, fold } from '../../text/names.js';
import { SETGID } from '../attributes.js';
import type { Plan } from '../plan.js';
import { type Item, mapItem } from '../steps.js';
import { announceOverwrite } from './overwrite.js';
import { mayMove } from './protection.js';
import { planDelete, removable } from './remove.js';
import { writableFile } from './write.js';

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
  if (to.entry && !changesOnlyCase) await makeWay(plan, from, to);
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
  const { kind } = from.existing();
  const check = mayMove(plan, from, to);
  check(from.path, kind);
  if (!plan.fallbacks.copyMoves) {
    if (kind === 'dir') await plan.view.visit(from.path, plan.job, check);
    return plan.move(from, to, kind);
  }
  const whole = await removable(plan, from, check);
  // What arrives is a new file, so later steps must not expect the old one's identity.
  const copy = mapItem(whole, (content) => content);
  plan.put(to, null, copy, { role: 'arrive', from: from.path });
  plan.put(from, whole, null, { role: 'leave' });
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
  plan.expectNoPrivateKey(from);
  const leftOut: string[] = [];
  let hidesAny = false;
  const source = await plan.snapshot(from, (path, entry) => {
    const isFolder = entry.kind === 'dir';
    const isKnown = workspace.permits(path, 'read', isFolder);
    hidesAny ||= !isKnown;
    const why = isKnown ? whyNotCopied(plan, path, to.path + path.slice(from.path.length), entry) : undefined;
    if (why) leftOut.push(`${showName(workspace.display(path))}${isFolder ? '/' : ''} (${why})`);
    return isKnown && !why;
  });
  if (leftOut.length > 0) plan.notes.add(`left out of the copy: ${someOf(leftOut)}`);
  if (hidesAny) plan.notes.add('left out of the copy: content that policy hides, such as a .env file');
  if (source.kind === 'file' && to.entry) {
    const file = await writableFile(plan, to);
    await announceOverwrite(plan, to, source.content);
    plan.rewrite(to, file, source.content, { role: 'copy' });
    return toPath;
  }
  if (to.entry) await makeWay(plan, from, to);
  plan.put(to, null, asNew(source), { role: 'copy' });
  return toPath;
}

function whyNotCopied(plan: Plan, path: string, target: string, { kind, size }: Entry): string | undefined {
  const { workspace } = plan;
  if (kind === 'special') return 'a pipe, socket or device';
  if (!workspace.permits(target, 'write', kind === 'dir')) return 'its copy would have a protected name';
  if (kind !== 'file') return undefined;
  workspace.policy.checkSize(size, workspace.display(path));
  return plan.isPrivateKey(path) ? 'a private key' : undefined;
}

/** A copy belongs to this user and dates from now. A shared folder keeps its group, and a program loses its powers. */
function asNew(item: Item, isShared = false): Item {
  const mode = item.mode === undefined ? undefined : item.mode & (item.kind === 'dir' ? 0o7777 : 0o777);
  const keepsGroup = isShared || ((mode ?? 0) & SETGID) !== 0;
  const xattrs = Object.fromEntries(
    Object.entries(item.xattrs ?? {}).filter(([name]) => /^(?:user|system)\./.test(name)),
  );
  const attributes = {
    mode,
    uid: undefined,
    gid: keepsGroup ? item.gid : undefined,
    mtimeMs: undefined,
    xattrs,
    seen: undefined,
  };
  if (item.kind !== 'dir') return { ...item, ...attributes };
  return { ...item, ...attributes, children: item.children.map(([name, child]) => [name, asNew(child, keepsGroup)]) };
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

async function makeWay(plan: Plan, from: Place, to: Place): Promise<void> {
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
  if (from.path === to.path || fold(from.path) !== fold(to.path) || !isSameInode(from.entry, to.entry)) return false;
  const folder = dirname(to.path);
  return !plan.view.list(folder).names.some((name) => join(folder, name) === to.path);
}
