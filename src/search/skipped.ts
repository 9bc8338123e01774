import { FileJackError } from '../errors.js';
import { OsError } from '../fence/os-error.js';
import { count, showName, someOf } from '../text/format.js';

const KEPT_EXAMPLES = 3;

/** What a walk left out, and why. Entries that policy denies are never counted: they do not exist to the caller. */
export class Skipped {
  /** Whether ignore rules hid anything. */
  ignored = false;
  /** The walk's glob, for as long as nothing has matched it. */
  unmatchedGlob: string | undefined;
  private readonly reasons = new Map<string, { total: number; examples: string[] }>();

  /** With `strict`, a failure stops the walk instead of being noted. */
  constructor(private readonly strict = false) {}

  get any(): boolean {
    return this.reasons.size > 0;
  }

  add(reason: string, example: string): void {
    const entry = this.reasons.get(reason) ?? { total: 0, examples: [] };
    if (entry.total++ < KEPT_EXAMPLES) entry.examples.push(showName(example));
    this.reasons.set(reason, entry);
  }

  /** One unreadable entry does not sink a search. One that has just vanished is no loss. */
  failed(shown: string, error: unknown): void {
    if (!(error instanceof FileJackError) || error.code === 'CANCELLED') throw error;
    if (error.code === 'NOT_FOUND') return;
    if (this.strict)
      throw new FileJackError(error.code, error.message, `Leave "${shown}" out with exclude. ${error.resolution}`);
    if (error instanceof OsError) this.add(error.reason.toLowerCase(), shown);
    else this.add('could not be read', error.message);
  }

  notes(): string[] {
    return [...this.reasons].map(
      ([reason, { total, examples }]) =>
        `skipped ${count(total, 'entry', 'entries')} (${reason}): ${someOf(examples, total)}`,
    );
  }
}
