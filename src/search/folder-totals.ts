import type { Folder } from '../fence/folder.js';
import type { Job } from '../job.js';
import type { Walk } from './walk.js';

/** What a folder holds, at any depth. */
export interface Totals {
  files: number;
  bytes: number;
  /** False if time ran out or a folder could not be read, so that the figures are lower bounds. */
  complete: boolean;
}

/**
 * Totals have their own time limit. Cut short by the call's deadline, they and their order would differ from page to
 * page.
 */
const PATIENCE_MS = 5000;
const STAT_BATCH = 1000;

/** Adds up folders for one call, each only once. */
export class FolderTotals {
  private readonly known = new Map<string, Totals>();
  private readonly deadline: number;

  constructor(
    private readonly walk: Walk,
    private readonly withSizes: boolean,
    private readonly job: Job,
  ) {
    this.deadline = performance.now() + PATIENCE_MS;
  }

  async of(parent: Folder, index: number): Promise<Totals> {
    const path = parent.pathAt(index);
    let totals = this.known.get(path);
    if (!totals) {
      const folder = performance.now() < this.deadline && this.walk.enter(parent, index);
      totals = folder ? await this.add(folder) : { files: 0, bytes: 0, complete: false };
      this.known.set(path, totals);
    }
    return totals;
  }

  private async add(folder: Folder): Promise<Totals> {
    const totals = { files: 0, bytes: 0, complete: true };
    const files: number[] = [];
    for (let index = 0; index < folder.names.length; index++) {
      if (this.job.dueAt(index)) await this.job.pause();
      if (!this.walk.admits(folder, index)) continue;
      if (folder.kinds[index] !== 'dir') {
        files.push(index);
        continue;
      }
      const inner = await this.of(folder, index);
      totals.files += inner.files;
      totals.bytes += inner.bytes;
      totals.complete &&= inner.complete;
    }
    totals.files += files.length;
    for (const entry of this.withSizes ? await statEntries(folder, files, this.job) : [])
      totals.bytes += entry?.size ?? 0;
    if (this.job.due) {
      this.job.report(`added up ${this.known.size} folders`);
      await this.job.pause();
    }
    return totals;
  }
}

export async function statEntries(folder: Folder, indexes: number[], job: Job): Promise<ReturnType<Folder['stat']>> {
  const entries: ReturnType<Folder['stat']> = [];
  for (let from = 0; from < indexes.length; from += STAT_BATCH) {
    entries.push(...folder.stat(indexes.slice(from, from + STAT_BATCH)));
    if (job.due) await job.pause();
  }
  return entries;
}
