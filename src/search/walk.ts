import { basename } from 'node:path';
import { Folder, Verdict } from '../fence/folder.js';
import type { Place } from '../fence/place.js';
import type { Job } from '../job.js';
import { isHistoryName } from '../policy/protected.js';
import { compareWalkOrder } from '../text/names.js';
import { Skipped } from './skipped.js';
import { excludeGlob, type FolderMatcher, walkGlob } from './walk-glob.js';

export interface WalkOptions {
  /** Folders before this one, in walk order, are passed over. */
  from?: string | undefined;
  /** How many levels to go below the start. */
  depth?: number | undefined;
  exclude?: readonly string[] | undefined;
  /** Leaves out `.git` and other version control folders even where ignore rules do not count. */
  skipsHistory?: boolean | undefined;
}

/** A depth-first walk in name order that follows no links. A folder comes before the folders inside it. */
export class Walk {
  private readonly excludes: [glob: string, FolderMatcher][];

  constructor(
    private readonly start: Folder,
    private readonly options: WalkOptions,
    readonly skipped: Skipped,
  ) {
    this.excludes = (options.exclude ?? []).map((glob) => [glob, excludeGlob(start, glob)]);
    for (const [glob] of this.excludes) skipped.idleExcludes.add(glob);
  }

  *folders(): Generator<Folder> {
    const { from = '', depth = Number.POSITIVE_INFINITY } = this.options;
    const stack = [{ folder: this.start, next: 0 }];
    let arrived = from === '';
    if (arrived) yield this.start;
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const index = stack.length > depth ? -1 : top.folder.kinds.indexOf('dir', top.next);
      if (index < 0) {
        stack.pop();
        continue;
      }
      top.next = index + 1;
      const relative = `${top.folder.relative}${top.folder.nameAt(index)}/`;
      arrived ||= compareWalkOrder(relative, from) >= 0;
      const folder =
        (arrived || from.startsWith(relative)) && this.admits(top.folder, index) && this.enter(top.folder, index);
      if (!folder) continue;
      stack.push({ folder, next: 0 });
      if (arrived) yield folder;
    }
  }

  /** Whether an entry passes policy, ignore rules and `exclude`. */
  admits(folder: Folder, index: number): boolean {
    const verdict = folder.verdict(index);
    if (verdict === Verdict.denied) return false;
    const isHistory = (verdict === Verdict.ignored || this.options.skipsHistory) && isHistoryName(folder.nameAt(index));
    if (isHistory || this.isExcluded(folder, index)) return false;
    if (verdict === Verdict.ignored)
      this.skipped.ignored[folder.kinds[index] === 'dir' ? 'folders' : 'files'].add(folder, index);
    return verdict === Verdict.shown;
  }

  /** Like `admits`, for entries that must also match a glob. Those that miss only by letter case are noted. */
  matching(glob: string): (folder: Folder, index: number) => boolean {
    const [exactly, inAnyCase] = [walkGlob(this.start, glob), walkGlob(this.start, glob, true)];
    this.skipped.unmatchedGlob = glob;
    return (folder, index) => {
      if (!inAnyCase(folder, index) || !this.admits(folder, index)) return false;
      if (exactly(folder, index)) {
        this.skipped.unmatchedGlob = undefined;
        return true;
      }
      this.skipped.add('would match the glob in another letter case', folder.workspace.display(folder.pathAt(index)));
      return false;
    };
  }

  enter(parent: Folder, index: number): Folder | undefined {
    try {
      return parent.child(index);
    } catch (error) {
      this.skipped.failed(parent.workspace.display(parent.pathAt(index)), error, true);
      return undefined;
    }
  }

  private isExcluded(folder: Folder, index: number): boolean {
    let isExcluded = false;
    for (const [glob, matches] of this.excludes) {
      if (!matches(folder, index)) continue;
      this.skipped.idleExcludes.delete(glob);
      isExcluded = true;
    }
    return isExcluded;
  }
}

/** Every path that a position at or below `place` can hold, a folder at a time. */
export async function* positionPaths(place: Place, job: Job): AsyncGenerator<string[]> {
  if (place.existing().kind !== 'dir') return yield [basename(place.path)];
  const walk = new Walk(Folder.open(place, { includeIgnored: true }), {}, new Skipped());
  for (const folder of walk.folders()) {
    const names = folder.names.filter((_, index) => walk.admits(folder, index));
    yield ['', ...names].map((name) => folder.relative + name);
    if (job.due) await job.pause();
  }
}
