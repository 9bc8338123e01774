import { join } from 'node:path';
import { FileJackError, hasCode, messageOf } from '../../errors.js';
import type { Disk } from '../../fence/disk.js';
import { tolerating } from '../../fence/os-error.js';
import { log } from '../../log.js';
import type { Step } from '../steps.js';
import type { Claim } from './claim.js';
import { StoreLayout } from './folders.js';
import { CHANGE_ID, type Heading } from './format.js';
import { Locks } from './locks.js';
import { Pruner, type Retention } from './pruner.js';
import { ChangeRecord, storeFailure } from './record.js';

export interface StoredChange {
  readonly heading: Heading;
  readonly steps: Step[];
}

export function noSuchChange(id: string): FileJackError {
  const message = `There is no change "${id}" inside the allowed roots. Old changes are pruned.`;
  return new FileJackError('NOT_FOUND', message, 'Call list_changes to see the ids.');
}

/** The undo store. Nothing is created until the first change. */
export class Store {
  readonly locks: Locks;
  readonly maxBytes: number;
  private readonly layout: StoreLayout;
  private readonly pruner: Pruner;
  private lastStamp = 0;

  constructor(
    private readonly disk: Disk,
    stateDir: string,
    retention: Retention,
  ) {
    this.layout = new StoreLayout(disk, stateDir);
    this.locks = new Locks(disk, this.layout, () => this.newId());
    this.pruner = new Pruner(disk, retention);
    this.maxBytes = retention.maxBytes;
  }

  /** Ids sort by time: milliseconds, a counter, and then random digits that tell processes apart. */
  newId(): string {
    this.lastStamp = Math.max(this.lastStamp + 1, Date.now() * 36);
    return (
      this.lastStamp.toString(36).padStart(9, '0') +
      Math.floor(Math.random() * 36 ** 4)
        .toString(36)
        .padStart(4, '0')
    );
  }

  /** The change is made by now, so a failure to prune is no failure of it. */
  keep(claim: Claim, id: string): void {
    claim.keepAs(id);
    this.pruner
      .added(claim.folders.changes, claim.record.size)
      .catch((error: unknown) => log(`could not prune the undo store: ${messageOf(error)}`));
  }

  /** Newest first. */
  ids(): string[] {
    const folders = this.layout.find();
    try {
      const names = (folders && tolerating(['ENOENT'], () => this.disk.list(folders.changes).names)) ?? [];
      return names.filter((name) => CHANGE_ID.test(name)).reverse();
    } catch (error) {
      throw storeFailure(error);
    }
  }

  /** Reads headings without the cost of finding the store each time. A damaged record gives null. */
  headingReader(): (id: string) => Heading | null | undefined {
    const folders = this.layout.find();
    return (id) => {
      let record: ChangeRecord | undefined;
      try {
        record = folders && new ChangeRecord(this.disk.open(join(folders.changes, id)));
        return record && (record.readHeading() ?? null);
      } catch (error) {
        if (!(error instanceof FileJackError)) throw error;
        return hasCode(error, 'NOT_FOUND') ? undefined : null;
      } finally {
        record?.close();
      }
    };
  }

  /** The record stays open during `action`, so pruning cannot take it away. */
  async withChange<T>(id: string, action: (change: StoredChange) => T | Promise<T>): Promise<T> {
    const folders = CHANGE_ID.test(id) ? this.layout.find() : undefined;
    let record: ChangeRecord | undefined;
    try {
      record = folders && tolerating(['ENOENT'], () => new ChangeRecord(this.disk.open(join(folders.changes, id))));
    } catch (error) {
      throw storeFailure(error);
    }
    if (!record) throw noSuchChange(id);
    try {
      const { heading, steps } = record.read();
      if (heading && steps) return await action({ heading, steps });
      throw new FileJackError(
        'IO_ERROR',
        `The record of change ${id} is damaged.`,
        'Restore its files another way. Other changes can still be undone.',
      );
    } finally {
      record.close();
    }
  }
}
