import { FileJackError } from '../errors.js';
import type { Entry } from '../fence/entry.js';
import { Folder } from '../fence/folder.js';
import { closing } from '../fence/open-file.js';
import type { Place } from '../fence/place.js';
import type { CacheSlot } from '../fence/stamp-cache.js';
import type { Job } from '../job.js';
import type { Output } from '../position.js';
import { digest, sha256Of } from '../read/digest.js';
import type { FindOptions } from './find-files.js';
import { statEntries } from './folder-totals.js';
import { sendRanked } from './ranked.js';
import { Skipped } from './skipped.js';
import type { SearchSummary } from './summary.js';
import { Walk } from './walk.js';

/** Files with the same content. */
export interface Duplicates {
  /** Absolute, in walk order. */
  paths: string[];
  /** Of each one. */
  size: number;
  /** What keeping only one would free. Hard links to one file free nothing. */
  wasted: number;
}

interface Listed {
  readonly folder: Folder;
  readonly index: number;
  readonly entry: Entry;
}

/** Most files of one size already differ at their start, so no more of them is read. */
const START_BYTES = 16 << 10;
/** Kept so that later pages, and a call after a time-out, do not read the files again. */
const HASHES: CacheSlot<string> = { capacity: 32 << 20, weigh: (hash) => hash.length };

/** Sends each set of identical files to `output`, the most wasted space first. Empty files do not count. */
export async function findDuplicates(
  place: Place,
  options: Omit<FindOptions, 'pattern'> & { pattern?: string | undefined },
  output: Output<Duplicates>,
  job: Job,
): Promise<SearchSummary & { wasted: number }> {
  const skipped = new Skipped();
  const sets: Duplicates[] = [];
  for (const [size, sameSize] of await filesBySize(place, options, skipped, job)) {
    for (const sameStart of await split(sameSize, 'start', skipped, job)) {
      for (const same of size > START_BYTES ? await split(sameStart, 'whole', skipped, job) : [sameStart])
        sets.push({
          paths: same.map(({ folder, index }) => folder.pathAt(index)),
          size,
          wasted: size * (copiesIn(same) - 1),
        });
    }
  }
  const sent = sets.sort((a, b) => b.wasted - a.wasted).slice(0, options.max_results);
  sendRanked(sent, ({ paths }) => paths.join('\0'), output);
  const wasted = sets.reduce((sum, set) => sum + set.wasted, 0);
  return { found: sets.length, limited: sent.length < sets.length, wasted, skipped };
}

async function filesBySize(
  place: Place,
  { pattern, exclude, recursive, include_ignored = false }: Parameters<typeof findDuplicates>[1],
  skipped: Skipped,
  job: Job,
): Promise<Map<number, Listed[]>> {
  const start = Folder.open(place, { includeIgnored: include_ignored });
  const walk = new Walk(start, { exclude, depth: recursive === false ? 0 : undefined, skipsHistory: true }, skipped);
  const wants = pattern ? walk.matching(pattern) : walk.admits.bind(walk);
  const bySize = new Map<number, Listed[]>();
  for (const folder of walk.folders()) {
    const indexes = folder.kinds.flatMap((kind, index) => (kind === 'file' && wants(folder, index) ? index : []));
    for (const [at, entry] of (await statEntries(folder, indexes, job)).entries())
      if (entry?.kind === 'file' && entry.size > 0)
        addTo(bySize, entry.size, { folder, index: indexes[at] as number, entry });
    if (job.due) await job.pause();
  }
  return bySize;
}

/** Those of `files` that agree in their start or their whole, in sets. */
async function split(files: Listed[], by: 'start' | 'whole', skipped: Skipped, job: Job): Promise<Listed[][]> {
  if (copiesIn(files) < 2) return [];
  const byHash = new Map<string, Listed[]>();
  for (const listed of files) {
    const { workspace } = listed.folder;
    const [path, cache] = [listed.folder.pathAt(listed.index), workspace.cache(HASHES)];
    let hash = cache.get(`${path}\0${by}`, listed.entry);
    try {
      hash ??= await closing(listed.folder.openFile(listed.index), async (file) => {
        const fresh = by === 'start' ? sha256Of(file.read(0, START_BYTES)) : await digest(file, job);
        return cache.set(`${path}\0${by}`, file.entry, `${file.size} ${fresh}`);
      });
      addTo(byHash, hash, listed);
    } catch (error) {
      skipped.failed(workspace.display(path), error);
    }
    if (job.expired) {
      const advice = 'Call again, which does not read the same files twice, or name a smaller folder or a pattern.';
      throw new FileJackError('TIMEOUT', 'The search for duplicates ran out of time.', advice);
    }
    if (job.due) await job.pause();
  }
  return [...byHash.values()].filter((same) => copiesIn(same) > 1);
}

function copiesIn(files: Listed[]): number {
  return new Set(files.map(({ entry }) => `${entry.dev} ${entry.ino}`)).size;
}

function addTo<K>(groups: Map<K, Listed[]>, key: K, file: Listed): void {
  const group = groups.get(key);
  if (group) group.push(file);
  else groups.set(key, [file]);
}
