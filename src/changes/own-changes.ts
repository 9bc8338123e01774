import { FileJackError, invalid } from '../errors.js';
import type { Workspace } from '../fence/workspace.js';
import type { Job } from '../job.js';
import { type Caller, type ChangeRequest, commit, type Outcome } from './committer.js';
import { Interference } from './content.js';
import { idsSince, isUndone, type Undone, undo } from './history.js';
import { noteBrokenJson } from './ops/json-check.js';
import { releaseSpool } from './ops/spool.js';
import type { Plan } from './plan.js';
import type { Store } from './store/store.js';
import { parseSince } from './undo/since.js';

export interface UndoOptions {
  id?: string | undefined;
  since?: string | undefined;
  dry_run?: boolean | undefined;
}

const MAX_REMEMBERED = 100_000;

/** One caller's own changes, so that an undo with no id takes back the latest and never someone else's. */
export class OwnChanges {
  /** All of them, undos included, oldest first. */
  private readonly made = new Set<string>();
  /** Those that an undo with no id would take back, the next one last. */
  private standing: string[] = [];
  /** Those whose undo has been refused once. */
  private readonly refused = new Set<string>();
  private readonly underWay = new Set<Promise<unknown>>();

  /** `isLasting` is false where calls cannot be tied to one caller, as over HTTP. There is then no latest change. */
  constructor(
    private readonly store: Store,
    private readonly isLasting = true,
  ) {}

  commit<T>(workspace: Workspace, request: ChangeRequest<T>, job: Job): Promise<Outcome<T>> {
    const plans: Plan[] = [];
    const build = async (plan: Plan): Promise<T> => {
      plans.push(plan);
      const result = await request.build(plan);
      await noteBrokenJson(plan);
      return result;
    };
    const change = commit(this.store, workspace, { ...request, build }, job).finally(() => plans.forEach(releaseSpool));
    return this.whileUnderWay(change.then((outcome) => this.remember(outcome, true)));
  }

  async idsSince(workspace: Workspace, since: string, job: Job): Promise<string[]> {
    await Promise.allSettled(this.underWay);
    return idsSince(this.store, workspace, parseSince(since), this.isLasting ? this.made : undefined, job);
  }

  undo(workspace: Workspace, { id, since, dry_run }: UndoOptions, caller: Caller, job: Job): Promise<Outcome<Undone>> {
    const run = async (ids: string[]): Promise<Outcome<Undone>> => {
      const outcome = await undo(this.store, workspace, { ids, isRange: Boolean(since), dryRun: dry_run, caller }, job);
      if (dry_run) return outcome;
      const undone = new Set(ids);
      const left = this.standing.filter((each) => !undone.has(each));
      // Undoing an undo does the change again, and that can be taken back in turn.
      const isRedo = left.length === this.standing.length && outcome.result.headings[0]?.undoes !== undefined;
      this.standing = left;
      return this.remember(outcome, isRedo);
    };
    if (id && since)
      throw invalid('Give either id or since, and not both.', 'since takes an id too: that change and all later ones.');
    if (since) return this.whileUnderWay(this.idsSince(workspace, since, job).then(run));
    if (id) return this.whileUnderWay(run([id]));
    if (!this.isLasting)
      throw invalid(
        'undo_change needs an id or since here: only a stdio connection has a latest change of its own.',
        'Pass the change id from the reply that made it, or from list_changes.',
      );
    // "The latest" means nothing until the calls before this one have ended.
    return this.whileUnderWay(Promise.allSettled(this.underWay).then(() => this.undoLatest(run, !dry_run, job)));
  }

  /**
   * Undoes the latest change that stands. If that is refused, the caller is told, and the next call skips that change.
   */
  private async undoLatest(
    run: (ids: string[]) => Promise<Outcome<Undone>>,
    isReal: boolean,
    job: Job,
  ): Promise<Outcome<Undone>> {
    const passedOver: string[] = [];
    for (const id of this.standing.toReversed()) {
      try {
        const outcome = await run([id]);
        if (outcome.steps.length === 0 && (await isUndone(this.store, id, job))) continue;
        return { ...outcome, notes: [...passedOver, ...outcome.notes] };
      } catch (error) {
        if (!(error instanceof FileJackError) || isTemporary(error)) throw error;
        if (await isUndone(this.store, id, job)) continue;
        if (this.refused.has(id)) {
          passedOver.splice(0, 1, `passed over change ${id}, which cannot be undone`);
          continue;
        }
        if (isReal) this.refused.add(id);
        throw new FileJackError(
          error.code,
          error.message,
          `${error.resolution} Another undo_change with no id goes on to the change before ${id}.`,
        );
      }
    }
    throw new FileJackError(
      'NOT_FOUND',
      'This process has made no change that is left to undo.',
      'Call list_changes, and pass the id of an earlier change, or of an undo to take that back.',
    );
  }

  private remember<T>(outcome: Outcome<T>, stands: boolean): Outcome<T> {
    const { id } = outcome;
    if (id === undefined) return outcome;
    const [oldest = ''] = this.made.add(id);
    if (this.made.size > MAX_REMEMBERED) this.made.delete(oldest);
    if (stands && this.standing.push(id) > 2 * MAX_REMEMBERED) this.standing.splice(0, MAX_REMEMBERED);
    return outcome;
  }

  private whileUnderWay<T>(work: Promise<T>): Promise<T> {
    const tracked = work.finally(() => this.underWay.delete(tracked));
    this.underWay.add(tracked);
    return tracked;
  }
}

/** Whether the same undo may well work in a moment. */
function isTemporary(error: FileJackError): boolean {
  return ['BUSY', 'CANCELLED', 'TIMEOUT'].includes(error.code) || error instanceof Interference;
}
