import { FileJackError, hasCode, invalid } from '../errors.js';
import type { Workspace } from '../fence/workspace.js';
import type { Job } from '../job.js';
import { commit, type Outcome } from './committer.js';
import { planUndo } from './ops/undo.js';
import { pathsOf } from './steps.js';
import type { Heading } from './store/format.js';
import { noSuchChange, type Store, type StoredChange } from './store/store.js';

export interface ChangeSummary {
  id: string;
  time: string;
  tool: string;
  /** Absolute; files first. */
  paths: string[];
  /** The change that this one undid. */
  undoes?: string | undefined;
  /** The undo that took this one back and still stands. */
  undoneBy?: string | undefined;
}

function isVisible(workspace: Workspace, { files, folders }: Heading): boolean {
  return (
    files.every((path) => workspace.permits(path, 'read', false)) &&
    folders.every((path) => workspace.permits(path, 'read', true))
  );
}

/** Newest first. With a workspace, only changes wholly inside it. Damaged records go to `onDamaged`. */
export async function* changesIn(
  store: Store,
  workspace: Workspace | undefined,
  job: Job,
  onDamaged?: (id: string) => void,
): AsyncGenerator<ChangeSummary> {
  const undoneBy = new Map<string, string>();
  const headingOf = store.headingReader();
  for (const id of store.ids()) {
    if (job.due) await job.pause();
    const heading = headingOf(id);
    if (heading === null) onDamaged?.(id);
    if (!heading) continue;
    const { time, tool, undoes, files, folders } = heading;
    if (undoes !== undefined && !undoneBy.has(id)) undoneBy.set(undoes, id);
    if (!workspace || isVisible(workspace, heading))
      yield { id, time, tool, paths: [...files, ...folders], undoes, undoneBy: undoneBy.get(id) };
  }
}

/** A change that reaches outside the workspace does not exist to its caller. */
export function withVisibleChange<T>(
  store: Store,
  workspace: Workspace,
  id: string,
  action: (change: StoredChange) => T | Promise<T>,
): Promise<T> {
  return store.withChange(id, (change) => {
    if (!isVisible(workspace, change.heading)) throw noSuchChange(id);
    return action(change);
  });
}

/** The result is the change that was undone. */
export function undo(store: Store, workspace: Workspace, id: string, job: Job): Promise<Outcome<Heading>> {
  return store.withChange(id, ({ heading, steps }) => {
    if (!isVisible(workspace, heading)) {
      const message = `Access denied: change ${id} touches paths that are outside the allowed roots, or that policy now denies.`;
      throw new FileJackError('PERMISSION_DENIED', message, `Ask the user to run "filejack undo ${id}".`);
    }
    const build = (plan: Parameters<typeof planUndo>[0]): Promise<Heading> => planUndo(plan, steps).then(() => heading);
    return commit(store, workspace, { tool: 'undo_change', undoes: id, targets: steps.flatMap(pathsOf), build }, job);
  });
}

const MAX_REMEMBERED = 100_000;

/** One caller's own changes, so that an undo with no id takes back the latest and never someone else's. */
export class OwnChanges {
  private readonly ids: string[] = [];
  private readonly underWay = new Set<Promise<unknown>>();

  constructor(private readonly store: Store) {}

  track<T>(change: Promise<Outcome<T>>): Promise<Outcome<T>> {
    return this.whileUnderWay(
      change.then((outcome) => {
        if (outcome.id !== undefined && this.ids.push(outcome.id) > 2 * MAX_REMEMBERED)
          this.ids.splice(0, MAX_REMEMBERED);
        return outcome;
      }),
    );
  }

  undo(workspace: Workspace, id: string | undefined, job: Job): Promise<Outcome<Heading>> {
    // "The latest" means nothing until the calls before this one have ended.
    const earlier = Promise.allSettled(id === undefined ? this.underWay : []);
    return this.whileUnderWay(
      earlier.then(() => (id === undefined ? this.undoLatest(workspace, job) : this.undoOne(workspace, id, job))),
    );
  }

  private whileUnderWay<T>(work: Promise<T>): Promise<T> {
    const tracked = work.finally(() => this.underWay.delete(tracked));
    this.underWay.add(tracked);
    return tracked;
  }

  private async undoOne(workspace: Workspace, id: string, job: Job): Promise<Outcome<Heading>> {
    const outcome = await undo(this.store, workspace, id, job);
    const index = this.ids.lastIndexOf(id);
    if (index >= 0) this.ids.splice(index, 1);
    // Undoing an undo does the change again, and that can be taken back in turn.
    else if (outcome.id !== undefined && outcome.result.undoes !== undefined) this.ids.push(outcome.id);
    return outcome;
  }

  private async undoLatest(workspace: Workspace, job: Job): Promise<Outcome<Heading>> {
    for (let id = this.ids.at(-1); id !== undefined; id = this.ids.at(-1)) {
      try {
        return await this.undoOne(workspace, id, job);
      } catch (error) {
        const wasUndoneElsewhere = hasCode(error, 'CONFLICT') && (await this.isUndone(id, job));
        // One that can never be undone is reported once, and the next call goes further back.
        if (wasUndoneElsewhere || hasCode(error, 'UNSUPPORTED', 'NOT_FOUND')) this.ids.pop();
        if (!wasUndoneElsewhere) throw error;
      }
    }
    throw nothingToUndo();
  }

  private async isUndone(id: string, job: Job): Promise<boolean> {
    for await (const change of changesIn(this.store, undefined, job))
      if (change.id <= id) return change.id === id && change.undoneBy !== undefined;
    return false;
  }
}

function nothingToUndo(): FileJackError {
  return new FileJackError(
    'NOT_FOUND',
    'This process has made no change that is left to undo.',
    'Call list_changes, and pass the id of an earlier change.',
  );
}

export function idRequired(): FileJackError {
  return invalid(
    'undo_change needs an id here: only a stdio connection has a latest change of its own.',
    'Pass the change id from the reply that made it, or from list_changes.',
  );
}
