import { dirname, sep } from 'node:path';
import type { Kind } from '../../fence/entry.js';
import type { Workspace } from '../../fence/workspace.js';
import { diffHunks } from '../../text/diff.js';
import { count, showName } from '../../text/format.js';
import { compareWalkOrder } from '../../text/names.js';
import { isSameContent } from '../compare.js';
import { EMPTY } from '../content.js';
import { textFor } from '../describe.js';
import { Overlay } from '../overlay.js';
import type { Plan } from '../plan.js';

/** An entry in one of the two states of the tree. */
interface Side {
  readonly view: Overlay;
  readonly path: string;
  readonly kind: Kind;
}

interface Difference {
  readonly old: Side | undefined;
  readonly next: Side | undefined;
  /** False for an entry that has only moved. */
  readonly isEdited: boolean;
}

export interface NetChange {
  /** A line for each file. */
  readonly summary: string[];
  /** Each file's part of the diff, which is made only when it is asked for. */
  readonly diffs: (() => Promise<string>)[];
}

/** A folder that came, went or moved whole gets one line if it has more files than this. */
const MAX_LISTED_FILES = 20;

/**
 * The difference between the disk and the state that a plan would leave: from the disk to that state if `isUndo`, and
 * otherwise the other way round.
 */
export async function netChange(plan: Plan, isUndo: boolean): Promise<NetChange> {
  const found = await differences(plan);
  const all = found.map(({ old, next, isEdited }) =>
    isUndo ? { old: next, next: old, isEdited } : { old, next, isEdited },
  );
  const pathOf = ({ old, next }: Difference): string => (next ?? old)?.path ?? '';
  all.sort((a, b) => compareWalkOrder(pathOf(a), pathOf(b)));
  const { lines, folded } = summaryOf(plan.workspace, all);
  const files = all.filter(({ old, next }) => (old ?? next)?.kind !== 'dir');
  // Order: deletions whose name is reused, so that the patch applies; edits; plain moves; and last the files of folders
  // that the summary gives one line.
  const taken = new Set(files.map(({ next }) => next?.path));
  const rank = (each: Difference): number =>
    !each.next && taken.has(each.old?.path) ? -1 : 2 * Number(folded.has(each)) + Number(!each.isEdited);
  const diffs = files.toSorted((a, b) => rank(a) - rank(b)).map((each) => () => diffOf(plan, each));
  return { summary: lines, diffs };
}

async function differences(plan: Plan): Promise<Difference[]> {
  const { view: planned, workspace } = plan;
  const changed = new Set(
    planned.changedPaths().filter((path) => workspace.rootOf(path) && !path.startsWith(plan.held + sep)),
  );
  const isTop = (path: string): boolean =>
    path === dirname(path) || (!changed.has(dirname(path)) && isTop(dirname(path)));
  const tops = [...changed].filter(isTop);
  const [then, now] = [await entriesOf(plan, planned, tops), await entriesOf(plan, new Overlay(workspace.disk), tops)];
  const pairs: [Side | undefined, Side | undefined][] = [];
  const pairUp = (counterpartOf: (side: Side) => string | undefined): void => {
    for (const old of then.values()) {
      const next = now.get(counterpartOf(old) ?? '');
      if (next?.kind !== old.kind) continue;
      pairs.push([old, next]);
      then.delete(old.path);
      now.delete(next.path);
    }
  };
  pairUp(({ path }) => planned.sourceOf(path));
  pairUp(({ path }) => path);
  for (const old of then.values()) pairs.push([old, undefined]);
  for (const next of now.values()) pairs.push([undefined, next]);
  const found: Difference[] = [];
  for (const [old, next] of pairs) {
    const isEdited = !old || !next || (planned.originOf(old.path) !== next.path && !(await isSame(plan, old, next)));
    if (isEdited || old?.path !== next?.path) found.push({ old, next, isEdited });
    if (plan.job.due) await plan.job.pause();
  }
  return found;
}

/** All at and below `tops` that the caller may know of. */
async function entriesOf({ workspace, job }: Plan, view: Overlay, tops: string[]): Promise<Map<string, Side>> {
  const entries = new Map<string, Side>();
  const add = (path: string, kind: Kind | undefined): void => {
    if (kind && workspace.permits(path, 'read', kind === 'dir')) entries.set(path, { view, path, kind });
  };
  for (const top of tops) {
    const kind = view.stat(top)?.kind;
    add(top, kind);
    if (kind === 'dir') await view.visit(top, job, add);
  }
  return entries;
}

async function isSame({ job }: Plan, a: Side, b: Side): Promise<boolean> {
  if (a.kind === 'link') return a.view.readLink(a.path) === b.view.readLink(b.path);
  return (
    a.kind !== 'file' ||
    (modeOf(a) === modeOf(b) && isSameContent(a.view.contentOf(a.path), b.view.contentOf(b.path), job))
  );
}

/** As git writes it. */
function modeOf({ view, path, kind }: Side): string {
  return kind === 'link' ? '120000' : (view.stat(path)?.mode ?? 0) & 0o100 ? '100755' : '100644';
}

/** A folder has a line only if it stands for all its files, or has none. `all` is in walk order. */
function summaryOf(workspace: Workspace, all: Difference[]): { lines: string[]; folded: Set<Difference> } {
  const name = ({ path, kind }: Side): string => showName(workspace.display(path)) + (kind === 'dir' ? '/' : '');
  const lineOf = ({ old, next, isEdited }: Difference): string => {
    if (!old || !next) return `${next ? 'create' : 'delete'} ${name((next ?? old) as Side)}`;
    return old.path === next.path
      ? `change ${name(next)}`
      : `move ${name(old)} to ${name(next)}${isEdited ? ', and change it' : ''}`;
  };
  const goesWith = (folder: Difference, { old, next, isEdited }: Difference): boolean => {
    const [from, to] = [old?.path.slice(folder.old?.path.length), next?.path.slice(folder.next?.path.length)];
    return !old === !folder.old && !next === !folder.next && (!old || !next || (from === to && !isEdited));
  };
  const [lines, folded] = [[] as string[], new Set<Difference>()];
  for (const [index, each] of all.entries()) {
    const side = (each.next ?? each.old) as Side;
    if (folded.has(each)) continue;
    let end = index + 1;
    const isInside = (other?: Difference): boolean =>
      (other?.next ?? other?.old)?.path.startsWith(side.path + sep) === true;
    while (side.kind === 'dir' && isInside(all[end])) end++;
    const inside = all.slice(index + 1, end).filter((other) => goesWith(each, other));
    const files = inside.filter(({ old, next }) => (old ?? next)?.kind !== 'dir').length;
    if (files > MAX_LISTED_FILES) for (const other of inside) folded.add(other);
    if (files > MAX_LISTED_FILES) lines.push(`${lineOf(each)} (${count(files, 'file')})\n`);
    else if (end === index + 1) lines.push(`${lineOf(each)}\n`);
  }
  return { lines, folded };
}

/** In git's form with no prefixes, so that `git apply -p0` and `apply_changes` take it. */
async function diffOf({ workspace, job }: Plan, { old, next, isEdited }: Difference): Promise<string> {
  const [from = '', to = ''] = [old ?? next, next ?? old].map((side) => showName(workspace.display(side?.path ?? '')));
  const [oldMode, newMode] = [old && modeOf(old), next && modeOf(next)];
  let header = `diff --git ${from} ${to}\n`;
  if (!old || !next) header += `${next ? 'new' : 'deleted'} file mode ${newMode ?? oldMode}\n`;
  else if (oldMode !== newMode) header += `old mode ${oldMode}\nnew mode ${newMode}\n`;
  if (from !== to) header += `rename from ${from}\nrename to ${to}\n`;
  if (!isEdited) return header;
  const textOf = (side: Side | undefined): string | undefined | Promise<string | undefined> => {
    if (side?.kind === 'link') return side.view.readLink(side.path);
    return textFor(
      workspace,
      [old?.path ?? [], next?.path ?? []].flat(),
      side?.kind === 'file' ? side.view.contentOf(side.path) : EMPTY,
    );
  };
  const [before, after] = [await textOf(old), await textOf(next)];
  const [oldLabel, newLabel] = [old ? from : '/dev/null', next ? to : '/dev/null'];
  if (before === undefined || after === undefined) return `${header}Binary files ${oldLabel} and ${newLabel} differ\n`;
  const hunks = await diffHunks(before, after, job);
  return hunks === '' ? header : `${header}--- ${oldLabel}\n+++ ${newLabel}\n${hunks}`;
}
