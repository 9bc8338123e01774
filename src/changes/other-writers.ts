import { setTimeout } from 'node:timers/promises';
import type { Disk } from '../fence/disk.js';
import { type Entry, isUnmodified } from '../fence/entry.js';
import { IN_USE_PATIENCE_MS, patiently } from '../fence/in-use.js';
import { closing, type OpenFile } from '../fence/open-file.js';
import type { Job } from '../job.js';
import { type Content, changedMeanwhile, Interference, toBuffer } from './content.js';

/** How long a program that opens a file, writes and closes it again is waited for. */
const PATIENCE_MS = 200;
const RETRY_MS = 10;
/** Where no lease can be had, a file counts as left alone once it has not been written for this long. */
const QUIET_MS = 50;
const MAX_COMPARED_BYTES = 128 << 20;

/** A file that has just been replaced. A program that opened it a moment earlier could still write to it. */
interface ReplacedFile {
  path: string;
  /** The temporary name that it has now. */
  aside: string;
  /** Its state when we last knew that the new file lacked none of its bytes. */
  lastChecked: Entry;
  /** What it held when the change was planned, if that was kept. */
  content: Content | undefined;
}

/**
 * Keeps one change from losing what other programs write meanwhile. They take none of our locks, so this rests on
 * Linux's file leases (`F_SETLEASE`): a lease is granted only while nobody else has the file open for writing, and the
 * next program to open the file waits until it ends.
 */
export class OtherWriters {
  private readonly replaced: ReplacedFile[] = [];
  private readonly isOpenForWriting: (path: string) => boolean;

  constructor(private readonly disk: Disk) {
    this.isOpenForWriting = disk.platform.writerFinder();
  }

  /** Runs `action` once no other program has the file open for writing, provided that it is still as `seen`. */
  async whenNoWriter(path: string, seen: Entry | undefined, action: (file: OpenFile) => void): Promise<void> {
    const patienceMs = this.disk.platform.sharing ? IN_USE_PATIENCE_MS : PATIENCE_MS;
    for (const giveUpAt = performance.now() + patienceMs; ; await setTimeout(RETRY_MS)) {
      const isDone = await closing(this.disk.open(path), async (file) => {
        const lease = file.takeLease('read');
        if (lease === 'unavailable') await untilQuiet(file);
        if (lease === 'in use' || (lease === 'unavailable' && this.isOpenForWriting(path))) return false;
        expectAsSeen(file, seen);
        action(file);
        file.endLease();
        return true;
      });
      if (isDone) return;
      if (performance.now() > giveUpAt) throw new Interference('open', path);
    }
  }

  /** Sets a file's length just when nobody is adding to it. Whatever is appended from then on lies past our bytes. */
  async resize(file: OpenFile, seen: Entry | undefined, size: number): Promise<void> {
    let lease = file.takeLease('write');
    // A program that has only just opened it may be about to write. One that keeps it open is a reader.
    for (const giveUpAt = performance.now() + QUIET_MS; lease === 'in use' && performance.now() < giveUpAt; ) {
      await setTimeout(1);
      lease = file.takeLease('write');
    }
    if (lease !== 'held') await untilQuiet(file);
    const resize = (): void => {
      expectAsSeen(file, seen);
      file.truncate(size);
    };
    // Node has no name for the error of Windows that says another program has the file mapped.
    await patiently(this.disk.platform, file.path, resize, ['EBUSY', 'EPERM', 'UNKNOWN']);
    file.endLease();
  }

  /** Runs `rename`, which gives `staged` the name `path` and leaves the old file at `aside`. */
  replace(
    old: Omit<ReplacedFile, 'lastChecked'>,
    seen: Entry | undefined,
    staged: string,
    rename: () => void,
  ): Promise<void> {
    return this.whenNoWriter(old.path, seen, (file) => {
      const next = this.disk.open(staged, 'append');
      try {
        // With this lease, whoever opens the new file waits until anything appended to the old one has been copied
        // over.
        const isLeased = next.takeLease('write') === 'held' && file.holdsLease('read');
        const replaced = { ...old, lastChecked: file.stat() };
        rename();
        if (isLeased && !file.holdsLease('read') && !this.carryOver(replaced, file, next)) {
          this.disk.rename(old.aside, old.path);
          throw new Interference('open', old.path);
        }
        this.replaced.push(replaced);
      } finally {
        next.close();
      }
    });
  }

  /**
   * Checks the replaced files once more before they are removed, for a write by a program whose `open` was under way
   * during the rename.
   */
  async expectNoLateWrites(job: Job): Promise<void> {
    for (const replaced of this.replaced.splice(0)) {
      if (job.due) await job.pause();
      const file = this.disk.open(replaced.aside);
      let next: OpenFile | undefined;
      try {
        if (file.takeLease('read') !== 'in use' && isUnmodified(replaced.lastChecked, file.stat())) continue;
        next = this.disk.open(replaced.path, 'append');
        if (!this.carryOver(replaced, file, next)) throw new Interference('open', replaced.path);
      } finally {
        next?.close();
        file.close();
      }
    }
  }

  /** Lets the old file's writers finish, and adds what they appended to the new one. False if they did anything else. */
  private carryOver(replaced: ReplacedFile, old: OpenFile, next: OpenFile): boolean {
    const { lastChecked, content } = replaced;
    old.endLease();
    // This wait is synchronous: another of our own calls that opened the new file would run into our lease on it.
    for (const giveUpAt = performance.now() + PATIENCE_MS; old.takeLease('read') === 'in use'; ) {
      if (performance.now() > giveUpAt) return false;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 0.2);
    }
    const now = old.stat();
    if (isUnmodified(lastChecked, now)) return true;
    if (!content || now.size <= lastChecked.size || now.size > MAX_COMPARED_BYTES) return false;
    const bytes = old.readLive(Buffer.allocUnsafe(now.size), 0);
    if (!bytes.subarray(0, content.size).equals(toBuffer(content))) return false;
    next.write(bytes.subarray(lastChecked.size));
    replaced.lastChecked = now;
    return true;
  }
}

async function untilQuiet(file: OpenFile): Promise<void> {
  const age = Date.now() - file.entry.mtimeMs;
  if (age > -QUIET_MS && age < QUIET_MS) await setTimeout(QUIET_MS - Math.max(age, 0));
}

function expectAsSeen(file: OpenFile, seen: Entry = file.entry): void {
  const now = file.stat();
  const isSameAccess = now.mode === seen.mode && now.uid === seen.uid && now.gid === seen.gid;
  if (!isUnmodified(seen, now) || !isSameAccess) throw changedMeanwhile(file.path);
}
