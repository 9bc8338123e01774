import { join } from 'node:path';
import type { Disk } from '../../fence/disk.js';
import type { Entry } from '../../fence/entry.js';
import { closing } from '../../fence/open-file.js';
import { ABSENT, tolerating } from '../../fence/os-error.js';
import type { Job } from '../../job.js';
import { discard } from '../staging.js';
import type { StoreFolders } from './folders.js';
import { CHANGE_ID, HELD_NAME } from './format.js';

/** What the store keeps for one change: its record, and the entries that it deleted. They are pruned together. */
export interface Kept {
  id: string;
  timeMs: number;
  /** The room that the record takes on disk. It is 0 if the record is gone and only deleted entries are left. */
  recordBytes: number;
  held: string[];
}

const BLOCK_BYTES = 4096;
const STAT_BATCH = 500;
/** Ends the name of a file that holds a deleted folder's size, so that no process adds it up again. */
const SIZE = '.size';
/** Ends the name of an entry that is being freed. */
const GONE = '.gone';

export function onDisk(bytes: number): number {
  return Math.ceil(bytes / BLOCK_BYTES) * BLOCK_BYTES;
}

/** Counts and frees what a store holds. Other processes may do the same at any moment. */
export class Inventory {
  constructor(
    private readonly disk: Disk,
    private readonly folders: StoreFolders,
    private readonly job: Job,
  ) {}

  /** Oldest first. */
  async list(): Promise<Kept[]> {
    const { changes, held } = this.folders;
    const all = new Map<string, Kept>();
    const ids = this.namesIn(changes).filter((name) => CHANGE_ID.test(name));
    for await (const [id, { mtimeMs, size }] of this.entries(changes, ids))
      all.set(id, { id, timeMs: mtimeMs, recordBytes: onDisk(size), held: [] });
    const names = this.namesIn(held).filter((name) => HELD_NAME.test(name));
    for await (const [name, { ctimeMs }] of this.entries(held, names)) {
      const [id = ''] = name.split('-');
      const kept = all.get(id) ?? { id, timeMs: ctimeMs, recordBytes: 0, held: [] };
      all.set(id, kept);
      kept.held.push(name);
    }
    // An entry with no record may belong to a change that is still under way.
    const isBusy = this.namesIn(this.folders.active).length > 0;
    return [...all.values()]
      .filter(({ recordBytes }) => recordBytes > 0 || !isBusy)
      .sort((a, b) => a.timeMs - b.timeMs);
  }

  async bytesOf({ recordBytes, held }: Kept): Promise<number> {
    let bytes = recordBytes;
    for (const name of held) bytes += await this.heldBytes(join(this.folders.held, name));
    return bytes;
  }

  async free({ id, held }: Kept): Promise<void> {
    const { disk, folders } = this;
    const paths = held.map((name) => join(folders.held, name));
    // Rename first: an undo that runs meanwhile then finds the entry whole or not at all, and never half removed.
    for (const path of paths)
      await disk.patiently(path, () => tolerating(['ENOENT'], () => disk.rename(path, path + GONE)));
    await disk.patiently(id, () => tolerating(['ENOENT'], () => disk.unlink(join(folders.changes, id))));
    for (const path of paths.flatMap((each) => [each + SIZE, each + GONE])) await discard(disk, path, this.job);
  }

  /** Removes what an interrupted `free`, or an undo, has left behind. */
  async tidy(): Promise<void> {
    const names = new Set(this.namesIn(this.folders.held));
    for (const name of names)
      if (name.endsWith(GONE) || (name.endsWith(SIZE) && !names.has(name.slice(0, -SIZE.length))))
        await discard(this.disk, join(this.folders.held, name), this.job);
  }

  private async heldBytes(path: string): Promise<number> {
    const { disk } = this;
    const entry = disk.stat(path);
    if (entry?.kind !== 'dir') return entry?.bytesOnDisk ?? 0;
    const note = tolerating(ABSENT, () => disk.open(path + SIZE));
    const noted = note && (await closing(note, (file) => /^\d+\n$/.exec(file.read(0, file.size).toString())));
    if (noted) return Number(noted[0]);
    const bytes = entry.bytesOnDisk + (await this.addUp(path));
    const file = tolerating(['EEXIST', 'ENOSPC', 'EDQUOT', 'EROFS'], () => disk.create(path + SIZE, 0o600));
    if (file) await closing(file, () => tolerating(['ENOSPC', 'EDQUOT'], () => file.write(Buffer.from(`${bytes}\n`))));
    return bytes;
  }

  private async addUp(folder: string): Promise<number> {
    let bytes = 0;
    for await (const [name, entry] of this.entries(folder, this.namesIn(folder)))
      bytes += entry.bytesOnDisk + (entry.kind === 'dir' ? await this.addUp(join(folder, name)) : 0);
    return bytes;
  }

  private namesIn(folder: string): string[] {
    return tolerating([...ABSENT, 'EACCES'], () => this.disk.list(folder).names) ?? [];
  }

  private async *entries(folder: string, names: string[]): AsyncGenerator<[string, Entry]> {
    for (let from = 0; from < names.length; from += STAT_BATCH) {
      const batch = names.slice(from, from + STAT_BATCH);
      for (const [index, entry] of (tolerating(ABSENT, () => this.disk.statAll(folder, batch)) ?? []).entries())
        if (entry) yield [batch[index] ?? '', entry];
      if (this.job.due) await this.job.pause();
    }
  }
}
