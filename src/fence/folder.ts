import { isHistoryName } from '../policy/protected.js';
import type { IgnoreRules } from '../text/ignore-rules.js';
import { isStillCurrent } from './disk.js';
import type { Entry, Kind } from './entry.js';
import { ignoreBase, rulesAbove, rulesIn } from './ignore-files.js';
import type { OpenFile } from './open-file.js';
import { CLOUD_ONLY, OsError } from './os-error.js';
import { openChecked, type Place } from './place.js';
import { type CacheSlot, hasSettled } from './stamp-cache.js';
import type { Workspace } from './workspace.js';

/** What a walk may do with an entry. Callers never see the first two: `permitted` has passed policy, and no more. */
export const Verdict = { unknown: 0, permitted: 1, shown: 2, ignored: 3, denied: 4 } as const;

interface Contents {
  /** The folder as it stood just before it was listed. */
  readonly entry: Entry;
  readonly names: string[];
  readonly kinds: Kind[];
  /** Filled in on demand, and good for as long as `rules` are the ones in force. */
  verdicts: Uint8Array;
  rules: IgnoreRules | undefined;
}

const CONTENTS: CacheSlot<Contents> = { capacity: 32 << 20, weigh: ({ names }) => 64 * names.length };

/** A directory inside the fence, as it was a moment ago. Entries go by their index in name order. */
export class Folder {
  readonly names: readonly string[];
  readonly kinds: readonly Kind[];
  private readonly entry: Entry;
  private readonly verdicts: Uint8Array;
  private readonly rules: IgnoreRules | undefined;

  /** `outerRules` is null when ignore files are not to be read. */
  private constructor(
    readonly workspace: Workspace,
    readonly path: string,
    /** The path from where the walk began: empty, or ending in `/`. */
    readonly relative: string,
    private readonly outerRules: IgnoreRules | undefined | null,
    /** Unset where the walk began. */
    readonly parent?: Folder,
  ) {
    const contents = readContents(workspace, path);
    this.entry = contents.entry;
    this.names = contents.names;
    this.kinds = contents.kinds;
    this.rules = outerRules === null ? undefined : rulesIn(workspace, path, (name) => this.holds(name), outerRules);
    // Without ignore files, only "denied" matters, and that verdict does not depend on them.
    if (outerRules !== null && contents.rules !== this.rules) {
      contents.rules = this.rules;
      contents.verdicts = new Uint8Array(contents.names.length);
    }
    this.verdicts = contents.verdicts;
  }

  /** The ignore files of the folders above count too. */
  static open(place: Place, { includeIgnored }: { includeIgnored: boolean }): Folder {
    place.expectDirectory();
    const { workspace, path } = place;
    return new Folder(workspace, path, '', includeIgnored ? null : rulesAbove(workspace, path));
  }

  /** Whether its timestamps would show any change to its entries since it was listed. */
  get isWatchable(): boolean {
    return hasSettled(this.entry) && !this.workspace.mounts.holds(this.path);
  }

  /** Runs `action` with a prefix that leads into this very folder, wherever another program points its path. */
  pinned<T>(action: (prefix: string) => T): T {
    return this.workspace.disk.inside(this.path, this.entry, action);
  }

  /** Whether it has neither moved nor had an entry added, removed or renamed. `prefix` pins where the walk began. */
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
    const name = this.nameAt(index);
    const rules = this.outerRules === null ? null : this.rules?.enter(ignoreBase(this.workspace, this.path), name);
    return new Folder(this.workspace, this.permittedPath(index), `${this.relative}${name}/`, rules, this);
  }

  isCloudOnly(index: number): boolean {
    const { disk } = this.workspace;
    return disk.platform.cloud !== undefined && disk.isCloudOnly(this.pathAt(index));
  }

  /** A walk downloads nothing. */
  openFile(index: number): OpenFile {
    const path = this.permittedPath(index);
    if (this.isCloudOnly(index)) throw new OsError(CLOUD_ONLY, this.workspace.display(path));
    return openChecked(this.workspace, path, this.workspace.display(path));
  }

  stat(indexes: readonly number[]): (Entry | undefined)[] {
    return this.workspace.disk.statAll(
      this.path,
      indexes.map((index) => this.nameAt(index)),
    );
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
  return cache.set(path, entry, { entry, names, kinds, verdicts: new Uint8Array(names.length), rules: undefined });
}
