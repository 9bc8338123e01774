import { basename } from 'node:path';
import { documentKind } from '../documents/kinds.js';
import { Folder } from '../fence/folder.js';
import type { OpenFile } from '../fence/open-file.js';
import type { Place } from '../fence/place.js';
import { Ripgrep } from '../fence/ripgrep.js';
import type { Job } from '../job.js';
import { splitPath } from '../position.js';
import type { Query } from './query.js';
import type { Skipped } from './skipped.js';
import { Walk } from './walk.js';

export interface Scope {
  glob?: string | undefined;
  exclude?: readonly string[] | undefined;
  include_ignored?: boolean | undefined;
}

/** A file that may hold a match. Nothing about its content is known until it is opened through the fence. */
export interface Candidate {
  readonly path: string;
  /** Relative to the searched folder. */
  readonly relative: string;
  open(): OpenFile;
}

export interface CandidateBatch {
  readonly files: Candidate[];
  /** The first path of the following batch, if there is one. */
  readonly next: string | undefined;
}

/** Some of a folder's files. `unsifted` ones are candidates whatever ripgrep says. */
interface Share {
  readonly folder: Folder;
  readonly indexes: number[];
  readonly unsifted: Set<number>;
}

const FIRST_BATCH_FILES = 4000;
const MAX_BATCH_FILES = 24_000;
/** Well within each platform's limit on a command line, with room for the pattern. */
const MAX_ARGUMENT_CHARS = process.platform === 'win32' ? 4000 : 100_000;

/** The files at or below `place` that are worth opening, in walk order, starting at the path `from`. */
export async function* findCandidates(
  place: Place,
  query: Query,
  scope: Scope & { from?: string | undefined },
  skipped: Skipped,
  job: Job,
): AsyncGenerator<CandidateBatch> {
  if (place.existing().kind !== 'dir') {
    place.expectFile();
    yield { files: [{ path: place.path, relative: basename(place.path), open: () => place.open() }], next: undefined };
    return;
  }
  // Two batches run at a time, so that ripgrep keeps the processors busy while the walk goes on.
  const running: Batch[] = [];
  try {
    for await (const batch of batches(place, scope, skipped, job)) {
      running.push(batch.start(place.path, query, job));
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
  scope: Scope & { from?: string | undefined },
  skipped: Skipped,
  job: Job,
): AsyncGenerator<Batch> {
  const [fromFolder, fromName] = splitPath(scope.from);
  const start = Folder.open(place, { includeIgnored: scope.include_ignored ?? false });
  const walk = new Walk(start, { from: fromFolder, exclude: scope.exclude }, skipped);
  const wants = scope.glob ? walk.matching(scope.glob) : walk.admits.bind(walk);
  let batch = new Batch(FIRST_BATCH_FILES);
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
      batch = new Batch(Math.min(2 * batch.capacity, MAX_BATCH_FILES));
    }
    if (!job.due) continue;
    job.report(`searching, ${seen} files so far`);
    await job.pause();
  }
  yield batch;
}

/** One run of ripgrep over paths that passed policy. It only sifts: what it names is read again through the fence. */
class Batch {
  firstPath: string | undefined;
  private readonly shares: Share[] = [];
  private readonly operands: string[] = [];
  private files = 0;
  private chars = 0;
  private ripgrep: Ripgrep | undefined;
  private named: Promise<string[]> | undefined;

  constructor(readonly capacity: number) {}

  get isFull(): boolean {
    return this.files >= this.capacity || this.chars >= MAX_ARGUMENT_CHARS;
  }

  /** Takes as many of a folder's files as fit, and gives back the rest. A whole folder costs one argument. */
  add(folder: Folder, indexes: number[], isWhole: boolean): number[] {
    const limit = folder.workspace.policy.options.max_file_size;
    // An oversized file is never sifted, so that being listed as skipped tells nothing of its content.
    const sizes = limit ? folder.stat(indexes) : [];
    const needsFence = (index: number, i: number): boolean =>
      documentKind(folder.nameAt(index)) !== undefined ||
      !folder.pathAt(index).isWellFormed() ||
      (sizes[i]?.size ?? 0) > (limit ?? 0);
    const unsifted = new Set(indexes.filter(needsFence));
    this.firstPath ??= folder.relative + folder.nameAt(indexes[0] ?? 0);
    let taken = 0;
    if (isWhole && unsifted.size === 0) {
      this.addOperand(`./${folder.relative}`);
      taken = indexes.length;
    }
    for (const index of indexes.slice(taken)) {
      if (!unsifted.has(index)) this.addOperand(`./${folder.relative}${folder.nameAt(index)}`);
      taken++;
      if (this.chars >= MAX_ARGUMENT_CHARS) break;
    }
    this.shares.push({ folder, indexes: indexes.slice(0, taken), unsifted });
    this.files += taken;
    return indexes.slice(taken);
  }

  start(folder: string, query: Query, job: Job): this {
    if (this.operands.length === 0) return this;
    const options = [
      '--files-with-matches',
      '--null',
      '--max-depth=1',
      '--no-mmap',
      '--path-separator=/',
      ...query.loose,
    ];
    this.ripgrep = new Ripgrep(options, { folder, paths: this.operands }, job);
    this.named = namedBy(this.ripgrep);
    // A failure is seen when the batch's turn comes, or not at all if it is abandoned.
    this.named.catch(() => {});
    return this;
  }

  async candidates(): Promise<Candidate[]> {
    const named = new Map<string, Set<string>>();
    for (const path of (await this.named) ?? []) {
      const [folder, name] = splitPath(path.slice(2));
      named.set(folder, (named.get(folder) ?? new Set()).add(name));
    }
    return this.shares.flatMap(({ folder, indexes, unsifted }) => {
      const names = named.get(folder.relative);
      if (!names && unsifted.size === 0) return [];
      return indexes
        .filter((index) => unsifted.has(index) || names?.has(folder.nameAt(index)) || names?.has(''))
        .map((index) => ({
          path: folder.pathAt(index),
          relative: folder.relative + folder.nameAt(index),
          open: () => folder.openFile(index),
        }));
    });
  }

  abandon(): void {
    this.ripgrep?.abandon();
  }

  private addOperand(path: string): void {
    this.operands.push(path);
    this.chars += path.length + 3;
  }
}

/** The files that matched, and those that could not be read: opening them tells the caller why. */
async function namedBy(ripgrep: Ripgrep): Promise<string[]> {
  const paths: string[] = [];
  for await (const records of ripgrep.records('\0')) paths.push(...records);
  for (const [, path = ''] of ripgrep.stderr.matchAll(/^rg: (\.\/.*): /gm))
    paths.push(path.replace(/: IO error for operation on .*/, ''));
  return paths;
}
