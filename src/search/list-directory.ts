import { staleCursor } from '../errors.js';
import type { Kind } from '../fence/entry.js';
import { Folder } from '../fence/folder.js';
import type { Place } from '../fence/place.js';
import type { CacheSlot } from '../fence/stamp-cache.js';
import type { Job } from '../job.js';
import { type Fields, type Output, type Position, type Sink, splitPath } from '../position.js';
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

/** `path` is relative to the listed folder. `rank` is the entry's place in its own folder, if sorted by size or time. */
const LIST_POSITION = { path: 'string', rank: 'number?' } as const satisfies Fields;

/** The order that a first page found, so that later pages need not examine every entry again. */
const ORDERS: CacheSlot<{ call: string; names: readonly string[]; order: number[] }> = {
  capacity: 32 << 20,
  weigh: ({ names }) => 72 * names.length,
};

/** Sends a folder's entries to `output` a level at a time, so that a listing cut anywhere is still an overview. */
export async function listDirectory(
  place: Place,
  options: ListOptions,
  output: Output<ListedEntry>,
  job: Job,
): Promise<SearchSummary> {
  const sink = output.open(LIST_POSITION);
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
      if (lister.sent > 0 && job.expired) {
        sink.stopAt({ path: folder.relative });
        return { ...summary, found: lister.sent, timedOut: true };
      }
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
    private readonly isTree: boolean,
    private readonly sink: Sink<ListedEntry, typeof LIST_POSITION>,
    private readonly job: Job,
  ) {
    const withSizes = options.details === true || options.sort === 'size';
    this.needsStat = withSizes || options.sort === 'modified';
    this.totals = isTree || withSizes ? new FolderTotals(walk, withSizes, job) : undefined;
  }

  /** False once the sink is full. */
  async send(folder: Folder): Promise<boolean> {
    const [fromFolder, fromName] = splitPath(this.sink.from?.path);
    const resumes = folder.relative === fromFolder && fromName !== '';
    const { sort = 'name' } = this.options;
    if (sort === 'name') return this.sendFrom(folder, undefined, resumes ? folder.seek(fromName) : 0);
    const first = resumes ? (this.sink.from?.rank ?? 0) : 0;
    const agreesWithCursor = (order: number[]): boolean => folder.nameAt(order[first] ?? -1) === fromName;
    const cache = folder.workspace.cache(ORDERS);
    const known = resumes ? cache.get(folder.path) : undefined;
    const call = JSON.stringify([sort, this.options.include_ignored, this.isTree]);
    if (known?.call === call && known.names === folder.names && agreesWithCursor(known.order))
      return this.sendFrom(folder, known.order, first);
    const order = await this.sorted(folder, sort);
    if (resumes && !agreesWithCursor(order)) throw staleCursor('The order of the listing');
    if (await this.sendFrom(folder, order, first)) return true;
    const entry = folder.workspace.disk.stat(folder.path);
    if (entry) cache.set(folder.path, entry, { call, names: folder.names, order });
    return false;
  }

  /** With no `order`, entries go by name. */
  private async sendFrom(folder: Folder, order: number[] | undefined, first: number): Promise<boolean> {
    for (let rank = first; rank < (order ?? folder.names).length; rank++) {
      if (this.job.dueAt(rank)) await this.job.pause();
      const index = order?.[rank] ?? rank;
      if (!this.walk.admits(folder, index)) continue;
      const kind = folder.kinds[index] ?? 'special';
      const isBare = !this.needsStat && !(kind === 'dir' && this.totals);
      const entry = isBare
        ? { path: folder.relative + folder.nameAt(index), kind }
        : (await this.describe(folder, [index]))[0];
      if (entry && !this.add(entry, { path: entry.path, rank: order && rank })) return false;
    }
    return true;
  }

  private async sorted(folder: Folder, sort: 'size' | 'modified'): Promise<number[]> {
    const indexes: number[] = [];
    for (let index = 0; index < folder.names.length; index++) {
      if (this.job.dueAt(index)) await this.job.pause();
      if (this.walk.admits(folder, index)) indexes.push(index);
    }
    const entries = await this.describe(folder, indexes);
    return entries
      .map((entry, i) => ({ index: indexes[i] ?? 0, key: (sort === 'size' ? entry.size : entry.modifiedMs) ?? 0 }))
      .sort((a, b) => b.key - a.key)
      .map(({ index }) => index);
  }

  private add(entry: ListedEntry, at: Position<typeof LIST_POSITION>): boolean {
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
