import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { FileJackError, messageOf } from '../../errors.js';
import type { Disk } from '../../fence/disk.js';
import { isErrno, tolerating } from '../../fence/os-error.js';
import type { Job } from '../../job.js';
import { log } from '../../log.js';
import { Claim, removeLock } from './claim.js';
import type { StoreFolders, StoreLayout } from './folders.js';
import { LockScope } from './lock-scope.js';
import { describeSelf, isAlive, LEASE_MS } from './owner.js';
import { ChangeRecord, storeFailure } from './record.js';

// Node has no portable file lock, and a lock here must cover whole trees and outlive a crash. So locks are plain files:
//
// 1. A change writes a claim, a file that lists its paths, to the store's `active/` folder. The file's name is
//    `TICKET.OWNER`: an id that sorts by time, and the process that made it.
// 2. Only then does it read the other claims. So of two changes that overlap, at least one sees the other.
// 3. If none overlaps, it has the lock. Otherwise the later ticket removes its claim, and both try again shortly. A change
//    keeps its ticket while it waits, so the oldest always gets through.
//
// A claim whose owner has died is also the journal of an unfinished change, which is recovered before the paths are used.

const PATIENCE_MS = 60_000;
const MAX_POLL_MS = 10;

/** Locks on paths, which hold across all processes that share an undo store. */
export class Locks {
  /** This process's own changes wait for each other here, in order and without polling. */
  private readonly queue = new Set<{ scope: LockScope; done: Promise<void> }>();
  /** The tickets of the changes in `queue`. */
  private readonly ownTickets = new Set<string>();
  private self: string | undefined;

  constructor(
    private readonly disk: Disk,
    private readonly layout: StoreLayout,
    private readonly newTicket: () => string,
  ) {}

  async acquire(paths: readonly string[], job: Job): Promise<Claim> {
    const scope = new LockScope(paths);
    const ahead = [...this.queue].filter((other) => other.scope.overlaps(scope));
    let leave = (): void => {};
    const turn = { scope, done: new Promise<void>((resolve) => (leave = resolve)) };
    const ticket = this.newTicket();
    const onRelease = (): void => {
      this.queue.delete(turn);
      this.ownTickets.delete(ticket);
      leave();
    };
    this.queue.add(turn);
    this.ownTickets.add(ticket);
    try {
      for (const { done } of ahead) await done;
      const [folders, path, record] = await this.waitForLock(ticket, scope, job);
      return new Claim(this.disk, folders, path, record, scope, onRelease);
    } catch (error) {
      onRelease();
      throw storeFailure(error);
    }
  }

  /** Recovers every change whose process died. One whose root is missing, perhaps unmounted, is left for later. */
  async recover(): Promise<void> {
    if (await this.settleAbandoned()) return;
    // After a quick reboot, or in a new container, a dead owner looks alive until its lease runs out. Look again then.
    setTimeout(LEASE_MS + 1000, undefined, { ref: false })
      .then(() => this.settleAbandoned())
      .catch((error: unknown) => log(`could not check for unfinished changes: ${messageOf(error)}`));
  }

  /** False if a claim should be looked at again later, as its owner lives or its root is missing. A failure is only logged. */
  private async settleAbandoned(): Promise<boolean> {
    const folders = this.layout.find();
    if (!folders) return true;
    let isClear = true;
    for (const name of tolerating(['ENOENT'], () => this.disk.list(folders.active).names) ?? []) {
      try {
        const other = this.inspect(folders, name);
        if (other?.isAlive || other?.roots.some((root) => !this.disk.stat(root))) isClear = false;
        else if (other) await this.takeOver(folders, name, other.scope);
      } catch (error) {
        log(`an unfinished change was left as it is: ${messageOf(error)}`);
      }
    }
    return isClear;
  }

  private async waitForLock(ticket: string, scope: LockScope, job: Job): Promise<[StoreFolders, string, ChangeRecord]> {
    const giveUpAt = performance.now() + PATIENCE_MS;
    const found = this.layout.find();
    let folders = found?.isCurrent ? found : await this.layout.create();
    let record: ChangeRecord | undefined;
    let name = '';
    const withdraw = (): void => {
      record?.close();
      record = undefined;
      removeLock(this.disk, join(folders.active, name));
    };
    try {
      for (let round = 1; ; round++) {
        job.throwIfCancelled();
        if (!record) {
          // On Windows a name stays taken for as long as a rival is still reading the file that had it.
          name = this.nameFor(round === 1 ? ticket : `${ticket}-${round}`);
          const create = (): ChangeRecord => new ChangeRecord(this.disk.create(join(folders.active, name), 0o600));
          record = tolerating(['ENOENT'], create);
          if (!record) folders = await this.layout.create();
          record ??= create();
          record.append('claim', [...scope.keys]);
        }
        const rivals = await this.rivals(folders, scope);
        if (rivals.length === 0) return [folders, join(folders.active, name), record];
        if (rivals.some((rival) => rival < name)) withdraw();
        else record.touch();
        if (performance.now() > giveUpAt)
          throw new FileJackError(
            'BUSY',
            'Another FileJack process has held these files for a minute.',
            'Call again later.',
          );
        job.report('waiting for another FileJack process');
        await setTimeout(Math.random() * Math.min(round, MAX_POLL_MS));
      }
    } catch (error) {
      if (record) withdraw();
      throw error;
    }
  }

  /**
   * The other claims that overlap `scope`. One whose owner is dead is recovered here, but is still returned, so that the
   * caller lists the folder again: another process may have taken it over first, under a new name.
   */
  private async rivals(folders: StoreFolders, scope: LockScope): Promise<string[]> {
    const rivals: string[] = [];
    for (const name of this.disk.list(folders.active).names) {
      if (this.ownTickets.has(name.split(/[-.]/, 1)[0] ?? '')) continue;
      const other = this.inspect(folders, name);
      if (other && !other.scope.overlaps(scope)) continue;
      if (other?.isAlive === false) await this.takeOver(folders, name, other.scope);
      rivals.push(name);
    }
    return rivals;
  }

  /**
   * Reads another change's claim. Undefined if it has just gone. A file that is still empty locks nothing: its owner
   * has yet to list the folder, and will then see ours.
   */
  private inspect(
    folders: StoreFolders,
    name: string,
  ): { scope: LockScope; isAlive: boolean; roots: string[] } | undefined {
    const path = join(folders.active, name);
    // On Windows, a file that is being deleted fails every call with one of these errors.
    const beingDeleted = this.disk.platform.sharing?.errnos ?? [];
    const entry = tolerating(beingDeleted, () => this.disk.stat(path));
    if (entry && entry.kind !== 'file') return { scope: new LockScope([]), isAlive: true, roots: [] };
    const file = tolerating(['ENOENT', 'ELOOP', 'ESTALE', ...beingDeleted], () => this.disk.open(path));
    if (!file) return undefined;
    try {
      const record = new ChangeRecord(file);
      const alive = isAlive(name.slice(name.indexOf('.') + 1), this.describeSelf(), file.entry);
      return {
        scope: new LockScope(record.readClaim() ?? []),
        isAlive: alive,
        roots: alive ? [] : (record.readHeading()?.roots ?? []),
      };
    } finally {
      file.close();
    }
  }

  /** Recovers a dead owner's change. The file is first renamed to bear our name, which only one process can do. */
  private async takeOver(folders: StoreFolders, name: string, scope: LockScope): Promise<void> {
    const path = join(folders.active, this.nameFor(name.split('.')[0] ?? ''));
    try {
      await this.disk.patiently(path, () => this.disk.rename(join(folders.active, name), path));
    } catch (error) {
      if (isErrno(error, 'ENOENT')) return;
      throw error;
    }
    const claim = new Claim(this.disk, folders, path, new ChangeRecord(this.disk.open(path, 'update')), scope);
    try {
      claim.record.touch();
      const id = claim.record.readHeading()?.id;
      const stands = await claim.settle();
      if (id) log(`change ${id} was cut short, and has been ${stands ? 'finished' : 'rolled back'}`);
    } finally {
      claim.release();
    }
  }

  private nameFor(ticket: string): string {
    return `${ticket}.${this.describeSelf()}`;
  }

  private describeSelf(): string {
    this.self ??= describeSelf();
    return this.self;
  }
}
