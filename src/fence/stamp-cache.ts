import { isStillCurrent } from './disk.js';
import { type Entry, isUnmodified } from './entry.js';

/** A kind of cached value, with the weight in bytes that all such values may reach. */
export interface CacheSlot<T> {
  readonly capacity: number;
  weigh(value: T): number;
}

const FINE_TICK_MS = 50;
const COARSE_TICK_MS = 2500;

/**
 * Whether the entry's times are old enough to show the next write. Two writes within one tick of the file system's
 * clock get the same times.
 */
export function hasSettled(entry: Pick<Entry, 'seenAt' | 'ctimeMs' | 'mtimeMs'>): boolean {
  return (
    entry.seenAt - Math.max(entry.ctimeMs, entry.mtimeMs) > (entry.ctimeMs % 1000 === 0 ? COARSE_TICK_MS : FINE_TICK_MS)
  );
}

export function provesUnchanged(then: Entry, now: Entry): boolean {
  return hasSettled(then) && isUnmodified(then, now) && then.ctimeMs === now.ctimeMs;
}

/** Values derived from files and folders. It is bounded, and a fresh `lstat` proves each one current at each use. */
export class StampCache<T> {
  private readonly items = new Map<string, { entry: Entry; value: T; weight: number }>();
  private weight = 0;

  constructor(
    private readonly slot: CacheSlot<T>,
    private readonly trustsTimestamps: (path: string) => boolean,
  ) {}

  /** Give `now` for a file that is open, so that the value is the one for that very file. */
  get(path: string, now?: Entry): T | undefined {
    const item = this.items.get(path);
    if (!item) return undefined;
    if (now ? provesUnchanged(item.entry, now) : isStillCurrent(path, item.entry)) return item.value;
    this.forget(path);
    return undefined;
  }

  /** `entry` must have been taken before the value was read. The oldest values make room. */
  set(path: string, entry: Entry, value: T): T {
    const weight = this.slot.weigh(value) + 2 * path.length + 400;
    this.forget(path);
    if (weight > this.slot.capacity || !hasSettled(entry) || !this.trustsTimestamps(path)) return value;
    this.items.set(path, { entry, value, weight });
    this.weight += weight;
    if (this.weight <= this.slot.capacity) return value;
    for (const oldest of this.items.keys()) {
      if (oldest === path || this.weight <= this.slot.capacity * 0.9) break;
      this.forget(oldest);
    }
    return value;
  }

  private forget(path: string): void {
    this.weight -= this.items.get(path)?.weight ?? 0;
    this.items.delete(path);
  }
}
