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

/** It is gone on return, unless a program has it open. Then it goes a little later. */
export function removeLock(disk: Disk, path: string): void {
  disk
    .patiently(path, () => tolerating(['ENOENT'], () => disk.unlink(path)))
    .catch((error: unknown) => log(`a lock stays until this process ends: ${messageOf(error)}`));
}

/** A record in `active/` that this process owns. While it is there, its paths are locked. */
export class Claim {
  private isActive = true;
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

  /** Another machine takes over a lock whose owner was silent too long. */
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
      const file = (): void => this.disk.rename(this.path, join(this.folders.changes, id));
      if (!(await this.disk.patiently(this.path, () => succeeds(['ENOENT'], file)))) {
        tolerating(['EEXIST'], () => this.disk.mkdir(this.folders.changes, 0o700));
        file();
      }
      this.isActive = false;
    } catch (error) {
      this.giveUp(error);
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
      this.giveUp(error);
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
      if (this.isActive) removeLock(this.disk, this.path);
    } finally {
      this.onRelease();
    }
  }

  /** Leaves the record for whoever next needs these paths. */
  private giveUp(cause: unknown): void {
    this.isActive = false;
    log(`a change could not be settled: ${messageOf(cause)}`);
    try {
      this.disk.rename(this.path, join(dirname(this.path), `${basename(this.path).split('.')[0]}.${NOBODY}`));
    } catch (error) {
      log(`its lock stays until this process ends: ${messageOf(error)}`);
    }
  }
}
