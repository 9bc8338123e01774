import { unlessRefused } from '../errors.js';
import { isHistoryName } from '../policy/protected.js';
import type { IgnoreRules } from '../text/ignore-rules.js';
import { isStillCurrent } from './disk.js';
import type { Entry, Kind } from './entry.js';
import { ignoreBase, rulesAbove, rulesIn } from './ignore-files.js';
import type { OpenFile } from './open-file.js';
import { CLOUD_ONLY, ifPossible, OsError } from './os-error.js';
import { openChecked, type Place } from './place.js';
import { type CacheSlot, hasSettled } from './stamp-cache.js';
import { type Stamp, stampsIn } from './stamps.js';
import { type Watches, watchesOf } from './watches.js';
import type { Workspace } from './workspace.js';

/**
 * What a walk may do with an entry. The first two are internal: not yet judged, and allowed by policy but not yet
 * checked against ignore files.
 */
export const Verdict = { unknown: 0, permitted: 1, shown: 2, ignored: 3, denied: 4 } as const;

interface Contents {
  readonly path: string;
  /** The folder as it stood just before it was listed. */
  readonly entry: Entry;
  readonly names: string[];
  readonly kinds: Kind[];
  /** Filled in on demand, and good for as long as `rules` are the ones in force. */
  verdicts: Uint8Array;
  /** The answer of `filesIfNoneIgnored` by those verdicts, once a walk has asked. */
  files: readonly number[] | false | undefined;
  rules: IgnoreRules | undefined;
  /** What `rules` were made from, if that is cheaper to check than to make them again. */
  basis: { outer: IgnoreRules | undefined; ignoreFile: Entry | undefined } | undefined;
  /** The rules of the folder above when this one was last entered, and what they became inside it. */
  entered: { from: IgnoreRules | undefined; outer: IgnoreRules | undefined } | undefined;
  /**
   * Set if the kernel watches the folder. Until an event comes, the listing is current, and so is each entry of
   * `inner`, which maps an index to that subfolder's contents.
   */
  kept: { by: Watches; watch: number; inner: Map<number, Contents> } | undefined;
}

export interface OpenOptions {
  includeIgnored: boolean;
  /** Proves every folder current by `stat`, even where file events vouch for it. */
  byStat?: boolean | undefined;
}

const CONTENTS: CacheSlot<Contents> = { capacity: 32 << 20, weigh: ({ names }) => 64 * names.length };

/** A directory inside the fence, as it was a moment ago. Entries go by their index in name order. */
export class Folder {
  readonly names: readonly string[];
  readonly kinds: readonly Kind[];
  readonly path: string;
  /** The folder as it stood just before it was listed. */
  readonly entry: Entry;
  private readonly verdicts: Uint8Array;
  private readonly rules: IgnoreRules | undefined;

  /** `outerRules` is null when ignore files are not to be read. */
  private constructor(
    readonly workspace: Workspace,
    private readonly contents: Contents,
    /** The path from where the walk began: empty, or ending in `/`. */
    readonly relative: string,
    private readonly outerRules: IgnoreRules | undefined | null,
    /** Set if every file event from before the walk has been read, so that a watch with no event proves no change. */
    private readonly watches: Watches | undefined,
    /** Unset where the walk began. */
    readonly parent?: Folder,
    private readonly indexInParent = -1,
  ) {
    this.path = contents.path;
    this.entry = contents.entry;
    this.names = contents.names;
    this.kinds = contents.kinds;
    // Without ignore files, only "denied" matters, and that verdict does not depend on them.
    if (outerRules !== null) this.refreshRules(outerRules);
    this.rules = outerRules === null ? undefined : contents.rules;
    this.verdicts = contents.verdicts;
  }

  /** The ignore files of the folders above count too. */
  static open(place: Place, { includeIgnored, byStat }: OpenOptions): Folder {
    place.expectDirectory();
    const { workspace, path } = place;
    watchesOf(workspace)?.catchUp();
    const rules = includeIgnored ? null : rulesAbove(workspace, path);
    return new Folder(workspace, readContents(workspace, path), '', rules, byStat ? undefined : watchesOf(workspace));
  }

  /** Whether `keep` may spare later walks a system call. */
  get isWorthKeeping(): boolean {
    const { contents, parent } = this;
    const watches = watchesOf(this.workspace);
    if (!watches) return this.isWatchable;
    if (!isQuiet(contents, watches)) return watches.room > 0 && contents.kept?.watch !== 0 && this.isWatchable;
    return (
      parent !== undefined &&
      isQuiet(parent.contents, watches) &&
      parent.contents.kept?.inner.get(this.indexInParent) !== contents
    );
  }

  /** Has the kernel watch it, so that later walks can reuse its listing with no system call. Keep its parent first. */
  keep(): void {
    const { contents, parent, entry } = this;
    const watches = watchesOf(this.workspace);
    if (!watches || !this.isWorthKeeping) return;
    const watchIfUnchanged = (prefix: string): void => {
      const watch = watches.addFolder(prefix);
      if (!isStillCurrent(`${prefix}.`, entry)) return;
      watches.adopt(watch);
      contents.kept = { by: watches, watch, inner: new Map() };
    };
    if (!isQuiet(contents, watches)) ifPossible(() => this.pinned(watchIfUnchanged));
    const isInParent = (prefix: string): boolean => isStillCurrent(prefix + parent?.nameAt(this.indexInParent), entry);
    if (parent?.contents.kept && ifPossible(() => parent.pinned(isInParent)))
      parent.contents.kept.inner.set(this.indexInParent, contents);
  }

  /** Whether its timestamps would show any change to its entries since it was listed. */
  get isWatchable(): boolean {
    return hasSettled(this.entry) && !this.workspace.mounts.holds(this.path);
  }

  /** Runs `action` with a prefix that leads into this very folder, wherever another program points its path. */
  pinned<T>(action: (prefix: string) => T): T {
    return this.workspace.disk.inside(this.path, this.entry, action);
  }

  /**
   * Whether it has neither moved nor had an entry added, removed or renamed. `prefix` is what `pinned` gives for the
   * folder where the walk began.
   */
  isUnchanged(prefix: string): boolean {
    return this.isWatchable && isStillCurrent(prefix + (this.relative.slice(0, -1) || '.'), this.entry);
  }

  /** Whether it has an entry of this name that the caller may know of. */
  shows(name: string): boolean {
    return this.holds(name) && this.verdict(this.seek(name)) !== Verdict.denied;
  }

  verdict(index: number): number {
    const { verdicts } = this;
    if (verdicts[index] === Verdict.unknown)
      verdicts[index] = this.isPermitted(index) ? Verdict.permitted : Verdict.denied;
    if (this.outerRules === null && verdicts[index] !== Verdict.denied) return Verdict.shown;
    if (verdicts[index] === Verdict.permitted)
      verdicts[index] = this.isIgnored(index) ? Verdict.ignored : Verdict.shown;
    return verdicts[index] ?? Verdict.denied;
  }

  /** The indexes of the regular files that policy allows, or false if ignore rules hide one. Later walks reuse it. */
  filesIfNoneIgnored(): readonly number[] | false {
    const { contents, kinds } = this;
    const isKept = this.outerRules !== null && this.verdicts === contents.verdicts;
    if (isKept && contents.files !== undefined) return contents.files;
    const allowed: number[] = [];
    for (let index = 0; index < kinds.length; index++)
      if (kinds[index] === 'file' && this.verdict(index) !== Verdict.denied) allowed.push(index);
    const files = allowed.every((index) => this.verdict(index) === Verdict.shown) && allowed;
    if (isKept) contents.files = files;
    return files;
  }

  nameAt(index: number): string {
    return this.names[index] ?? '';
  }

  pathAt(index: number): string {
    return this.workspace.paths.join(this.path, this.nameAt(index));
  }

  /** The index of the first entry whose name is not before `name`. */
  seek(name: string): number {
    let [low, high] = [0, this.names.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.nameAt(middle) < name) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  child(index: number): Folder {
    const { workspace, watches } = this;
    const name = this.nameAt(index);
    const kept = isQuiet(this.contents, watches) ? this.contents.kept?.inner.get(index) : undefined;
    const contents = kept && isQuiet(kept, watches) ? kept : readContents(workspace, this.permittedPath(index));
    if (this.outerRules !== null && (!contents.entered || contents.entered.from !== this.rules))
      contents.entered = { from: this.rules, outer: this.rules?.enter(ignoreBase(workspace, this.path), name) };
    const rules = this.outerRules === null ? null : contents.entered?.outer;
    return new Folder(workspace, contents, `${this.relative}${name}/`, rules, watches, this, index);
  }

  isCloudOnly(index: number): boolean {
    const { disk } = this.workspace;
    return disk.platform.cloud !== undefined && disk.isCloudOnly(this.pathAt(index));
  }

  /** Refuses a file whose content is only in the cloud, so that a walk never starts a download. */
  openFile(index: number): OpenFile {
    const path = this.permittedPath(index);
    if (this.isCloudOnly(index)) throw new OsError(CLOUD_ONLY, this.workspace.display(path));
    return openChecked(this.workspace, path, this.workspace.display(path));
  }

  /** Opens a file without a look at its content, if `hasPassed` knows that this very version has passed the policy. */
  openKnown(index: number, hasPassed: (entry: Entry) => boolean): OpenFile | undefined {
    if (this.isCloudOnly(index)) return undefined;
    const file = unlessRefused(() => this.workspace.disk.open(this.permittedPath(index)));
    if (file && hasPassed(file.entry)) return file;
    file?.close();
    return undefined;
  }

  stat(indexes: readonly number[]): (Entry | undefined)[] {
    return this.workspace.disk.statAll(
      this.path,
      indexes.map((index) => this.nameAt(index)),
    );
  }

  /** As `stat`, but of files in this very folder, wherever another program points its path. */
  stamps(indexes: readonly number[]): (Stamp | undefined)[] {
    const names = indexes.map((index) => this.nameAt(index));
    return stampsIn(this.workspace.disk, this.path, this.entry, names);
  }

  private refreshRules(outer: IgnoreRules | undefined): void {
    const { contents, workspace } = this;
    const { basis } = contents;
    const ignorePath = (): string => workspace.paths.join(this.path, '.gitignore');
    if (basis && basis.outer === outer && (!basis.ignoreFile || isStillCurrent(ignorePath(), basis.ignoreFile))) return;
    const hasFile = this.holds('.gitignore');
    const ignoreFile = hasFile && this.watches ? ifPossible(() => workspace.disk.stat(ignorePath())) : undefined;
    const rules = rulesIn(workspace, this.path, (name) => this.holds(name), outer);
    // A repository's rules come from many files, and a file that gave no rules may only have failed to open.
    const isCheckable = !this.holds('.git') && (!hasFile || (ignoreFile && hasSettled(ignoreFile) && rules !== outer));
    contents.basis = isCheckable ? { outer, ignoreFile } : undefined;
    if (contents.rules === rules) return;
    contents.rules = rules;
    contents.verdicts = new Uint8Array(contents.names.length);
    contents.files = undefined;
  }

  private holds(name: string): boolean {
    return this.names[this.seek(name)] === name;
  }

  private permittedPath(index: number): string {
    if (this.verdict(index) === Verdict.denied) throw new OsError('EACCES', this.path);
    return this.pathAt(index);
  }

  private isPermitted(index: number): boolean {
    return this.workspace.permits(this.pathAt(index), 'read', this.kinds[index] === 'dir');
  }

  private isIgnored(index: number): boolean {
    const name = this.nameAt(index);
    return (
      isHistoryName(name) ||
      this.rules?.ignores(ignoreBase(this.workspace, this.path), name, this.kinds[index] === 'dir') === true
    );
  }
}

function readContents(workspace: Workspace, path: string): Contents {
  if (workspace.mounts.isStalled(path)) throw new OsError('ETIMEDOUT', path);
  const cache = workspace.cache(CONTENTS);
  const cached = cache.get(path);
  if (cached) return cached;
  const { entry, names, kinds } = workspace.disk.listWithEntry(path);
  const blank = { files: undefined, rules: undefined, basis: undefined, entered: undefined, kept: undefined };
  return cache.set(path, entry, { path, entry, names, kinds, verdicts: new Uint8Array(names.length), ...blank });
}

function isQuiet({ kept }: Contents, watches: Watches | undefined): boolean {
  return kept !== undefined && kept.by === watches && kept.by.isQuiet(kept.watch);
}
