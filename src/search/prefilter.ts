import { formatNamed } from '../documents/recognition.js';
import { FileJackError, hasCode, unlessRefused } from '../errors.js';
import type { Folder } from '../fence/folder.js';
import type { OpenFile } from '../fence/open-file.js';
import { CLOUD_ONLY, isErrno } from '../fence/os-error.js';
import { isFullRun, operandChars, Ripgrep, ripgrepName } from '../fence/ripgrep.js';
import type { Job } from '../job.js';
import { Denial } from '../policy/denial.js';
import { splitPath } from '../position.js';
import { type Candidate, candidateAt } from './candidate.js';
import type { IndexFilter } from './index/index-filter.js';
import type { Query } from './query.js';
import type { Skipped } from './skipped.js';

/** Those of a folder's files that are in this batch, by their indexes in its listing. */
interface FolderFiles {
  readonly folder: Folder;
  readonly indexes: number[];
  /** Those whose paths ripgrep was not given. */
  readonly withheld: Set<number>;
  /** Those that the index knows to be worth opening. They are withheld too. */
  readonly preselected: ReadonlySet<number> | undefined;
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

/**
 * Rules out the files of one batch that cannot hold a match. The quick way gives ripgrep their paths. But another program
 * could swap one for a link, and whether it was ruled out would then tell of a file outside the fence. So that answer
 * counts only for folders that provably did not change. Other files are opened through the fence and filtered again.
 */
export class Prefilter {
  firstPath: string | undefined;
  private readonly byFolder: FolderFiles[] = [];
  private readonly operands: string[] = [];
  private files = 0;
  private chars = 0;
  private ripgrep: Ripgrep | undefined;
  private reported: Promise<Set<string> | undefined> | undefined;

  constructor(
    private readonly top: Folder,
    private readonly query: Query,
    readonly skipped: Skipped,
    readonly capacity: number,
    private readonly job: Job,
    private readonly indexFilter: IndexFilter | undefined,
  ) {}

  /** Whether `start` will run ripgrep. */
  get scans(): boolean {
    return this.operands.length > 0;
  }

  /**
   * Counts files that the index ruled out by `stat` towards a full batch, so that a page need not wait for a whole tree
   * of them.
   */
  addEffort(files: number): void {
    this.files += files;
  }

  get isFull(): boolean {
    return this.files >= this.capacity || this.isCommandLineFull;
  }

  private get isCommandLineFull(): boolean {
    return this.chars >= this.top.workspace.disk.platform.ripgrep.maxOperandChars;
  }

  /**
   * Takes as many of a folder's files as fit, and gives back the rest. If `indexes` covers every file in the folder,
   * ripgrep is given the folder's path alone.
   */
  add(folder: Folder, indexes: readonly number[], preselected?: ReadonlySet<number>): readonly number[] {
    this.firstPath ??= folder.relative + folder.nameAt(indexes[0] ?? 0);
    const withheld = new Set<number>();
    let taken = indexes.length;
    // Ripgrep would download a file that is only in the cloud.
    const isLocal = (index: number): boolean => !folder.isCloudOnly(index);
    if (preselected && indexes.every((index) => preselected.has(index)))
      for (const index of indexes) withheld.add(index);
    else if (canScanByPath(folder) && !preselected && isEveryFile(folder, indexes) && indexes.every(isLocal))
      this.addOperand(`./${folder.relative}`);
    else if (canScanByPath(folder)) {
      taken = 0;
      // Ripgrep's limit on size does not hold for a file that is named outright.
      for (const entry of unlessRefused(() => folder.stat(indexes.slice(0, STAT_BATCH))) ?? [undefined]) {
        const index = indexes[taken++] ?? 0;
        const name = folder.nameAt(index);
        if (entry && entry.size <= this.maxBytes && isFilterable(name) && isLocal(index) && !preselected?.has(index))
          this.addOperand(`./${folder.relative}${name}`);
        else withheld.add(index);
        if (this.isCommandLineFull) break;
      }
    }
    this.byFolder.push({ folder, indexes: indexes.slice(0, taken), withheld, preselected });
    this.files += taken;
    return indexes.slice(taken);
  }

  start(): this {
    if (this.operands.length === 0) return this;
    const limits = ['--max-depth=1', `--max-filesize=${this.maxBytes}`, '--max-count=1'];
    const options = [...LIST_MATCHING, ...limits, '--path-separator=/', '--debug', '--stats', ...this.query.loose];
    this.ripgrep = new Ripgrep(options, { folder: this.top, paths: this.operands }, this.job);
    const timer = setInterval(
      () => this.unchangedFolders().size < this.scannedFolders().size && this.abandon(),
      PATIENCE_MS,
    );
    // Ripgrep's error could reveal a file outside the fence, so it is dropped. A real fault comes again in `filterOpened`.
    this.reported = namesFrom(this.ripgrep)
      .catch(() => undefined)
      .finally(() => clearInterval(timer));
    return this;
  }

  async candidates(): Promise<Candidate[]> {
    const [unchanged, reported] = await this.outcome();
    const all: Candidate[] = [];
    const toCheck: [Candidate, isFiltered: boolean][] = [];
    for (const files of this.byFolder) {
      const { folder, preselected } = files;
      const isUnchanged = unchanged.has(folder);
      for (const index of isUnchanged ? this.notRuledOut(files, reported) : files.indexes) {
        const isPreselected = preselected?.has(index) === true;
        const candidate = {
          ...candidateAt(folder, index),
          ...this.indexFilter?.hooksFor(folder, index, isPreselected),
        };
        all.push(candidate);
        if (!isPreselected) toCheck.push([candidate, isUnchanged || !isFilterable(folder.nameAt(index))]);
      }
      if (this.job.due) await this.job.pause();
    }
    const dropped = new Set(toCheck.map(([candidate]) => candidate));
    let [run, files]: [typeof toCheck, Candidate[]] = [[], []];
    for (const [index, each] of toCheck.entries()) {
      run.push(each);
      files.push(each[0]);
      if (!isFullRun(files) && index < toCheck.length - 1) continue;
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

  /** For a folder that has not changed since ripgrep scanned it. The index is told of the files that are ruled out. */
  private notRuledOut({ folder, indexes, withheld }: FolderFiles, reported: Map<string, Set<string>>): number[] {
    const names = reported.get(`./${folder.relative}`);
    const [kept, ruledOut]: [number[], number[]] = [[], []];
    for (const index of indexes) {
      const name = folder.nameAt(index);
      (names?.has(name) || withheld.has(index) || !isFilterable(name) ? kept : ruledOut).push(index);
    }
    if (ruledOut.length > 0) this.indexFilter?.remember(folder, ruledOut);
    return kept;
  }

  private addOperand(path: string): void {
    this.operands.push(path);
    this.chars += operandChars(path);
  }

  /** The folders for which ripgrep's answer counts, and in each the files that matched or that it passed over. */
  private async outcome(): Promise<[unchanged: Set<Folder>, reported: Map<string, Set<string>>]> {
    const matching = await this.reported;
    this.job.throwIfCancelled();
    if (!matching || !this.ripgrep) return [new Set(), new Map()];
    const { stderr, trailer } = this.ripgrep;
    const passedOver = Array.from(stderr.matchAll(PASSED_OVER), ([, unread, tooLarge]) => unread ?? tooLarge ?? '');
    const reported = new Map<string, Set<string>>();
    for (const path of [...matching, ...passedOver]) {
      const [folder, name] = splitPath(this.top.workspace.paths.withSlashes(path));
      reported.set(folder, (reported.get(folder) ?? new Set()).add(name));
    }
    // Ripgrep's messages are no stable interface, so they are believed only if they account for every file.
    const scanned = this.byFolder.filter(({ folder }) => canScanByPath(folder));
    const given = scanned.reduce((sum, { indexes, withheld }) => sum + indexes.length - withheld.size, 0);
    const searched = Number(/^(\d+) files searched/m.exec(trailer)?.[1]);
    const unchanged = this.unchangedFolders();
    const isExplained = searched + passedOver.length === given || unchanged.size < this.scannedFolders().size;
    return [isExplained ? unchanged : new Set(), reported];
  }

  private scannedFolders(): Set<Folder> {
    return new Set(this.byFolder.map(({ folder }) => folder).filter(canScanByPath));
  }

  /**
   * The folders whose entries, and the way to them, are as they were when listed. Renaming a folder marks both it and
   * its parent as changed, so one of the two being unchanged proves that step of the way.
   */
  private unchangedFolders(): Set<Folder> {
    const check = (prefix: string): Folder[] => {
      const known = new Map<Folder, boolean>();
      const isUnchanged = (folder: Folder): boolean => {
        if (!known.has(folder)) known.set(folder, folder.isUnchanged(prefix));
        return known.get(folder) === true;
      };
      const isInPlace = (folder: Folder): boolean =>
        !folder.parent || ((isUnchanged(folder) || isUnchanged(folder.parent)) && isInPlace(folder.parent));
      return [...this.scannedFolders()].filter((folder) => isUnchanged(folder) && isInPlace(folder));
    };
    return new Set(unlessRefused(() => this.top.pinned(check)));
  }

  /**
   * Drops private keys without a word, as any sign of one would tell whether it matched. Then has ripgrep read the
   * descriptors of those not yet filtered.
   */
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

/** Whether ripgrep can be told its path, and its timestamps would show a change to it. */
function canScanByPath(folder: Folder): boolean {
  return folder.isWatchable && folder.relative.isWellFormed();
}

function isEveryFile({ kinds }: Folder, indexes: readonly number[]): boolean {
  return kinds.reduce((files, kind) => files + Number(kind === 'file'), 0) === indexes.length;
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
