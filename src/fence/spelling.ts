import { basename, dirname, join, sep } from 'node:path';
import { fold } from '../text/names.js';
import type { View } from './entry.js';
import { realPath } from './operator-files.js';
import { ABSENT, tolerating } from './os-error.js';

const MAX_REMEMBERED = 10_000;
const UNLISTABLE = [...ABSENT, 'EACCES', 'EPERM'];

/** How a disk that ignores letter case spells its names. */
export class Spellings {
  /** Folders that were seen to tell cases apart, as nearly all on Linux do. */
  private readonly exact = new Set<string>();

  constructor(private readonly disk: View & { readonly platform: { readonly ignoresCase: boolean } }) {}

  /** `path` exists, and lies below `base`, which is left as it is. */
  of(base: string, path: string, device: number): string {
    if (path.length <= base.length) return path;
    if (this.disk.platform.ignoresCase) return this.fromSystem(base, path) ?? this.fromListings(base, path);
    const key = `${device} ${dirname(path)}`;
    if (this.exact.has(key)) return path;
    const answer = this.answersToOtherCase(base, path);
    if (answer === false) {
      if (this.exact.size >= MAX_REMEMBERED) this.exact.clear();
      this.exact.add(key);
    }
    return answer ? this.fromListings(base, path) : path;
  }

  /** Whether two names in an existing folder that differ only in case would be one. */
  ignoresCase(folder: string): boolean {
    const names = this.namesIn(folder);
    const sample = names.find((name) => swapCase(name) !== name);
    if (sample === undefined)
      return dirname(folder) === folder ? this.disk.platform.ignoresCase : this.ignoresCase(dirname(folder));
    return !names.includes(swapCase(sample)) && this.disk.stat(join(folder, swapCase(sample))) !== undefined;
  }

  /** Whether `other` leads to the entry at `path`, of which it is another spelling. A file's id cannot tell on every disk. */
  areOneEntry(path: string, other: string): boolean {
    if (path === other || fold(path) !== fold(other) || !this.disk.stat(path) || !this.disk.stat(other)) return false;
    return this.fromListings('', path) === this.fromListings('', other);
  }

  /** Undefined if no name below `base` has a letter to try it on. */
  private answersToOtherCase(base: string, path: string): boolean | undefined {
    if (path.length <= base.length) return undefined;
    const other = swapCase(basename(path));
    if (other === basename(path)) return /\P{ASCII}/u.test(other) ? true : this.answersToOtherCase(base, dirname(path));
    return tolerating(UNLISTABLE, () => this.disk.stat(join(dirname(path), other))) !== undefined;
  }

  /** This also spells out a short name on Windows. It would follow a link at the end, which then leads elsewhere. */
  private fromSystem(base: string, path: string): string | undefined {
    const real = this.disk.stat(path)?.kind === 'link' ? undefined : realPath(path);
    const isBeside = real?.startsWith(base) && real.split(sep).length === path.split(sep).length;
    return isBeside ? real : undefined;
  }

  private fromListings(base: string, path: string): string {
    if (path.length <= base.length || dirname(path) === path) return path;
    const [folder, typed] = [this.fromListings(base, dirname(path)), basename(path)];
    const names = this.namesIn(folder);
    if (names.includes(typed)) return join(folder, typed);
    const folded = fold(typed);
    const alike = names.filter((name) => fold(name) === folded);
    return join(folder, alike.find((name) => name.toLowerCase() === typed.toLowerCase()) ?? alike[0] ?? typed);
  }

  private namesIn(folder: string): string[] {
    return tolerating(UNLISTABLE, () => this.disk.list(folder).names) ?? [];
  }
}

/** Only ASCII letters, as disks differ on the others. */
function swapCase(name: string): string {
  return name.replace(/[a-z]/gi, (letter) => (letter < 'a' ? letter.toLowerCase() : letter.toUpperCase()));
}
