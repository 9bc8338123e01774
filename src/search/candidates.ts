import { basename } from 'node:path';
import { Folder } from '../fence/folder.js';
import type { Place } from '../fence/place.js';
import type { Job } from '../job.js';
import { splitPath } from '../position.js';
import type { Candidate } from './candidate.js';
import { type Filtered, IndexFilter } from './index/index-filter.js';
import { Prefilter } from './prefilter.js';
import type { Query } from './query.js';
import type { Skipped } from './skipped.js';
import { Walk } from './walk.js';
import { fileMatches } from './walk-glob.js';

export interface Scope {
  glob?: string | undefined;
  exclude?: readonly string[] | undefined;
  include_ignored?: boolean | undefined;
}

interface WalkScope extends Scope {
  /** The path to start at. */
  from?: string | undefined;
  /** Set by a replace. Leaves out `.git` and other version control folders even with `include_ignored`. */
  skipsHistory?: boolean;
}

export interface CandidateBatch {
  readonly files: Candidate[];
  /** The first path of the following batch, if there is one. */
  readonly next: string | undefined;
}

const FIRST_BATCH_FILES = 4000;
const LATER_PAGE_FILES = 1000;
const FILTERED_AT_ONCE = 1000;
const MAX_BATCH_FILES = 24_000;

/** The files at or below `place` that are worth opening, in walk order. */
export async function* findCandidates(
  place: Place,
  query: Query,
  scope: WalkScope,
  skipped: Skipped,
  job: Job,
): AsyncGenerator<CandidateBatch> {
  if (place.existing().kind !== 'dir') {
    place.expectFile();
    await place.ready(job);
    if (scope.glob && !fileMatches(place, scope.glob)) skipped.unmatchedGlob = scope.glob;
    else if (scope.exclude?.some((glob) => fileMatches(place, glob))) skipped.add('exclude matches it', place.shown);
    else
      yield {
        files: [{ path: place.path, relative: basename(place.path), open: () => place.open() }],
        next: undefined,
      };
    return;
  }
  const purpose = { isReplace: scope.skipsHistory === true, isLaterPage: scope.from !== undefined };
  // A later page of a replace's dry run ends after a fixed number of candidates. The index would change where that is.
  const indexFilter =
    purpose.isReplace && purpose.isLaterPage
      ? undefined
      : await IndexFilter.begin(place.workspace, query, purpose, job);
  // Two batches run at a time, so that ripgrep keeps the processors busy while the walk goes on.
  const running: Prefilter[] = [];
  try {
    for await (const batch of batches(place, query, scope, indexFilter, skipped, job)) {
      if (batch.isFull && batch.scans) await indexFilter?.expectLongScan();
      running.push(batch.start());
      const finished = running.length > 1 ? running.shift() : undefined;
      if (finished) yield { files: await finished.candidates(), next: batch.firstPath };
    }
    for (const batch of running) yield { files: await batch.candidates(), next: undefined };
  } finally {
    for (const batch of running) batch.abandon();
    indexFilter?.end();
  }
}

async function* batches(
  place: Place,
  query: Query,
  scope: WalkScope,
  indexFilter: IndexFilter | undefined,
  skipped: Skipped,
  job: Job,
): AsyncGenerator<Prefilter> {
  const [fromFolder, fromName] = splitPath(scope.from);
  const start = Folder.open(place, { includeIgnored: scope.include_ignored ?? false, byStat: scope.skipsHistory });
  const walk = new Walk(start, { from: fromFolder, exclude: scope.exclude, skipsHistory: scope.skipsHistory }, skipped);
  const wants = scope.glob ? walk.matching(scope.glob) : walk.admits.bind(walk);
  const capacity = scope.from === undefined ? FIRST_BATCH_FILES : LATER_PAGE_FILES;
  let batch = new Prefilter(start, query, skipped, capacity, job, indexFilter);
  const isNarrowed = Boolean(scope.glob || scope.exclude?.length || scope.skipsHistory);
  let seen = 0;
  for (const folder of walk.folders()) {
    indexFilter?.visit(folder);
    const first = folder.relative === fromFolder ? folder.seek(fromName) : 0;
    // A huge folder is judged a file at a time, so that other calls can run in between.
    const takesAll = !isNarrowed && first === 0 && folder.kinds.length <= FILTERED_AT_ONCE;
    const wanted = (takesAll && folder.filesIfNoneIgnored()) || (await selected(folder, first, wants, job));
    seen += wanted.length;
    const [head] = wanted;
    if (head !== undefined) batch.firstPath ??= folder.relative + folder.nameAt(head);
    let { left, preselected, examined } =
      indexFilter && wanted.length > FILTERED_AT_ONCE
        ? await filterInParts(indexFilter, folder, wanted, job)
        : (indexFilter?.filter(folder, wanted) ?? { left: wanted, preselected: undefined, examined: 0 });
    if (scope.from !== undefined) batch.addEffort(examined);
    while (left.length > 0 || batch.isFull) {
      if (left.length > 0) left = batch.add(folder, left, preselected);
      if (!batch.isFull) continue;
      yield batch;
      batch = new Prefilter(start, query, skipped, Math.min(2 * batch.capacity, MAX_BATCH_FILES), job, indexFilter);
    }
    if (!job.due) continue;
    job.report(`searching, ${seen} files so far`);
    await job.pause();
  }
  yield batch;
}

/** The folder's files from the index `first` on that `wants` takes. */
async function selected(
  folder: Folder,
  first: number,
  wants: (folder: Folder, index: number) => boolean,
  job: Job,
): Promise<number[]> {
  const wanted: number[] = [];
  for (let index = first; index < folder.kinds.length; index++) {
    if (job.dueAt(index)) await job.pause();
    if (folder.kinds[index] === 'file' && wants(folder, index)) wanted.push(index);
  }
  return wanted;
}

async function filterInParts(
  indexFilter: IndexFilter,
  folder: Folder,
  wanted: readonly number[],
  job: Job,
): Promise<Filtered> {
  const parts: Filtered[] = [];
  for (let from = 0; from < wanted.length; from += FILTERED_AT_ONCE) {
    parts.push(indexFilter.filter(folder, wanted.slice(from, from + FILTERED_AT_ONCE)));
    if (job.due) await job.pause();
  }
  const preselected = new Set(parts.flatMap((part) => [...(part.preselected ?? [])]));
  return {
    left: parts.flatMap(({ left }) => left),
    preselected: preselected.size > 0 ? preselected : undefined,
    examined: parts.reduce((sum, { examined }) => sum + examined, 0),
  };
}
