import { join } from 'node:path';
import type { Disk } from '../../fence/disk.js';
import { tolerating } from '../../fence/os-error.js';
import { Job } from '../../job.js';
import { CHANGE_ID } from './format.js';

export interface Retention {
  maxBytes: number;
  maxAgeDays: number;
}

const BLOCK_BYTES = 4096;
const DAY_MS = 86_400_000;
const RESCAN_MS = DAY_MS / 24;
const STAT_BATCH = 500;

function onDisk(bytes: number): number {
  return Math.ceil(bytes / BLOCK_BYTES) * BLOCK_BYTES;
}

/** Keeps the history within its age and size. It scans rarely, so a change costs the same however many came before. */
export class Pruner {
  private total = 0;
  private addedSinceScan = 0;
  private scannedAt = Number.NEGATIVE_INFINITY;
  private scanning: Promise<void> | undefined;

  constructor(
    private readonly disk: Disk,
    private readonly retention: Retention,
  ) {}

  /** The scan runs beside other calls, and nothing waits for it. */
  async added(folder: string, bytes: number): Promise<void> {
    const { maxBytes } = this.retention;
    this.total += onDisk(bytes);
    this.addedSinceScan += onDisk(bytes);
    // Other processes add to the store too, so our own count is checked now and then.
    if (this.total > maxBytes || this.addedSinceScan > maxBytes / 8 || performance.now() - this.scannedAt > RESCAN_MS)
      await this.prune(folder);
  }

  private prune(folder: string): Promise<void> {
    this.scanning ??= this.scan(folder).finally(() => {
      this.scanning = undefined;
    });
    return this.scanning;
  }

  private async scan(folder: string): Promise<void> {
    const { maxBytes, maxAgeDays } = this.retention;
    const job = new Job();
    this.addedSinceScan = 0;
    this.scannedAt = performance.now();
    const ids = (tolerating(['ENOENT'], () => this.disk.list(folder).names) ?? []).filter((name) =>
      CHANGE_ID.test(name),
    );
    const records: { id: string; bytes: number; isExpired: boolean }[] = [];
    for (let from = 0; from < ids.length; from += STAT_BATCH) {
      const batch = ids.slice(from, from + STAT_BATCH);
      for (const [index, entry] of this.disk.statAll(folder, batch).entries()) {
        if (entry?.kind !== 'file') continue;
        records.push({
          id: batch[index] ?? '',
          bytes: onDisk(entry.size),
          isExpired: Date.now() - entry.mtimeMs > maxAgeDays * DAY_MS,
        });
      }
      if (job.due) await job.pause();
    }
    let total = records.reduce((sum, { bytes }) => sum + bytes, 0);
    // Going well under the limit spares the next changes a scan. The latest change never goes for its size.
    const target = total > maxBytes ? 0.875 * maxBytes : maxBytes;
    for (const record of records) {
      if (!record.isExpired && (total <= target || record === records.at(-1))) continue;
      tolerating(['ENOENT'], () => this.disk.unlink(join(folder, record.id)));
      total -= record.bytes;
      if (job.due) await job.pause();
    }
    this.total = total + this.addedSinceScan;
  }
}
