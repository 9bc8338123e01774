import type { Folder } from '../../fence/folder.js';
import { shortInode } from '../../fence/platform/open-for-writing.js';
import { hasSettled } from '../../fence/stamp-cache.js';
import type { Stamp } from '../../fence/stamps.js';

const MAX_FILES = 1_000_000;
/** A smaller step of the clock is covered by the margin within which `hasSettled` trusts no timestamp. */
const MAX_CLOCK_STEP_MS = 20;

/** The files that the latest scan ruled out, so that the later pages of its answer need not read them again. */
export class LastScan {
  /** The key is a folder's listing. Any change to the folder gives it a new array, which then has no entry here. */
  private readonly ruledOut = new WeakMap<readonly string[], Uint8Array>();
  private files = 0;
  private readonly clockOffset = Date.now() - performance.now();

  /** `startedAt` is before the scan read anything, and the inodes in `busy` were open for writing then. */
  constructor(
    readonly pattern: string,
    private readonly startedAt: number,
    private readonly busy: ReadonlySet<number>,
  ) {}

  /** False once the clock has been set, after which a new change could get an old timestamp. */
  get isUsable(): boolean {
    return Math.abs(Date.now() - performance.now() - this.clockOffset) < MAX_CLOCK_STEP_MS;
  }

  add(folder: Folder, indexes: readonly number[]): void {
    let flags = this.ruledOut.get(folder.names);
    if (!flags) {
      if (this.files >= MAX_FILES) return;
      this.files += folder.names.length;
      flags = new Uint8Array(folder.names.length);
      this.ruledOut.set(folder.names, flags);
    }
    for (const index of indexes) flags[index] = 1;
  }

  /** 1 at the index of each file that was ruled out. */
  ruledOutIn(folder: Folder): Uint8Array | undefined {
    return this.ruledOut.get(folder.names);
  }

  /** Whether a file has been as it is since before the scan. */
  predates({ ino, mtimeMs, ctimeMs }: Stamp): boolean {
    return hasSettled({ mtimeMs, ctimeMs, seenAt: this.startedAt }) && !this.busy.has(shortInode(ino));
  }
}
