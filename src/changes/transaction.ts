import { dirname } from 'node:path';
import { FileJackError } from '../errors.js';
import type { Disk } from '../fence/disk.js';
import { about, OsError } from '../fence/os-error.js';
import { Job } from '../job.js';
import { formatSize } from '../text/format.js';
import { type Content, Interference } from './content.js';
import { OtherWriters } from './other-writers.js';
import type { Plan } from './plan.js';
import { publishPatch, publishPut, renameToFreeName } from './publish.js';
import { Flushes, homesOf, Stager, sideNames } from './staging.js';
import { contentsOf, isAboutFolder, isIndivisible, mapStep, pathsOf, type Step } from './steps.js';
import type { Claim } from './store/claim.js';
import type { Blob, Heading } from './store/format.js';

/** New text up to this size is kept too, so that the change can be shown as a diff later. */
const MAX_KEPT_RESULT_BYTES = 8 << 20;

/** Carries out one plan: record, stage, flush, publish, flush. If it throws, `settle` takes it back. */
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
    about: Pick<Heading, 'id' | 'tool' | 'undoes'>,
    private readonly maxKeptBytes: number,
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
      // Side names are ours; the caller knows only the step's own path.
      const { workspace } = this.plan;
      // An entry inside a folder may be one that the caller must not know of.
      if (error instanceof Interference) {
        const isKnown = workspace.permits(error.path, 'read', false);
        throw error.restated(workspace.display(isKnown ? error.path : (this.current?.path ?? '')));
      }
      throw error instanceof OsError && this.current ? about(workspace.display(this.current.path), error) : error;
    }
  }

  private async prepare(): Promise<void> {
    const { record } = this.claim;
    const { job } = this.plan;
    const kept = this.contentsToKeep();
    // The heading names every folder that may get a side name, so it comes first.
    record.append('heading', this.heading);
    const stager = new Stager(this.disk, this.flushes, job);
    for (const [index, step] of this.steps.entries()) {
      if (step.op !== 'put' || !step.after) continue;
      this.current = step;
      job.report(`writing ${index + 1} of ${this.steps.length}`);
      await stager.stage(
        this.sideNames(index).staged,
        step.after,
        step.before?.kind === 'file' && step.after.kind === 'file',
      );
    }
    // The staged files are being flushed meanwhile.
    this.blobs = await record.appendData(kept, job);
    const toBlob = (content: Content): Blob =>
      this.blobs.get(content) ?? { size: content.size, sha256: stager.hashes.get(content) ?? '' };
    const forgetting = (step: Step): Step =>
      step.op === 'put' && step.role === 'permanent' && step.before?.kind === 'dir'
        ? { ...step, before: { ...step.before, children: [] } }
        : step;
    record.append(
      'steps',
      this.steps.map((step) => mapStep(forgetting(step), toBlob)),
    );
    await this.flushes.add(this.claim.sync());
    await this.flushes.finish();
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
      if (step.op === 'put') {
        const kept = step.before?.kind === 'file' ? this.kept(step.before.content) : undefined;
        await publishPut(disk, step, { ...this.sideNames(index), isRevertible: !indivisible, kept }, writers, job);
      } else {
        if (index > 0) await this.markReached(index, dirty);
        if (step.op === 'move') renameToFreeName(disk, step.from, step.path);
        else await publishPatch(disk, { ...step, added: this.kept(step.added) ?? step.added }, writers, job);
      }
      if (step.op !== 'patch') for (const path of pathsOf(step)) dirty.add(dirname(path));
      if (job.due) await job.pause();
    }
    await this.flushFolders(dirty);
    await writers.expectNoneLate(job);
    claim.record.append('commit', true);
    if (!indivisible) await claim.record.sync();
  }

  /** The record's copy of some content. */
  private kept(content: Content): Content | undefined {
    const blob = this.blobs.get(content);
    return blob && this.claim.record.contentOf(blob);
  }

  /** A mark says that all before it is on disk. */
  private async markReached(index: number, dirty: Set<string>): Promise<void> {
    await this.flushFolders(dirty);
    this.claim.record.append('reached', index);
    await this.claim.record.sync();
  }

  private async flushFolders(dirty: Set<string>): Promise<void> {
    for (const folder of dirty) await this.flushes.add(this.disk.syncDirectory(folder));
    dirty.clear();
    await this.flushes.finish();
  }

  private sideNames(index: number): ReturnType<typeof sideNames> {
    return sideNames(this.heading.id, this.heading.homes[index] ?? '', index);
  }

  /** What undo needs must fit in the store. What only a later diff needs is kept if there is room. */
  private contentsToKeep(): Content[] {
    const needed = new Set<Content>();
    const wanted = new Set<Content>();
    for (const step of this.steps) {
      if (step.op === 'patch') needed.add(step.removed).add(step.added);
      if (step.op !== 'put' || step.role === 'permanent' || step.role === 'leave' || step.role === 'arrive') continue;
      for (const content of contentsOf(step.before)) needed.add(content);
      if (step.after?.kind === 'file' && step.role !== 'copy' && step.after.content.size <= MAX_KEPT_RESULT_BYTES)
        wanted.add(step.after.content);
    }
    const sizeOf = (contents: Set<Content>): number => [...contents].reduce((sum, { size }) => sum + size, 0);
    if (sizeOf(needed) > this.maxKeptBytes) {
      throw new FileJackError(
        'TOO_LARGE',
        `Undoing this would need a copy of ${formatSize(sizeOf(needed))}, and the undo store holds ${formatSize(this.maxKeptBytes)}. Nothing was changed.`,
        'If the old content may be lost for good, remove it with delete_file or remove_directory and permanent: true. Or ask the user to raise undo_max_bytes.',
      );
    }
    return [...(sizeOf(needed) + sizeOf(wanted) <= this.maxKeptBytes / 2 ? new Set([...needed, ...wanted]) : needed)];
  }
}
