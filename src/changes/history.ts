import { FileJackError, invalid } from '../errors.js';
import { Workspace } from '../fence/workspace.js';
import type { Job } from '../job.js';
import { type Caller, commit, type Outcome } from './committer.js';
import { Plan } from './plan.js';
import { pathsOf } from './steps.js';
import type { Heading } from './store/format.js';
import { idAt, noSuchChange, type Store, type StoredChange } from './store/store.js';
import { type NetChange, netChange } from './undo/net-change.js';
import { Reversal } from './undo/reversal.js';
import type { Since } from './undo/since.js';

export interface ChangeSummary {
  id: string;
  time: string;
  tool: string;
  /** The name that its maker gave itself. */
  client?: string | undefined;
  /** Absolute; files first. */
  paths: string[];
  /** The change that this one undid, and the later ones that it undid along with it. */
  undoes?: string | undefined;
  alsoUndoes?: string[] | undefined;
  /** The undo that took this one back and still stands. */
  undoneBy?: string | undefined;
}

/** A change's id is made before planning, and its time is taken after. A search by time looks this far back in ids. */
const MAX_PLANNING_MS = 3_600_000;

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
    const { time, tool, client, undoes, alsoUndoes, files, folders } = heading;
    for (const undone of undoes === undefined || undoneBy.has(id) ? [] : [undoes, ...(alsoUndoes ?? [])])
      undoneBy.set(undone, id);
    if (!workspace || isVisible(workspace, heading))
      yield { id, time, tool, client, paths: [...files, ...folders], undoes, alsoUndoes, undoneBy: undoneBy.get(id) };
  }
}

/** A change that reaches outside the workspace does not exist to its caller. */
export function visibleChange(store: Store, workspace: Workspace, id: string): StoredChange {
  const change = store.read(id);
  if (!isVisible(workspace, change.heading)) throw noSuchChange(id);
  return change;
}

/** The ids of the changes since a point, oldest first. `own` are those that "start" means. */
export async function idsSince(
  store: Store,
  workspace: Workspace | undefined,
  since: Since,
  own: ReadonlySet<string> | undefined,
  job: Job,
): Promise<string[]> {
  if (since === 'start' && !own)
    throw invalid(
      'since "start" needs a lasting connection, which has changes of its own.',
      'Give a change id, a duration such as "2h", or a time.',
    );
  const first = [...(own ?? [])].reduce((earliest, id) => (id < earliest ? id : earliest), '~');
  const firstId = since === 'start' ? first : 'id' in since ? since.id : idAt(since.timeMs - MAX_PLANNING_MS);
  const ids: string[] = [];
  for await (const { id, time } of changesIn(store, workspace, job)) {
    if (id < firstId) break;
    if (since === 'start' ? own?.has(id) : 'id' in since || Date.parse(time) >= since.timeMs) ids.push(id);
  }
  if (since !== 'start' && 'id' in since && ids.at(-1) !== since.id) throw noSuchChange(since.id);
  return ids.reverse();
}

/** The combined effect of some changes. It is worked out by planning their undo, which is not carried out. */
export async function netChangeOf(
  store: Store,
  workspace: Workspace,
  ids: readonly string[],
  job: Job,
): Promise<NetChange & { notes: string[] }> {
  const lenient = new Workspace(workspace.disk, workspace.policy.asIfWritable(), workspace.roots);
  const plan = new Plan(lenient, job, { id: store.newId(), held: store.heldFolder() });
  const reversal = new Reversal(plan, 'listing');
  await reversal.reverse(await readAll(store, ids, job));
  return { ...(await netChange(plan, false)), notes: [...reversal.caveats] };
}

export interface UndoRequest {
  /** Oldest first. */
  ids: readonly string[];
  /** True if they are a stretch of the history, and not one change that was asked for by itself. */
  isRange?: boolean;
  dryRun?: boolean | undefined;
  caller?: Caller | undefined;
}

export interface Undone {
  headings: Heading[];
  /** Set after a dry run. */
  preview: NetChange | undefined;
}

/** Takes changes back as one change. */
export async function undo(
  store: Store,
  workspace: Workspace,
  request: UndoRequest,
  job: Job,
): Promise<Outcome<Undone>> {
  const { ids, isRange, dryRun, caller } = request;
  const changes = await readAll(store, ids, job);
  for (const { heading } of changes) {
    if (isVisible(workspace, heading)) continue;
    const message = `Access denied: change ${heading.id} touches paths that are outside the allowed roots, or that policy now denies.`;
    throw new FileJackError('PERMISSION_DENIED', message, `Ask the user to run "filejack undo ${heading.id}".`);
  }
  const build = async (plan: Plan): Promise<Undone> => {
    await new Reversal(plan, isRange ? 'range' : 'one').reverse(changes);
    return {
      headings: changes.map(({ heading }) => heading),
      preview: dryRun ? await netChange(plan, true) : undefined,
    };
  };
  const targets = [...new Set(changes.flatMap(({ steps }) => steps.flatMap(pathsOf)))];
  return commit(store, workspace, { tool: 'undo_change', undoes: ids, targets, dryRun, caller, build }, job);
}

export async function isUndone(store: Store, id: string, job: Job): Promise<boolean> {
  for await (const change of changesIn(store, undefined, job))
    if (change.id <= id) return change.id === id && change.undoneBy !== undefined;
  return false;
}

async function readAll(store: Store, ids: readonly string[], job: Job): Promise<StoredChange[]> {
  const changes: StoredChange[] = [];
  for (const id of ids) {
    changes.push(store.read(id));
    if (job.due) await job.pause();
  }
  return changes;
}
