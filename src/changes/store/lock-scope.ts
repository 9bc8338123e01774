import { dirname } from 'node:path';
import { fold } from '../../text/names.js';

/**
 * The paths that a change locks, each with all below it. Letter case and Unicode form are ignored, so that two
 * spellings of one file take the same lock.
 */
export class LockScope {
  readonly keys: Set<string>;

  constructor(paths: Iterable<string>) {
    this.keys = new Set(Array.from(paths, fold));
  }

  covers(path: string): boolean {
    for (let key = fold(path); !this.keys.has(key); key = dirname(key)) if (key === dirname(key)) return false;
    return true;
  }

  overlaps(other: LockScope): boolean {
    return [...other.keys].some((key) => this.covers(key)) || [...this.keys].some((key) => other.covers(key));
  }
}
