import { join, sep } from 'node:path';
import { FileJackError, hasCode } from '../../errors.js';
import type { Kind } from '../../fence/entry.js';
import type { Place } from '../../fence/place.js';
import { digestOf, firstDifference } from '../compare.js';
import { mayAccompany } from '../ops/protection.js';
import { planDelete } from '../ops/remove.js';
import { isAnotherSpelling, moveToFreePlace } from '../ops/transfer.js';
import type { Plan } from '../plan.js';
import {
  contentsOf,
  flatten,
  type Hold,
  type Item,
  isHold,
  mapItem,
  type Patch,
  type Put,
  type Step,
} from '../steps.js';
import type { StoredChange } from '../store/store.js';
import { changedSince, FileReversal } from './file-reversal.js';

/**
 * `one` undoes a single change, or refuses. `range` undoes several, and skips what was deleted permanently or is
 * already gone. `listing` only works out how things stood, for a diff, and so goes on past a conflict.
 */
export type Purpose = 'one' | 'range' | 'listing';

/** A restored entry up to this size is hashed. A larger one is later judged by its times. */
const MAX_DIGESTED = { files: 2000, bytes: 16 << 20 };
/** A file's time comes from a clock that can lag by a tick. */
const CLOCK_LAG_MS = 20;
/** FAT keeps whole seconds, or every other one. */
const COARSE_CLOCK_MS = 2000;

/** Plans the reverse of stored changes, under today's policy. It refuses rather than lose anything made since. */
export class Reversal {
  /** For a listing, the ways in which it is not exact. */
  readonly caveats = new Set<string>();
  private readonly files = new Map<string, FileReversal>();
  /** Paths that a change deleted permanently, which earlier changes cannot be taken back on. */
  private lost: string[] = [];
  /**
   * The store's names for entries whose first delete is among these changes. They end up restored, so edits made to
   * them between an undo and a redo are not at risk.
   */
  private readonly comingBack = new Set<string>();
  private isForced = false;

  constructor(
    private readonly plan: Plan,
    private readonly purpose: Purpose,
  ) {}

  /** `changes` are oldest first. */
  async reverse(changes: readonly StoredChange[]): Promise<void> {
    const { plan } = this;
    const firstUses = new Map<string, Hold>();
    for (const step of changes.flatMap(({ steps }) => steps.filter(isHold)))
      if (!firstUses.has(step.name)) firstUses.set(step.name, step);
    for (const { op, name } of firstUses.values()) if (op === 'hold') this.comingBack.add(name);
    for (const { heading, steps } of changes.toReversed()) {
      for (const step of steps.toReversed()) {
        await this.attempt(step, Date.parse(heading.time));
        if (plan.job.due) await plan.job.pause();
      }
    }
    await this.saveFilesIn(undefined);
    for (const step of this.purpose === 'range' ? plan.steps : [])
      if ((step.op === 'put' || isHold(step)) && !plan.view.stat(step.path) && !plan.workspace.disk.stat(step.path))
        step.isTransient = true;
  }

  private async attempt(step: Step, timeMs: number): Promise<void> {
    try {
      if (!this.skipsAsLost(step)) await this.reverseStep(step, timeMs);
    } catch (error) {
      if (this.purpose !== 'listing' || !(error instanceof FileJackError) || hasCode(error, 'CANCELLED')) throw error;
      const shown = this.plan.workspace.display(step.path);
      this.caveats.add(`"${shown}" has since been changed in another way too, which the diff cannot tell apart`);
      if (this.isForced) return;
      this.isForced = true;
      await this.attempt(step, timeMs).finally(() => (this.isForced = false));
    }
  }

  /**
   * Whether to skip a step, as it concerns something that a later change deleted permanently. It also keeps `lost` up
   * to date, tracing each path back through moves to the step that made it.
   */
  private skipsAsLost(step: Step): boolean {
    const from = step.op === 'move' || (step.op === 'put' && step.role === 'arrive') ? step.from : undefined;
    const isLost = this.lost.some((path) => isWithin(path, step.path));
    const isMade = step.op === 'release' || (step.op === 'put' && step.before === null && from === undefined);
    if (from !== undefined)
      this.lost = this.lost.map((path) => (isWithin(step.path, path) ? from + path.slice(step.path.length) : path));
    if (isMade) this.lost = this.lost.filter((path) => !isWithin(step.path, path));
    // An entry that an earlier step had deleted was not there for the permanent delete, and can still be restored.
    if (step.op === 'hold' || (step.op === 'put' && step.after === null)) return false;
    if (isLost && from !== undefined && !this.lost.includes(from)) this.lost.push(from);
    return isLost;
  }

  private async reverseStep(step: Step, timeMs: number): Promise<void> {
    if (step.op === 'patch') return this.reversePatch(step);
    if (step.op === 'move') return this.moveBack(step.path, step.from, step.kind);
    if (isHold(step)) return step.op === 'hold' ? this.release(step) : this.holdAgain(step, timeMs);
    if (step.role === 'arrive') return this.moveBack(step.path, step.from ?? '', step.after?.kind ?? 'file');
    if (step.role === 'permanent')
      return this.giveUpOn(step.path, 'was deleted permanently, so no copy was kept', 'UNSUPPORTED');
    if (step.role !== 'leave') return this.reversePut(step);
  }

  private async reversePatch(step: Patch): Promise<void> {
    const file = await this.fileAt(step.path);
    await file.revertPatch(step, this.isForced);
    if (step.modes) file.revertMode(...step.modes);
  }

  private async reversePut({ path, before, after, role }: Put): Promise<void> {
    const { plan } = this;
    if (before?.kind === 'file' && after?.kind === 'file') {
      const file = await this.fileAt(path);
      await file.revert(before.content, after.content, { isForced: this.isForced, isCopy: role === 'copy' });
      return file.revertMode(before.mode, after.mode);
    }
    const place = this.placeOf(path, (before ?? after)?.kind);
    if (role === 'parent') {
      // A folder made on the way goes only if nothing else has come to live in it.
      const isEmpty = place.entry?.kind === 'dir' && plan.view.list(path).names.length === 0;
      if (after && isEmpty && !plan.workspace.holdsRoot(path))
        plan.put(place, await plan.snapshot(place), null, { role });
      if (before && !place.entry) plan.put(place, null, before, { role });
      return;
    }
    if (after) await this.takeAway(place, after, role === 'copy');
    if (!before) return;
    const mayReturn = mayAccompany(plan, place, { isUndo: true });
    for (const [inner, { kind }] of flatten(path, before)) mayReturn(inner, kind);
    plan.put(await this.freePlace(path, before.kind), null, before);
  }

  /** Deletes what a change made. In a range, what others have put into a folder of ours stays, and so does the folder. */
  private async takeAway(place: Place, made: Item, isSpare: boolean): Promise<void> {
    const { plan } = this;
    const { path, entry } = place;
    if (!entry && this.purpose !== 'one') return;
    if (entry?.kind !== made.kind && !this.isForced) throw changedSince(place.shown);
    if (made.kind === 'file' && entry?.kind === 'file') {
      if (!this.isForced) await (await this.fileAt(path)).expect(made.content);
      this.files.delete(path);
    } else if (entry?.kind === made.kind) {
      await this.saveFilesIn(path);
      const difference = await firstDifference(path, await plan.view.snapshot(path, plan.job), made, plan.job);
      if (difference !== undefined && made.kind === 'dir' && this.purpose !== 'one') {
        for (const [name, child] of made.children)
          await this.takeAway(this.placeOf(join(path, name), child.kind), child, isSpare);
        if (plan.view.list(path).names.length > 0)
          return void plan.notes.add(`kept "${place.shown}", which holds later work`);
      } else if (difference !== undefined && !this.isForced) {
        throw changedSince(
          plan.workspace.permits(difference, 'read', false) ? plan.workspace.display(difference) : place.shown,
        );
      }
    }
    await planDelete(plan, place, { undoing: { isSpare } });
  }

  private async moveBack(path: string, from: string, kind: Kind): Promise<void> {
    await this.saveFilesIn(path);
    const now = this.placeOf(path, kind);
    if (now.entry?.kind !== kind) throw changedSince(now.shown);
    const home = this.placeOf(from, kind);
    await moveToFreePlace(
      this.plan,
      now,
      isAnotherSpelling(this.plan, now, home) ? home : await this.freePlace(from, kind),
    );
  }

  private async release({ path, kind, name, files }: Hold): Promise<void> {
    const { plan } = this;
    const held = join(plan.held, name);
    if (!plan.view.stat(held)) {
      if (this.purpose === 'one' && plan.view.stat(path)) throw changedSince(plan.workspace.display(path));
      return this.giveUpOn(path, 'is no longer in the undo store: it has been restored or pruned', 'NOT_FOUND');
    }
    const place = await this.freePlace(path, kind);
    const mayReturn = mayAccompany(plan, place, { isUndo: true });
    let entries = 0;
    if (kind === 'dir')
      await plan.view.visit(held, plan.job, (inner, innerKind) => {
        entries++;
        mayReturn(path + inner.slice(held.length), innerKind);
      });
    if (!plan.sharesDiskWithStore(place)) {
      const item = await plan.view.snapshot(held, plan.job, { withXattrs: true });
      return plan.put(
        place,
        null,
        mapItem(item, (content) => content),
        { role: 'copy' },
      );
    }
    const item =
      entries <= MAX_DIGESTED.files && this.purpose !== 'listing'
        ? await plan.view.snapshot(held, plan.job)
        : undefined;
    const isSmall = item && contentsOf(item).reduce((sum, { size }) => sum + size, 0) <= MAX_DIGESTED.bytes;
    plan.release(place, { name, files, sha256: isSmall ? await this.digestIfReadable(item) : undefined });
  }

  /** A redo of a delete, which must not take along what was written after the entry came back. */
  private async holdAgain({ path, kind, name, sha256 }: Hold, releasedMs: number): Promise<void> {
    const { plan } = this;
    await this.saveFilesIn(path);
    const place = this.placeOf(path, kind);
    if (!place.entry && this.purpose !== 'one' && !this.comingBack.has(name)) return;
    if (place.entry?.kind !== kind) throw changedSince(place.shown);
    if (!this.comingBack.has(name) && !this.isForced) {
      const item = await plan.view.snapshot(path, plan.job);
      const isOlder = ([, { mtimeMs }]: [string, Item]): boolean =>
        mtimeMs !== undefined && mtimeMs < releasedMs - (mtimeMs % 1000 === 0 ? COARSE_CLOCK_MS : CLOCK_LAG_MS);
      const isSame = sha256 ? sha256 === (await this.digestIfReadable(item)) : [...flatten(path, item)].every(isOlder);
      if (!isSame) throw changedSince(place.shown);
    }
    await planDelete(plan, place, { undoing: { name } });
  }

  private digestIfReadable(item: Item): Promise<string | undefined> {
    return digestOf(item, this.plan.job).catch((error: unknown) =>
      hasCode(error, 'PERMISSION_DENIED') ? undefined : Promise.reject(error),
    );
  }

  private giveUpOn(path: string, why: string, code: 'UNSUPPORTED' | 'NOT_FOUND'): void {
    const message = `"${this.plan.workspace.display(path)}" ${why}`;
    if (this.purpose === 'one') throw new FileJackError(code, `${message}.`, 'Restore it from a backup.');
    this.caveats.add(message);
    this.plan.notes.add(`cannot be brought back: ${message}`);
    this.lost.push(path);
  }

  /** A stored path must still be allowed, and still lead where it did. */
  private placeOf(path: string, kind: Kind | undefined): Place {
    const place = this.plan.locateKnown(path, kind === 'dir');
    if (place.path !== path) throw changedSince(place.shown);
    return place;
  }

  private async freePlace(path: string, kind: Kind): Promise<Place> {
    const place = this.placeOf(path, kind);
    if (!place.entry) return place;
    if (!this.isForced) throw changedSince(place.shown);
    await this.saveFilesIn(path);
    await planDelete(this.plan, place, { undoing: {} });
    return this.placeOf(path, kind);
  }

  private async fileAt(path: string): Promise<FileReversal> {
    const known = this.files.get(path);
    if (known) return known;
    const place = this.placeOf(path, 'file');
    if (place.entry?.kind !== 'file') throw changedSince(place.shown);
    const file = new FileReversal(this.plan, place, await this.plan.file(place));
    this.files.set(path, file);
    return file;
  }

  /** The steps for files come before any that moves or deletes their folder. With no `top`, all of them. */
  private async saveFilesIn(top: string | undefined): Promise<void> {
    const isOneFile = top !== undefined && this.plan.view.stat(top)?.kind !== 'dir';
    for (const path of isOneFile ? [top] : this.files.keys()) {
      if (top !== undefined && !isWithin(top, path)) continue;
      await this.files.get(path)?.save();
      this.files.delete(path);
    }
  }
}

function isWithin(outer: string, inner: string): boolean {
  return inner === outer || inner.startsWith(outer + sep);
}
