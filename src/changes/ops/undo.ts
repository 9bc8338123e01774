import { join } from 'node:path';
import { FileJackError } from '../../errors.js';
import type { Place } from '../../fence/place.js';
import { firstDifference } from '../compare.js';
import { pump, slice } from '../content.js';
import type { Plan } from '../plan.js';
import { flatten, type Item, type Move, type Patch, type Put, type Step } from '../steps.js';
import { mayAccompany } from './protection.js';
import { removable } from './remove.js';
import { isAnotherSpelling, moveToFreePlace } from './transfer.js';

/** Plans the reverse of `steps`, under today's policy. It refuses rather than lose anything made since. */
export async function planUndo(plan: Plan, steps: readonly Step[]): Promise<void> {
  for (const step of steps.toReversed()) {
    if (step.op === 'patch') await undoPatch(plan, step);
    else if (step.op === 'move') await undoMove(plan, step);
    else if (step.role === 'arrive')
      await undoMove(
        plan,
        { op: 'move', path: step.path, from: step.from ?? '', kind: step.after?.kind ?? 'file' },
        step.after,
      );
    else if (step.role !== 'leave') await undoPut(plan, step);
    if (plan.job.due) await plan.job.pause();
  }
}

function changedSince({ workspace }: Plan, path: string): FileJackError {
  return new FileJackError(
    'CONFLICT',
    `"${workspace.display(path)}" has changed since, so undoing would lose something. Nothing was changed.`,
    'Undo the later changes to it first (see list_changes), or read this change with list_changes and its id, and reverse it by editing.',
  );
}

/** A stored path must still be allowed, and still lead where it did. */
function placeOf(plan: Plan, path: string, forDirectory: boolean): Place {
  const place = plan.locateKnown(path, forDirectory);
  if (place.path !== path) throw changedSince(plan, path);
  return place;
}

async function expectAsLeft(plan: Plan, place: Place, expected: Item | null): Promise<Item | null> {
  if (place.entry?.kind !== expected?.kind) throw changedSince(plan, place.path);
  if (!expected) return null;
  const current = await removable(plan, place);
  const difference = await firstDifference(place.path, current, expected, plan.job);
  if (difference !== undefined) throw changedSince(plan, difference);
  return current;
}

async function undoPut(plan: Plan, { path, before, after, role }: Put): Promise<void> {
  const place = placeOf(plan, path, (before ?? after)?.kind === 'dir');
  if (role === 'permanent') {
    throw new FileJackError(
      'UNSUPPORTED',
      `"${place.shown}" was deleted permanently, so no copy was kept.`,
      'Restore it from a backup.',
    );
  }
  if (role === 'parent') {
    // A folder made on the way goes only if nothing else has come to live in it.
    const isEmpty = place.entry?.kind === 'dir' && plan.view.list(path).names.length === 0;
    if (after && isEmpty && !plan.workspace.holdsRoot(path))
      plan.put(place, await plan.snapshot(place), null, { role });
    if (before && !place.entry) plan.put(place, null, before, { role });
    return;
  }
  const current = await expectAsLeft(plan, place, after);
  if (before?.kind === 'file' && current?.kind === 'file') {
    plan.rewrite(place, current, before.content, { mode: current.mode === after?.mode ? before.mode : current.mode });
    return;
  }
  const mayReturn = mayAccompany(plan, place);
  for (const [inner, item] of flatten(path, before, join)) mayReturn(inner, item.kind);
  plan.put(place, current, before);
}

async function undoMove(plan: Plan, step: Move, copied?: Item | null): Promise<void> {
  const [now, home] = [placeOf(plan, step.path, step.kind === 'dir'), placeOf(plan, step.from, step.kind === 'dir')];
  if (now.entry?.kind !== step.kind) throw changedSince(plan, now.path);
  if (home.entry && !isAnotherSpelling(plan, now, home)) throw changedSince(plan, home.path);
  if (copied?.kind === 'file') await expectAsLeft(plan, now, copied);
  if (step.sha256 && step.sha256 !== (await pump((await plan.file(now)).content, plan.job)))
    throw changedSince(plan, now.path);
  await moveToFreePlace(plan, now, home);
}

async function undoPatch(plan: Plan, { path, at, removed, added, head, modes }: Patch): Promise<void> {
  const place = placeOf(plan, path, false);
  if (place.entry?.kind !== 'file' || place.entry.size !== at + added.size) throw changedSince(plan, path);
  const file = await plan.file(place);
  if ((await pump(slice(file.content, at, at + added.size), plan.job)) !== added.sha256) throw changedSince(plan, path);
  if (head && (await pump(slice(file.content, 0, at), plan.job)) !== head) throw changedSince(plan, path);
  await pump(removed, plan.job);
  plan.rewrite(place, file, removed, { at, head, mode: modes && file.mode === modes[1] ? modes[0] : file.mode });
}
