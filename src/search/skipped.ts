import { FileJackError } from '../errors.js';
import type { Folder } from '../fence/folder.js';
import { OsError } from '../fence/os-error.js';
import { Denial } from '../policy/denial.js';
import { count, oneLine, showName, someOf } from '../text/format.js';

const KEPT_EXAMPLES = 3;
const KEPT_IGNORED = 2000;

class Ignored {
  total = 0;
  readonly entries: [folder: Folder, index: number][] = [];

  add(folder: Folder, index: number): void {
    if (this.total++ < KEPT_IGNORED) this.entries.push([folder, index]);
  }
}

/** What a walk left out, and why. Entries that policy denies are never counted: they do not exist to the caller. */
export class Skipped {
  /** The first of the folders and files that ignore rules hid, and how many there were. */
  readonly ignored = { folders: new Ignored(), files: new Ignored() };
  /** The globs in `exclude` that have matched nothing so far. */
  readonly idleExcludes = new Set<string>();
  /** The walk's glob, for as long as nothing has matched it. */
  unmatchedGlob: string | undefined;
  private readonly reasons = new Map<string, { total: number; examples: string[] }>();

  /** With `strict`, a failure stops the walk instead of being noted. */
  constructor(private readonly strict = false) {}

  get any(): boolean {
    return this.reasons.size > 0;
  }

  get anyIgnored(): boolean {
    return this.ignored.folders.total + this.ignored.files.total > 0;
  }

  add(reason: string, name: string): void {
    this.record(reason, showName(name));
  }

  private record(reason: string, example: string): void {
    const entry = this.reasons.get(reason) ?? { total: 0, examples: [] };
    if (entry.total++ < KEPT_EXAMPLES) entry.examples.push(example);
    this.reasons.set(reason, entry);
  }

  /** Notes an entry that could not be read, so that the search can go on. One that vanished or is denied gets no note. */
  failed(shown: string, error: unknown, _isFolder?: boolean): void {
    if (!(error instanceof FileJackError) || error.code === 'CANCELLED') throw error;
    if (error.code === 'NOT_FOUND' || error instanceof Denial) return;
    if (this.strict)
      throw new FileJackError(error.code, error.message, `Leave "${shown}" out with exclude. ${error.resolution}`);
    if (error instanceof OsError) this.record(error.reason.toLowerCase(), showName(shown));
    else this.record('could not be read', oneLine(error.message));
  }

  notes(): string[] {
    return [...this.reasons].map(
      ([reason, { total, examples }]) =>
        `skipped ${count(total, 'entry', 'entries')} (${reason}): ${someOf(examples, total)}`,
    );
  }
}
