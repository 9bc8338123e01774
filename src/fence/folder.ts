import { FileJackError } from '../errors.js';
import { IgnoreRules } from '../text/ignore-rules.js';
import type { Entry, Kind } from './entry.js';
import type { OpenFile } from './open-file.js';
import { OsError } from './os-error.js';
import { openChecked, type Place } from './place.js';
import type { CacheSlot } from './stamp-cache.js';
import type { Workspace } from './workspace.js';

/** What a walk may do with an entry. Callers never see the first two: `permitted` has passed policy, and no more. */
export const Verdict = { unknown: 0, permitted: 1, shown: 2, ignored: 3, denied: 4 } as const;

interface Contents {
  readonly names: string[];
  readonly kinds: Kind[];
  /** Filled in on demand, and good for as long as `rules` are the ones in force. */
  verdicts: Uint8Array;
  rules: IgnoreRules | undefined;
}

const MAX_IGNORE_FILE_BYTES = 1 << 20;
const CONTENTS: CacheSlot<Contents> = { capacity: 32 << 20, weigh: ({ names }) => 64 * names.length };
const IGNORE_FILES: CacheSlot<{ rules: IgnoreRules; size: number }> = {
  capacity: 16 << 20,
  weigh: ({ size }) => 4096 + 40 * size,
};

/** A directory inside the fence, as it was a moment ago. Entries go by their index in name order. */
export class Folder {
  readonly names: readonly string[];
  readonly kinds: readonly Kind[];
  private readonly verdicts: Uint8Array;
  private readonly rules: IgnoreRules | undefined;

  /** `outerRules` is null when ignore files are not to be read. */
  private constructor(
    readonly workspace: Workspace,
    readonly path: string,
    /** The path from where the walk began: empty, or ending in `/`. */
    readonly relative: string,
    private readonly outerRules: IgnoreRules | undefined | null,
  ) {
    const contents = readContents(workspace, path);
    this.names = contents.names;
    this.kinds = contents.kinds;
    this.rules =
      outerRules === null
        ? undefined
        : contents.names.includes('.gitignore')
          ? readRules(workspace, path, outerRules)
          : outerRules;
    // Without ignore files, only "denied" matters, and that verdict does not depend on them.
    if (outerRules !== null && contents.rules !== this.rules) {
      contents.rules = this.rules;
      contents.verdicts = new Uint8Array(contents.names.length);
    }
    this.verdicts = contents.verdicts;
  }

  /** The ignore files of the folders above count too, up to the outermost root. */
  static open(place: Place, { includeIgnored }: { includeIgnored: boolean }): Folder {
    place.expectDirectory();
    const { workspace, path } = place;
    if (includeIgnored) return new Folder(workspace, path, '', null);
    const { paths } = workspace;
    const bases = workspace.roots.flatMap(({ real }) =>
      real !== undefined && paths.below(real, path) !== undefined ? real : [],
    );
    let current = bases.reduce((outer, base) => (base.length < outer.length ? base : outer), path);
    let rules: IgnoreRules | undefined;
    for (const name of paths.below(current, path)?.split(paths.separator).filter(Boolean) ?? []) {
      rules = readRules(workspace, current, rules)?.enter(ignoreBase(workspace, current), name);
      current = paths.join(current, name);
    }
    return new Folder(workspace, path, '', rules);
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
    return new Folder(this.workspace, this.permittedPath(index), `${this.relative}${name}/`, rules);
  }

  openFile(index: number): OpenFile {
    const path = this.permittedPath(index);
    return openChecked(this.workspace, path, this.workspace.display(path));
  }

  stat(indexes: readonly number[]): (Entry | undefined)[] {
    return this.workspace.disk.statAll(
      this.path,
      indexes.map((index) => this.nameAt(index)),
    );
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
      name === '.git' ||
      this.rules?.ignores(ignoreBase(this.workspace, this.path), name, this.kinds[index] === 'dir') === true
    );
  }
}

function ignoreBase({ paths }: Workspace, folder: string): string {
  const path = paths.withSlashes(folder);
  return path.endsWith('/') ? path : `${path}/`;
}

function readContents(workspace: Workspace, path: string): Contents {
  if (workspace.mounts.isStalled(path)) throw new OsError('ETIMEDOUT', path);
  const cache = workspace.cache(CONTENTS);
  const cached = cache.get(path);
  if (cached) return cached;
  const { entry, names, kinds } = workspace.disk.listWithEntry(path);
  return cache.set(path, entry, { names, kinds, verdicts: new Uint8Array(names.length), rules: undefined });
}

/** An ignore file that is a link, a pipe, huge or unreadable is passed over, as git does. */
function readRules(workspace: Workspace, folder: string, outer: IgnoreRules | undefined): IgnoreRules | undefined {
  const path = workspace.paths.join(folder, '.gitignore');
  const cache = workspace.cache(IGNORE_FILES);
  const cached = cache.get(path);
  if (cached && cached.rules.outer === outer) return cached.rules;
  let file: OpenFile | undefined;
  try {
    file = workspace.disk.open(path);
    if (file.size > MAX_IGNORE_FILE_BYTES) return outer;
    const rules = IgnoreRules.parse(ignoreBase(workspace, folder), file.read(0, file.size).toString(), outer);
    return cache.set(path, file.entry, { rules, size: file.size }).rules;
  } catch (error) {
    if (error instanceof FileJackError) return outer;
    throw error;
  } finally {
    file?.close();
  }
}
