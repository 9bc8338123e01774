import { Job } from '../../job.js';
import type { Retention } from './format.js';
import { type Inventory, type Kept, onDisk } from './inventory.js';

const DAY_MS = 86_400_000;
const RESCAN_MS = DAY_MS / 24;
/** A copy of this size is never refused for want of room. */
const TINY_BYTES = 64 << 10;
/** A record is small if the store could hold this many. */
const SMALL_RECORDS = 16;

const isYoung = ({ timeMs }: Kept): boolean => Date.now() - timeMs < DAY_MS;
const sum = (sizes: number[]): number => sizes.reduce((total, size) => total + size, 0);

/**
 * Keeps the history within its age and size, but never takes a change in its first day. It scans rarely, so a change
 * costs the same however many came before.
 */
export class Pruner {
  /** The size of all records, without deleted entries, as of the last scan and this process's changes since. */
  private recordBytes: number | undefined;
  private addedSinceScan = 0;
  private scannedAt = Number.NEGATIVE_INFINITY;
  private scanning: Promise<void> | undefined;

  constructor(
    private readonly retention: Retention,
    private readonly inventory: (job: Job) => Inventory | undefined,
    /** The settings under which a change was made. */
    private readonly retentionOf: (id: string) => Retention,
  ) {}

  /** Counts a new record, and prunes if that is due. Changes do not wait for it. */
  async added(bytes: number): Promise<void> {
    const { maxBytes } = this.retention;
    const before = this.recordBytes ?? 0;
    this.recordBytes = before + onDisk(bytes);
    this.addedSinceScan += onDisk(bytes);
    const passesLimit = before <= maxBytes && this.recordBytes > maxBytes;
    // Other processes add to the store too, so our own count is checked now and then.
    if (!passesLimit && this.addedSinceScan <= maxBytes / 8 && performance.now() - this.scannedAt <= RESCAN_MS) return;
    this.scanning ??= this.scan().finally(() => {
      this.scanning = undefined;
    });
    await this.scanning;
  }

  /**
   * Whether a copy of this size fits beside the changes that are too young to prune. Small records may fill the store
   * to twice its limit, so that everyday edits go on after one large change.
   */
  async hasRoomFor(bytes: number, job: Job): Promise<boolean> {
    const { maxBytes } = this.retention;
    if (bytes > maxBytes || bytes <= TINY_BYTES) return bytes <= maxBytes;
    const fitsAsSmall = (others: number): boolean =>
      bytes <= maxBytes / SMALL_RECORDS && others + bytes <= 2 * maxBytes;
    if (this.recordBytes !== undefined && fitsAsSmall(this.recordBytes)) return true;
    const inventory = this.inventory(job);
    const young = (await inventory?.list())?.filter(isYoung) ?? [];
    if (!inventory || fitsAsSmall(sum(young.map(({ recordBytes }) => recordBytes)))) return true;
    let total = bytes;
    for (const kept of young) total += await inventory.bytesOf(kept);
    return total <= maxBytes;
  }

  private async scan(): Promise<void> {
    this.addedSinceScan = 0;
    this.scannedAt = performance.now();
    const inventory = this.inventory(new Job());
    if (!inventory) return;
    await inventory.tidy();
    const left = new Set(await inventory.list());
    const free = async (kept: Kept): Promise<void> => {
      await inventory.free(kept);
      left.delete(kept);
    };
    for (const kept of left) {
      const isOlderThan = ({ maxAgeDays }: Retention): boolean => Date.now() - kept.timeMs > maxAgeDays * DAY_MS;
      if (isOlderThan(this.retention) && isOlderThan(this.retentionOf(kept.id))) await free(kept);
    }
    if (![...left].every(isYoung)) await this.shrink(inventory, [...left], free);
    this.recordBytes = sum([...left].map(({ recordBytes }) => recordBytes)) + this.addedSinceScan;
  }

  /** The largest go first, and of two alike the older. */
  private async shrink(inventory: Inventory, all: Kept[], free: (kept: Kept) => Promise<void>): Promise<void> {
    const sized: [Kept, number][] = [];
    for (const kept of all) sized.push([kept, await inventory.bytesOf(kept)]);
    let total = sum(sized.map(([, bytes]) => bytes));
    const youngBytes = sum(sized.map(([kept, bytes]) => (isYoung(kept) ? bytes : 0)));
    for (const [kept, bytes] of sized.filter(([each]) => !isYoung(each)).sort((a, b) => b[1] - a[1])) {
      if (total <= this.retention.maxBytes) return;
      const maxBytes = Math.max(this.retention.maxBytes, this.retentionOf(kept.id).maxBytes);
      // While young changes alone fill the store, losing the small old ones would not help.
      if (total <= maxBytes || (youngBytes >= maxBytes && bytes <= maxBytes / SMALL_RECORDS)) continue;
      await free(kept);
      total -= bytes;
    }
  }
}
