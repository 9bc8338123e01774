import { basename, dirname, join } from 'node:path';
import { FileJackError, messageOf } from '../../errors.js';
import type { Disk } from '../../fence/disk.js';
import { succeeds, tolerating } from '../../fence/os-error.js';
import { log } from '../../log.js';
import { settle } from '../recovery.js';
import type { StoreFolders } from './folders.js';
import type { LockScope } from './lock-scope.js';
import { HEARTBEAT_MS, NOBODY } from './owner.js';
import { type ChangeRecord, storeFailure } from './record.js';

// One file in the store's `active/` folder is both a change's lock and its journal. So a lock cannot end while its change
// is half made: whoever finds the owner dead has the journal too, and recovers the change before using those paths.
//
// A claim ends in one of three ways. A change that stands is renamed into the history (`keepAs`). One that was rolled
// back, or never begun, is deleted (`release`). One whose rollback failed stays, with no owner (`abandon`).

/** Removes a lock file at once or, if a program on Windows has it open, in the background a little later. */
export function removeLock(disk: Disk, path: string): void {
  disk
    .patiently(path, () => tolerating(['ENOENT'], () => disk.unlink(path)))
    .catch((error: unknown) => log(`a lock stays until this process ends: ${messageOf(error)}`));
}

/** A change's file in `active/`, which this process owns. */
export class Claim {
  private ownsLockFile = true;
  private readonly heartbeat: NodeJS.Timeout;

  constructor(
    private readonly disk: Disk,
    readonly folders: StoreFolders,
    readonly path: string,
    readonly record: ChangeRecord,
    private readonly scope: LockScope,
    private readonly onRelease: () => void = () => {},
  ) {
    this.heartbeat = setInterval(
      () => tolerating(['ESTALE', 'EIO', 'ENOENT', 'EROFS'], () => record.touch()),
      HEARTBEAT_MS,
    ).unref();
  }

  covers(path: string): boolean {
    return this.scope.covers(path);
  }

  /**
   * Throws if a process on another machine has taken the lock over, as it does when the heartbeat stops for too long.
   */
  expectHeld(): void {
    if (this.disk.stat(this.path)) return;
    throw new FileJackError('CONFLICT', 'The lock for this change was lost. Nothing was changed.', 'Call again.');
  }

  /** Makes the record and its name durable. */
  async sync(): Promise<void> {
    const results = await Promise.allSettled([this.record.sync(), this.disk.syncDirectory(this.folders.active)]);
    for (const result of results) if (result.status === 'rejected') throw storeFailure(result.reason);
  }

  /** Moves the record into the history, which ends the lock. */
  async keepAs(id: string): Promise<void> {
    try {
      const moveToHistory = (): void => this.disk.rename(this.path, join(this.folders.changes, id));
      if (!(await this.disk.patiently(this.path, () => succeeds(['ENOENT'], moveToHistory)))) {
        tolerating(['EEXIST'], () => this.disk.mkdir(this.folders.changes, 0o700));
        moveToHistory();
      }
      this.ownsLockFile = false;
    } catch (error) {
      this.abandon(error);
    }
  }

  /** Finishes or takes back whatever the record says was begun. True if the change stands. */
  async settle(mustRevert = false): Promise<boolean> {
    try {
      const id = (await settle(this.disk, this.record, this.folders.held, mustRevert))
        ? this.record.readHeading()?.id
        : undefined;
      if (id !== undefined) await this.keepAs(id);
      return id !== undefined;
    } catch (error) {
      this.abandon(error);
      const resolution =
        'Fix the cause, then call again: the rollback goes on before any further change to these files.';
      throw new FileJackError(
        'IO_ERROR',
        `An unfinished change could not be rolled back yet. ${messageOf(error)}`,
        resolution,
      );
    }
  }

  release(): void {
    clearInterval(this.heartbeat);
    try {
      this.record.close();
      if (this.ownsLockFile) removeLock(this.disk, this.path);
    } finally {
      this.onRelease();
    }
  }

  /**
   * Renames the file so that it has no owner. The next change to these paths, in any process, then tries to recover it.
   */
  private abandon(cause: unknown): void {
    this.ownsLockFile = false;
    log(`a change could not be settled: ${messageOf(cause)}`);
    try {
      this.disk.rename(this.path, join(dirname(this.path), `${basename(this.path).split('.')[0]}.${NOBODY}`));
    } catch (error) {
      log(`its lock stays until this process ends: ${messageOf(error)}`);
    }
  }
}
