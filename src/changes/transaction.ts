import type { Disk } from '../fence/disk.js';
import { downloadAll } from '../fence/downloads.js';
import { isUnmodified } from '../fence/entry.js';
import { about, OsError } from '../fence/os-error.js';
import { Job } from '../job.js';
import { type Content, changedMeanwhile, Interference } from './content.js';
import { contentsToKeep } from './keeping.js';
import { OtherWriters } from './other-writers.js';
import type { Plan } from './plan.js';
import { publishPatch, publishPut, renameToFreeName } from './publish.js';
import { Flushes, homesOf, Stager, temporaryPaths } from './staging.js';
import {
  asMove,
  contentsOf,
  foldersOf,
  isAboutFolder,
  isIndivisible,
  mapStep,
  pathsOf,
  type Step,
  showsOnDisk,
} from './steps.js';
import type { Claim } from './store/claim.js';
import type { Blob, Heading } from './store/format.js';
import type { Store } from './store/store.js';

const SMALL_FILE_BYTES = 1 << 20;

/**
 * Carries out one plan: write the journal, stage the new content, flush both, publish each step, and flush again. If it
 * throws, the caller must roll it back with `Claim.settle`.
 */
export class Transaction {
  readonly heading: Heading;
  /** The step that was under way, for the error. */
  current: Step | undefined;
  private readonly disk: Disk;
  private readonly steps: Step[];
  private readonly flushes = new Flushes();
  private blobs = new Map<Content, Blob>();

  constructor(
    private readonly plan: Plan,
    private readonly claim: Claim,
    about: Pick<Heading, 'id' | 'tool' | 'client' | 'undoes' | 'alsoUndoes'>,
    private readonly store: Store,
  ) {
    const { workspace, steps } = plan;
    this.disk = workspace.disk;
    this.steps = steps;
    const paths = (ofFolders: boolean): string[] => [
      ...new Set(steps.filter((step) => isAboutFolder(step) === ofFolders).flatMap(pathsOf)),
    ];
    const roots = [...new Set(steps.flatMap(pathsOf).flatMap((path) => workspace.rootOf(path)?.root.real ?? []))];
    this.heading = {
      ...about,
      time: new Date().toISOString(),
      retention: store.retention,
      roots,
      files: paths(false),
      folders: paths(true),
      homes: homesOf(steps),
    };
  }

  async run(): Promise<void> {
    try {
      await this.prepare();
      this.plan.job.throwIfCancelled();
      this.claim.expectHeld();
      await this.publish();
    } catch (error) {
      await this.flushes.finish().catch(() => {});
      // An error may name a temporary file, so it is restated with the step's own path.
      const { workspace } = this.plan;
      // An entry inside a folder may be one that the caller must not know of.
      if (error instanceof Interference) {
        const isKnown = workspace.permits(error.path, 'read', false);
        throw error.restated(workspace.display(isKnown ? error.path : (this.current?.path ?? '')));
      }
      const step = this.current;
      if (!(error instanceof OsError) || !step) throw error;
      throw about(workspace.display(step.op === 'move' && error.code === 'BUSY' ? step.from : step.path), error);
    }
  }

  private async prepare(): Promise<void> {
    const { record } = this.claim;
    const { job } = this.plan;
    await this.awaitOtherPrograms();
    const kept = await contentsToKeep(this.steps, this.store, job);
    // The heading names every folder that may get a temporary file, so it is written before any of those.
    record.append('heading', this.heading);
    // Flush it too, or a power cut could leave temporary files that no journal knows of. For one small file, that
    // leftover is not worth the wait.
    const staged = this.steps.flatMap((step) => (step.op === 'put' && step.after ? step.after : []));
    if (staged.some((item) => this.steps.length > 1 || item.kind !== 'file' || item.content.size > SMALL_FILE_BYTES))
      await this.claim.sync();
    const stager = new Stager(this.disk, this.flushes, job);
    for (const [index, step] of this.steps.entries()) {
      if (step.op !== 'put' || !step.after) continue;
      this.current = step;
      job.report(`writing ${index + 1} of ${this.steps.length}`);
      await stager.stage(
        this.temporaryPaths(index).staged,
        step.after,
        step.before?.kind === 'file' && step.after.kind === 'file' ? step.path : undefined,
      );
    }
    this.flushes.start();
    this.blobs = await record.appendData(kept, job);
    const toBlob = (content: Content): Blob =>
      this.blobs.get(content) ?? { size: content.size, sha256: stager.hashes.get(content) ?? '' };
    record.append(
      'steps',
      this.steps.map((step) => mapStep(this.asRecorded(step), toBlob)),
    );
    await this.flushes.add(() => this.claim.sync());
    await this.flushes.finish();
  }

  /** A file that another program has locked stops the change before any of it is made. */
  private async awaitOtherPrograms(): Promise<void> {
    const { disk, plan } = this;
    for (const step of (disk.platform.sharing ?? disk.platform.cloud) ? this.steps : []) {
      this.current = step;
      if (step.op === 'patch') await disk.untilOpenable(step.path, 'update');
      // Out of its synced folder, a file could no longer be fetched.
      if (step.op === 'hold' && step.origin)
        await downloadAll(disk, step.origin, plan.workspace.display(step.path), plan.job);
      if (plan.job.due) await plan.job.pause();
    }
    this.current = undefined;
  }

  /** From here on the change is not cancelled: finishing is quicker than going back. */
  private async publish(): Promise<void> {
    const { disk, steps, claim } = this;
    const job = new Job();
    const indivisible = isIndivisible(steps);
    const dirty = new Set<string>();
    const writers = new OtherWriters(disk);
    for (const [index, step] of steps.entries()) {
      this.current = step;
      if (index > 0 && !showsOnDisk(step)) await this.markReached(index, dirty);
      if (step.op === 'put') {
        const kept = step.before?.kind === 'file' ? this.kept(step.before.content) : undefined;
        // Planning again helps only if that would write this file in place.
        const mayEmptyName = this.plan.fallbacks.lacksHardLinks || !disk.platform.fileCalls() || step.role === 'copy';
        const files = { ...this.temporaryPaths(index), isRevertible: !indivisible, kept, mayEmptyName };
        await publishPut(disk, step, files, writers, job);
      } else if (step.op === 'patch') {
        await publishPatch(disk, { ...step, added: this.kept(step.added) ?? step.added }, writers, job);
      } else {
        const { from, path } = asMove(step, claim.folders.held);
        if (step.op === 'hold' && step.seen && !isUnmodified(step.seen, disk.stat(from))) throw changedMeanwhile(from);
        await renameToFreeName(disk, from, path);
      }
      for (const folder of foldersOf(step, claim.folders.held)) dirty.add(folder);
      if (job.due) await job.pause();
    }
    await this.flushFolders(dirty);
    await writers.expectNoLateWrites(job);
    claim.record.append('commit', true);
    if (!indivisible) await claim.record.sync();
  }

  /** The record's copy of some content. */
  private kept(content: Content): Content | undefined {
    const blob = this.blobs.get(content);
    return blob && this.claim.record.contentOf(blob);
  }

  /** Records that a step is about to begin, once all earlier steps have been flushed. Recovery relies on that order. */
  private async markReached(index: number, dirty: Set<string>): Promise<void> {
    await this.flushFolders(dirty);
    this.claim.record.append('reached', index);
    await this.claim.record.sync();
  }

  private async flushFolders(dirty: Set<string>): Promise<void> {
    for (const folder of dirty) await this.flushes.add(() => this.disk.syncDirectory(folder));
    dirty.clear();
    await this.flushes.finish();
  }

  private temporaryPaths(index: number): ReturnType<typeof temporaryPaths> {
    return temporaryPaths(this.heading.id, this.heading.homes[index] ?? '', index);
  }

  /** If there was no room to keep a `spare` item, its removal is recorded as permanent. */
  private asRecorded(step: Step): Step {
    if (step.op !== 'put' || step.role !== 'spare') return step;
    if (contentsOf(step.before).every((content) => this.blobs.has(content))) return { ...step, role: undefined };
    this.plan.notes.add('the copy was too large to keep, so this undo cannot be undone');
    return {
      ...step,
      role: 'permanent',
      before: step.before?.kind === 'dir' ? { ...step.before, children: [] } : step.before,
    };
  }
}
