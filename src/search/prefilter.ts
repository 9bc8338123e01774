import { formatNamed } from '../documents/recognition.js';
import { FileJackError, hasCode, unlessRefused } from '../errors.js';
import type { Entry } from '../fence/entry.js';
import type { Folder } from '../fence/folder.js';
import type { OpenFile } from '../fence/open-file.js';
import { CLOUD_ONLY, isErrno } from '../fence/os-error.js';
import { isFullRun, operandChars, Ripgrep, ripgrepName } from '../fence/ripgrep.js';
import { provesUnchanged } from '../fence/stamp-cache.js';
import type { Job } from '../job.js';
import { Denial } from '../policy/denial.js';
import { splitPath } from '../position.js';
import type { Candidate } from './candidate.js';
import type { Sieve } from './index/sieve.js';
import type { Query } from './query.js';
import type { Skipped } from './skipped.js';

export type { Candidate };

/** Some of a folder's files. */
interface Share {
  readonly folder: Folder;
  readonly indexes: number[];
  /** Those that ripgrep was not given. */
  readonly withheld: Set<number>;
  /** Those that the index knows to be worth opening. They are withheld too. */
  readonly sure: ReadonlySet<number> | undefined;
}

/** Ripgrep holds a whole line in memory, and a disk image is one line. A larger file is always a candidate. */
const MAX_FILTERED_BYTES = 8 << 20;
/** A link that was swapped in can lead ripgrep to a pipe, where it would wait for ever. */
const PATIENCE_MS = 10_000;
const STAT_BATCH = 1000;
const LIST_MATCHING = ['--files-with-matches', '--null', '--no-mmap'];
/** How ripgrep names a file that it could not read or, with --debug, found too large. */
const PASSED_OVER =
  /^rg: (?:(\.\/.*?): (?:IO error for .*|[^:]*\(os error \d+\))|DEBUG.*? ignoring (\..*): \d+ bytes)$/gm;

export function candidateAt(folder: Folder, index: number): Candidate {
  // A search opens a candidate up to three times, and one version's content need pass the policy only once.
  let passed: Entry | undefined;
  const open = (): OpenFile => {
    const then = passed;
    const file = (then && folder.openKnown(index, (now) => provesUnchanged(then, now))) ?? folder.openFile(index);
    if (folder.isWatchable && folder.workspace.disk.platform.trustsTimestamps) passed ??= file.entry;
    return file;
  };
  return {
    path: folder.pathAt(index),
    relative: folder.relative + folder.nameAt(index),
    open,
  };
}

/**
 * Clears the files of one batch that cannot hold a match. The quick way gives ripgrep their paths, but then another
 * program could swap one for a link, and whether it was cleared would tell of a file outside the fence. So that answer
 * counts only for folders that provably did not change. Other files are opened through the fence and filtered again.
 */
export class Prefilter {
  firstPath: string | undefined;
  private readonly shares: Share[] = [];
  private readonly operands: string[] = [];
  private files = 0;
  private chars = 0;
  private ripgrep: Ripgrep | undefined;
  private named: Promise<Set<string> | undefined> | undefined;

  constructor(
    private readonly top: Folder,
    private readonly query: Query,
    readonly skipped: Skipped,
    readonly capacity: number,
    private readonly job: Job,
    private readonly sieve: Sieve | undefined,
  ) {}

  /** Whether `start` will run ripgrep. */
  get scans(): boolean {
    return this.operands.length > 0;
  }

  /** Counts files that took time to rule out, so that a page that is soon full does not wait for all the rest. */
  addEffort(files: number): void {
    this.files += files;
  }

  get isFull(): boolean {
    return this.files >= this.capacity || this.isLineFull;
  }

  private get isLineFull(): boolean {
    return this.chars >= this.top.workspace.disk.platform.ripgrep.maxOperandChars;
  }

  /** Takes as many of a folder's files as fit, and gives back the rest. A whole folder costs one argument. */
  add(folder: Folder, indexes: number[], isWhole: boolean, sure?: ReadonlySet<number>): number[] {
    this.firstPath ??= folder.relative + folder.nameAt(indexes[0] ?? 0);
    const withheld = new Set<number>();
    let taken = indexes.length;
    // Ripgrep would download a file that is only in the cloud.
    const isLocal = (index: number): boolean => !folder.isCloudOnly(index);
    if (sure && indexes.every((index) => sure.has(index))) for (const index of indexes) withheld.add(index);
    else if (isQuick(folder) && isWhole && !sure && indexes.every(isLocal)) this.addOperand(`./${folder.relative}`);
    else if (isQuick(folder)) {
      taken = 0;
      // Ripgrep's limit on size does not hold for a file that is named outright.
      for (const entry of unlessRefused(() => folder.stat(indexes.slice(0, STAT_BATCH))) ?? [undefined]) {
        const index = indexes[taken++] ?? 0;
        const name = folder.nameAt(index);
        if (entry && entry.size <= this.maxBytes && isFilterable(name) && isLocal(index) && !sure?.has(index))
          this.addOperand(`./${folder.relative}${name}`);
        else withheld.add(index);
        if (this.isLineFull) break;
      }
    }
    this.shares.push({ folder, indexes: indexes.slice(0, taken), withheld, sure });
    this.files += taken;
    return indexes.slice(taken);
  }

  start(): this {
    if (this.operands.length === 0) return this;
    const limits = ['--max-depth=1', `--max-filesize=${this.maxBytes}`, '--max-count=1'];
    const options = [...LIST_MATCHING, ...limits, '--path-separator=/', '--debug', '--stats', ...this.query.loose];
    this.ripgrep = new Ripgrep(options, { folder: this.top, paths: this.operands }, this.job);
    const timer = setInterval(
      () => this.steadyFolders().size < this.quickFolders().size && this.abandon(),
      PATIENCE_MS,
    );
    // How it failed may tell of the outside too. A true failure comes again in the run on open files.
    this.named = namesFrom(this.ripgrep)
      .catch(() => undefined)
      .finally(() => clearInterval(timer));
    return this;
  }

  async candidates(): Promise<Candidate[]> {
    const [steady, named] = await this.outcome();
    const all: Candidate[] = [];
    const unsure: [Candidate, isFiltered: boolean][] = [];
    for (const { folder, indexes, withheld, sure } of this.shares) {
      const isSteady = steady.has(folder);
      const names = named.get(`./${folder.relative}`);
      const cleared: number[] = [];
      for (const index of indexes) {
        const name = folder.nameAt(index);
        if (isSteady && !names?.has(name) && !withheld.has(index) && isFilterable(name)) {
          cleared.push(index);
          continue;
        }
        const candidate = Object.assign(
          candidateAt(folder, index),
          this.sieve?.hooksFor(folder, index, sure?.has(index) === true),
        );
        all.push(candidate);
        if (!sure?.has(index)) unsure.push([candidate, isSteady || !isFilterable(name)]);
      }
      if (cleared.length > 0) this.sieve?.remember(folder, cleared);
      if (this.job.due) await this.job.pause();
    }
    const dropped = new Set(unsure.map(([candidate]) => candidate));
    let [run, files]: [typeof unsure, Candidate[]] = [[], []];
    for (const [index, each] of unsure.entries()) {
      run.push(each);
      files.push(each[0]);
      if (!isFullRun(files) && index < unsure.length - 1) continue;
      for (const kept of await this.filterOpened(run)) dropped.delete(kept);
      [run, files] = [[], []];
    }
    return all.filter((candidate) => !dropped.has(candidate));
  }

  abandon(): void {
    this.ripgrep?.abandon();
  }

  /** A file over the operator's limit is never read, so that being listed as skipped tells nothing of its content. */
  private get maxBytes(): number {
    return Math.min(MAX_FILTERED_BYTES, this.top.workspace.policy.options.max_file_size || MAX_FILTERED_BYTES);
  }

  private addOperand(path: string): void {
    this.operands.push(path);
    this.chars += operandChars(path);
  }

  /** The folders for which ripgrep's answer counts, and in each the files that matched or that it passed over. */
  private async outcome(): Promise<[steady: Set<Folder>, named: Map<string, Set<string>>]> {
    const matching = await this.named;
    this.job.throwIfCancelled();
    if (!matching || !this.ripgrep) return [new Set(), new Map()];
    const { stderr, trailer } = this.ripgrep;
    const passedOver = Array.from(stderr.matchAll(PASSED_OVER), ([, unread, tooLarge]) => unread ?? tooLarge ?? '');
    const named = new Map<string, Set<string>>();
    for (const path of [...matching, ...passedOver]) {
      const [folder, name] = splitPath(this.top.workspace.paths.withSlashes(path));
      named.set(folder, (named.get(folder) ?? new Set()).add(name));
    }
    // Those messages are meant for people, so they are believed only if every file is accounted for.
    const quick = this.shares.filter(({ folder }) => isQuick(folder));
    const given = quick.reduce((sum, { indexes, withheld }) => sum + indexes.length - withheld.size, 0);
    const searched = Number(/^(\d+) files searched/m.exec(trailer)?.[1]);
    const steady = this.steadyFolders();
    const isExplained = searched + passedOver.length === given || steady.size < this.quickFolders().size;
    return [isExplained ? steady : new Set(), named];
  }

  private quickFolders(): Set<Folder> {
    return new Set(this.shares.map(({ folder }) => folder).filter(isQuick));
  }

  /**
   * The folders whose entries, and the way to them, are as they were when listed. Renaming a folder marks both it and
   * its parent as changed, so one of the two being unchanged proves that step of the way.
   */
  private steadyFolders(): Set<Folder> {
    const check = (prefix: string): Folder[] => {
      const known = new Map<Folder, boolean>();
      const isUnchanged = (folder: Folder): boolean => {
        if (!known.has(folder)) known.set(folder, folder.isUnchanged(prefix));
        return known.get(folder) === true;
      };
      const isInPlace = (folder: Folder): boolean =>
        !folder.parent || ((isUnchanged(folder) || isUnchanged(folder.parent)) && isInPlace(folder.parent));
      return [...this.quickFolders()].filter((folder) => isUnchanged(folder) && isInPlace(folder));
    };
    return new Set(unlessRefused(() => this.top.pinned(check)));
  }

  /** Drops private keys without a word, as any sign of one would tell whether it matched. Filters the rest if need be. */
  private async filterOpened(files: [Candidate, isFiltered: boolean][]): Promise<Candidate[]> {
    const kept = new Set<Candidate>();
    const open = new Map<OpenFile, Candidate>();
    try {
      for (const [candidate, isFiltered] of files) {
        if (this.job.due) await this.job.pause();
        const file = tryToOpen(candidate);
        if (file instanceof Denial) continue;
        // As a candidate, it would be downloaded by a change that is to be made to it.
        if (isErrno(file, CLOUD_ONLY)) {
          this.skipped.failed(this.top.workspace.display(candidate.path), file);
          continue;
        }
        kept.add(candidate);
        if (file instanceof FileJackError) continue;
        if (isFiltered || file.size > this.maxBytes) file.close();
        else open.set(file, candidate);
      }
      if (open.size === 0) return [...kept];
      const ripgrep = new Ripgrep([...LIST_MATCHING, ...this.query.loose], { files: [...open.keys()] }, this.job);
      const matching = await namesFrom(ripgrep);
      for (const [index, [file, candidate]] of [...open].entries())
        if (!matching.has(ripgrepName(file, index))) kept.delete(candidate);
      return [...kept];
    } finally {
      for (const file of open.keys()) file.close();
    }
  }
}

function isQuick(folder: Folder): boolean {
  return folder.isWatchable && folder.relative.isWellFormed();
}

/** A document's text is not in its bytes, and ripgrep cannot be told a name that is not UTF-8. */
function isFilterable(name: string): boolean {
  return formatNamed(name) === undefined && name.isWellFormed() && !name.includes('\ufffd');
}

/** A file that cannot be opened stays a candidate, so that the search meets the failure and reports it. */
function tryToOpen(candidate: Candidate): OpenFile | FileJackError {
  try {
    return candidate.open();
  } catch (error) {
    if (error instanceof FileJackError && !hasCode(error, 'CANCELLED')) return error;
    throw error;
  }
}

async function namesFrom(ripgrep: Ripgrep): Promise<Set<string>> {
  const names = new Set<string>();
  for await (const records of ripgrep.records('\0')) for (const name of records) names.add(name);
  return names;
}
