import { basename } from 'node:path';
import { Folder } from '../fence/folder.js';
import type { Place } from '../fence/place.js';
import type { Job } from '../job.js';
import { splitPath } from '../position.js';
import { type Candidate, Prefilter } from './prefilter.js';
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
  /** Leaves out `.git` and its kin even with `include_ignored`. */
  skipsHistory?: boolean;
}

export interface CandidateBatch {
  readonly files: Candidate[];
  /** The first path of the following batch, if there is one. */
  readonly next: string | undefined;
}

const FIRST_BATCH_FILES = 4000;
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
  // Two batches run at a time, so that ripgrep keeps the processors busy while the walk goes on.
  const running: Prefilter[] = [];
  try {
    for await (const batch of batches(place, query, scope, skipped, job)) {
      running.push(batch.start());
      const finished = running.length > 1 ? running.shift() : undefined;
      if (finished) yield { files: await finished.candidates(), next: batch.firstPath };
    }
    for (const batch of running) yield { files: await batch.candidates(), next: undefined };
  } finally {
    for (const batch of running) batch.abandon();
  }
}

async function* batches(
  place: Place,
  query: Query,
  scope: WalkScope,
  skipped: Skipped,
  job: Job,
): AsyncGenerator<Prefilter> {
  const [fromFolder, fromName] = splitPath(scope.from);
  const start = Folder.open(place, { includeIgnored: scope.include_ignored ?? false });
  const walk = new Walk(start, { from: fromFolder, exclude: scope.exclude, skipsHistory: scope.skipsHistory }, skipped);
  const wants = scope.glob ? walk.matching(scope.glob) : walk.admits.bind(walk);
  let batch = new Prefilter(start, query, skipped, FIRST_BATCH_FILES, job);
  let seen = 0;
  for (const folder of walk.folders()) {
    const first = folder.relative === fromFolder ? folder.seek(fromName) : 0;
    let wanted: number[] = [];
    let isWhole = true;
    for (let index = 0; index < folder.kinds.length; index++) {
      if (job.dueAt(index)) await job.pause();
      if (folder.kinds[index] !== 'file') continue;
      if (index >= first && wants(folder, index)) wanted.push(index);
      else isWhole = false;
    }
    seen += wanted.length;
    for (; wanted.length > 0; isWhole = false) {
      wanted = batch.add(folder, wanted, isWhole);
      if (!batch.isFull) continue;
      yield batch;
      batch = new Prefilter(start, query, skipped, Math.min(2 * batch.capacity, MAX_BATCH_FILES), job);
    }
    if (!job.due) continue;
    job.report(`searching, ${seen} files so far`);
    await job.pause();
  }
  yield batch;
}
