import { dirname, join } from 'node:path';
import { FileJackError, hasCode, messageOf, unlessRefused } from '../errors.js';
import { locate } from '../fence/locate.js';
import { isErrno } from '../fence/os-error.js';
import type { Workspace } from '../fence/workspace.js';
import { Job } from '../job.js';
import { log } from '../log.js';
import { NOT_ALLOWED } from './attributes.js';
import { type Fallbacks, noFallbacks, Plan } from './plan.js';
import { NoHardLinks } from './publish.js';
import type { SeenFiles } from './seen-files.js';
import { discard, discardFile, temporaryPaths } from './staging.js';
import { isHold, isIndivisible, pathsOf, type Step } from './steps.js';
import type { Claim } from './store/claim.js';
import type { Heading } from './store/format.js';
import { StoreFailure } from './store/record.js';
import type { Store } from './store/store.js';
import { Transaction } from './transaction.js';

export interface ChangeRequest<T> {
  /** The name under which it shows in the history. */
  tool: string;
  /** The paths that it is expected to read or write. They are locked before `build` runs. */
  targets: readonly string[];
  /** May run more than once. */
  build(plan: Plan): T | Promise<T>;
  dryRun?: boolean | undefined;
  /** The changes that it takes back, oldest first. */
  undoes?: readonly string[];
  /** True for a permanent delete, which goes ahead unrecorded when the disk has no room for a record. */
  freesSpace?: boolean | undefined;
  caller?: Caller | undefined;
}

/** Who asks for a change. */
export interface Caller {
  /** The name that it gave itself. */
  client?: string | undefined;
  /** Set for a caller whose overwrites are checked against what it has seen. */
  seen?: SeenFiles | undefined;
}

export interface Outcome<T> {
  /** Unset after a dry run, or if there was nothing to do. */
  id: string | undefined;
  steps: readonly Step[];
  notes: string[];
  result: T;
}

const MAX_ATTEMPTS = 8;

/**
 * The one way to change files: lock the paths, plan the steps, write them to the journal, stage the new content in
 * temporary files, and rename those into place. Any failure rolls all of it back.
 */
export async function commit<T>(
  store: Store,
  workspace: Workspace,
  request: ChangeRequest<T>,
  job: Job,
): Promise<Outcome<T>> {
  try {
    return await commitRecorded(store, workspace, request, job);
  } catch (error) {
    if (!request.freesSpace || !isErrno(error instanceof StoreFailure ? error.cause : error, 'ENOSPC', 'EDQUOT'))
      throw error;
  }
  const plan = new Plan(workspace, job, { id: store.newId(), held: store.heldFolder() });
  const result = await request.build(plan);
  for (const { path } of plan.steps) {
    await discard(workspace.disk, path, new Job());
    await workspace.disk.syncDirectory(dirname(path));
  }
  return {
    id: undefined,
    steps: plan.steps,
    notes: [...plan.notes, 'the disk was too full to note it in the history'],
    result,
  };
}

async function commitRecorded<T>(
  store: Store,
  workspace: Workspace,
  request: ChangeRequest<T>,
  job: Job,
): Promise<Outcome<T>> {
  const fallbacks = noFallbacks();
  const seen = request.caller?.seen;
  const { cloud, sharing } = workspace.disk.platform;
  if (cloud ?? sharing) await untilReady(workspace, request.targets, job);
  const scope = request.dryRun ? [] : await scopeOf(workspace, request.targets, job);
  for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
    const claim = scope.length > 0 ? await store.locks.acquire(scope, job) : undefined;
    try {
      // An id that is taken under the lock sorts after those of all earlier changes to the same paths.
      const id = store.newId();
      const plan = new Plan(workspace, job, { id, held: claim?.folders.held ?? store.heldFolder(), fallbacks });
      const result = await request.build(plan);
      await seen?.expectNoUnseenOverwrite(plan);
      if (request.dryRun || plan.steps.length === 0)
        return { id: undefined, steps: plan.steps, notes: [...plan.notes], result };
      // The plan may touch more paths than were foreseen. It is then made again, with those locked too.
      const unlocked = plan.steps.flatMap(pathsOf).filter((path) => !claim?.covers(path));
      for (const path of unlocked) scope.push(path);
      if (!claim || unlocked.length > 0) continue;
      const remember = await seen?.follow(plan);
      if (!(await carryOut(store, claim, plan, request))) continue;
      remember?.();
      for (const step of plan.steps.filter(isHold))
        step.origin = step.op === 'hold' ? join(claim.folders.held, step.name) : step.path;
      return { id, steps: plan.steps, notes: [...plan.notes], result };
    } finally {
      claim?.release();
    }
  }
  throw new FileJackError('CONFLICT', 'The files kept changing during the call. Nothing was changed.', 'Call again.');
}

/** False if the file system refused in a way that another plan can get round. */
async function carryOut(store: Store, claim: Claim, plan: Plan, request: ChangeRequest<unknown>): Promise<boolean> {
  const { tool, caller, undoes: [undoes, ...also] = [] } = request;
  const alsoUndoes = also.length > 0 ? also : undefined;
  const transaction = new Transaction(
    plan,
    claim,
    { id: plan.id, tool, client: caller?.client, undoes, alsoUndoes },
    store,
  );
  const { heading } = transaction;
  try {
    await transaction.run();
  } catch (error) {
    // Recovery lets a single step stand if it was made. After a conflict with another program, even that is rolled
    // back.
    if (await claim.settle(hasCode(error, 'CONFLICT')))
      throw new FileJackError(
        'IO_ERROR',
        `Change ${heading.id} was made, but may not be safely on disk. ${messageOf(error)}`,
        'Check the disk.',
      );
    if (addFallback(plan.fallbacks, transaction.current, error)) return false;
    throw error;
  }
  try {
    if (!isIndivisible(plan.steps) || replacesFile(plan.steps[0])) await removeTemporaryFiles(plan, heading);
  } catch (error) {
    log(`change ${heading.id} left a temporary file behind: ${messageOf(error)}`);
  }
  await store.keep(claim, heading.id, plan.steps);
  return true;
}

/** Removes what a finished change set aside. */
async function removeTemporaryFiles({ steps, workspace: { disk } }: Plan, { id, homes }: Heading): Promise<void> {
  const job = new Job();
  for (const [index, step] of steps.entries()) {
    const { staged, aside } = temporaryPaths(id, homes[index] ?? '', index);
    // Where a file took the place of a file, only the old one is left, and looking first would double the work.
    if (step.op === 'put' && step.before?.kind === 'file' && step.after?.kind === 'file')
      await discardFile(disk, aside);
    else for (const path of [staged, aside]) await discard(disk, path, job);
    if (job.due) await job.pause();
  }
}

/** Notes a way round the failure of `step`, for the next plan to take. False if there is none left to try. */
function addFallback(fallbacks: Fallbacks, step: Step | undefined, error: unknown): boolean {
  if (error instanceof NoHardLinks) {
    fallbacks.lacksHardLinks = true;
    return true;
  }
  if (step?.op === 'move' && isErrno(error, 'EXDEV') && !fallbacks.copyMoves) {
    fallbacks.copyMoves = true;
    return true;
  }
  // A bind mount or a subvolume can share the store's device number and still refuse the rename.
  if (step && isHold(step) && isErrno(error, 'EXDEV') && !fallbacks.copyDeletes) {
    fallbacks.copyDeletes = true;
    return true;
  }
  // A foreign owner or attribute, an unwritable folder, or a file that is a mount point.
  const isRefused = isErrno(error, ...NOT_ALLOWED, 'EBUSY', 'EXDEV', 'EROFS');
  if (!step || !replacesFile(step) || !isRefused || fallbacks.inPlace.has(step.path)) return false;
  fallbacks.inPlace.add(step.path);
  return true;
}

function replacesFile(step: Step | undefined): boolean {
  return step?.op === 'put' && step.before !== null && step.before.kind !== 'dir' && step.after !== null;
}

/**
 * Planning reads files synchronously, so first wait for cloud downloads and for programs that have a file locked. No
 * lock of ours is held meanwhile.
 */
async function untilReady(workspace: Workspace, targets: readonly string[], job: Job): Promise<void> {
  for (const target of targets) {
    const place = unlessRefused(() => locate(workspace, target));
    if (place?.entry?.kind === 'file') await place.ready(job);
    if (targets.length > 16 && job.due) await job.pause();
  }
}

/** What to lock: each target, what it links to, and the highest folder that would have to be made for it. */
async function scopeOf(workspace: Workspace, targets: readonly string[], job: Job): Promise<string[]> {
  const scope: string[] = [];
  for (const target of targets) {
    try {
      const own = locate(workspace, target, { follow: false, forDirectory: true, keepCase: true });
      if (own.entry?.kind === 'link') scope.push(own.path);
      let { path, entry } = own.entry?.kind === 'link' ? locate(workspace, target, { forDirectory: true }) : own;
      while (!entry && !workspace.disk.stat(dirname(path))) path = dirname(path);
      scope.push(path);
    } catch (error) {
      // Planning meets the same fault, and reports it in its place.
      if (!(error instanceof FileJackError) || hasCode(error, 'CANCELLED')) throw error;
    }
    // A short list never yields, so that parallel calls queue in the order in which they came.
    if (targets.length > 16 && job.due) await job.pause();
  }
  return scope;
}
