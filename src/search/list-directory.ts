import { staleCursor } from '../errors.js';
import type { Kind } from '../fence/entry.js';
import { Folder } from '../fence/folder.js';
import type { Place } from '../fence/place.js';
import type { Job } from '../job.js';
import { type Position, type Sink, splitPath } from '../position.js';
import { FolderTotals, statEntries, type Totals } from './folder-totals.js';
import { Skipped } from './skipped.js';
import type { SearchSummary } from './summary.js';
import { Walk } from './walk.js';

export interface ListOptions {
  recursive?: boolean | undefined;
  max_depth?: number | undefined;
  details?: boolean | undefined;
  sort?: 'name' | 'size' | 'modified' | undefined;
  include_ignored?: boolean | undefined;
}

export interface ListedEntry {
  /** Relative to the listed folder, with forward slashes. */
  path: string;
  kind: Kind;
  size?: number | undefined;
  modifiedMs?: number | undefined;
  /** For a folder, in a recursive or detailed listing. */
  holds?: Totals;
}

/** Sends a folder's entries to `sink` a level at a time, so that a listing cut anywhere is still an overview. */
export async function listDirectory(
  place: Place,
  options: ListOptions,
  sink: Sink<ListedEntry>,
  job: Job,
): Promise<SearchSummary> {
  const levels = options.max_depth ?? (options.recursive ? Number.POSITIVE_INFINITY : 1);
  const isTree = options.recursive === true || levels > 1;
  const start = Folder.open(place, { includeIgnored: !isTree || options.include_ignored === true });
  const summary: SearchSummary = { found: 0, skipped: new Skipped() };
  // Walks pass through the upper levels again and again, so what they skip is noted only by `lister`.
  const passing = new Skipped();
  const lister = new Lister(new Walk(start, {}, summary.skipped), options, isTree, sink, job);
  const depthOf = (relative: string): number => relative.split('/').length - 1;
  let [from] = splitPath(sink.from?.path);
  for (let depth = depthOf(from), mayGoDeeper = true; mayGoDeeper && depth < levels; depth++, from = '') {
    mayGoDeeper = from !== '';
    for (const folder of new Walk(start, { from, depth }, passing).folders()) {
      if (job.due) await job.pause();
      if (depthOf(folder.relative) !== depth) continue;
      if (lister.sent > 0 && job.expired)
        return { ...summary, found: lister.sent, resumeAt: { path: folder.relative } };
      mayGoDeeper = true;
      if (!(await lister.send(folder))) return { ...summary, found: lister.sent };
    }
  }
  return { ...summary, found: lister.sent };
}

class Lister {
  sent = 0;
  private readonly needsStat: boolean;
  private readonly totals: FolderTotals | undefined;

  constructor(
    private readonly walk: Walk,
    private readonly options: ListOptions,
    isTree: boolean,
    private readonly sink: Sink<ListedEntry>,
    private readonly job: Job,
  ) {
    const withSizes = options.details === true || options.sort === 'size';
    this.needsStat = withSizes || options.sort === 'modified';
    this.totals = isTree || withSizes ? new FolderTotals(walk, withSizes, job) : undefined;
  }

  /** False once the sink is full. */
  send(folder: Folder): Promise<boolean> {
    const [fromFolder, fromName] = splitPath(this.sink.from?.path);
    const resumes = folder.relative === fromFolder && fromName !== '';
    const { sort = 'name' } = this.options;
    if (sort === 'name') return this.sendByName(folder, resumes ? folder.seek(fromName) : 0);
    return this.sendSorted(folder, sort, resumes ? this.sink.from : undefined);
  }

  private async sendByName(folder: Folder, first: number): Promise<boolean> {
    for (let index = first; index < folder.names.length; index++) {
      if (!this.walk.admits(folder, index)) continue;
      const kind = folder.kinds[index] ?? 'special';
      const isBare = !this.needsStat && !(kind === 'dir' && this.totals);
      const entry = isBare
        ? { path: folder.relative + folder.nameAt(index), kind }
        : (await this.describe(folder, [index]))[0];
      if (entry && !this.add(entry, { path: entry.path })) return false;
    }
    return true;
  }

  private async sendSorted(folder: Folder, sort: 'size' | 'modified', from: Position | undefined): Promise<boolean> {
    const entries = await this.describe(
      folder,
      [...folder.names.keys()].filter((index) => this.walk.admits(folder, index)),
    );
    const key = (entry: ListedEntry): number => (sort === 'size' ? entry.size : entry.modifiedMs) ?? 0;
    entries.sort((a, b) => key(b) - key(a));
    const first = from?.index ?? 0;
    if (from && entries[first]?.path !== from.path) throw staleCursor('The order of the listing');
    return entries.slice(first).every((entry, index) => this.add(entry, { path: entry.path, index: first + index }));
  }

  private add(entry: ListedEntry, at: Position): boolean {
    this.sent++;
    return this.sink.add(entry, at);
  }

  private async describe(folder: Folder, indexes: number[]): Promise<ListedEntry[]> {
    const stats = this.needsStat ? await statEntries(folder, indexes, this.job) : [];
    const entries: ListedEntry[] = [];
    for (const [i, index] of indexes.entries()) {
      const kind = folder.kinds[index] ?? 'special';
      const entry: ListedEntry = { path: folder.relative + folder.nameAt(index), kind };
      if (kind === 'dir' && this.totals) entry.holds = await this.totals.of(folder, index);
      if (stats[i]) Object.assign(entry, { size: entry.holds?.bytes ?? stats[i].size, modifiedMs: stats[i].mtimeMs });
      entries.push(entry);
    }
    return entries;
  }
}
