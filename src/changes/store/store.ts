import { join } from 'node:path';
import { FileJackError, hasCode, messageOf } from '../../errors.js';
import type { Disk } from '../../fence/disk.js';
import { closing, type OpenFile } from '../../fence/open-file.js';
import { realSpelling } from '../../fence/operator-files.js';
import { tolerating } from '../../fence/os-error.js';
import type { Job } from '../../job.js';
import { log } from '../../log.js';
import { isHold, type Step } from '../steps.js';
import type { Claim } from './claim.js';
import { StoreLayout } from './folders.js';
import { CHANGE_ID, type Heading, type Retention } from './format.js';
import { Inventory } from './inventory.js';
import { Locks } from './locks.js';
import { Pruner } from './pruner.js';
import { blobContent, ChangeRecord, storeFailure } from './record.js';

export interface StoredChange {
  readonly heading: Heading;
  readonly steps: Step[];
}

/** For a record that does not say: the defaults of the release that wrote format 1. */
const FORMER_RETENTION: Retention = { maxBytes: 1 << 30, maxAgeDays: 7 };

/** Sorts before the id of every change from then on. */
export function idAt(timeMs: number): string {
  return Math.max(0, Math.floor(timeMs) * 36)
    .toString(36)
    .padStart(9, '0');
}

export function noSuchChange(id: string): FileJackError {
  const message = `There is no change "${id}" inside the allowed roots. Old changes are pruned.`;
  return new FileJackError('NOT_FOUND', message, 'Call list_changes to see the ids.');
}

/** The undo store. Nothing is created until the first change. */
export class Store {
  readonly locks: Locks;
  readonly pruner: Pruner;
  private readonly layout: StoreLayout;
  private lastStamp = 0;

  constructor(
    private readonly disk: Disk,
    stateDir: string,
    readonly retention: Retention,
  ) {
    this.layout = new StoreLayout(disk, stateDir);
    this.locks = new Locks(disk, this.layout, () => this.newId());
    this.pruner = new Pruner(
      retention,
      (job) => this.inventory(job),
      (id) => this.headingReader()(id)?.retention ?? FORMER_RETENTION,
    );
  }

  /** Undefined if nothing has been stored yet. */
  inventory(job: Job): Inventory | undefined {
    const folders = this.layout.find();
    return folders && new Inventory(this.disk, folders, job);
  }

  /** Where deleted entries go. It need not exist yet. */
  heldFolder(): string {
    return this.layout.find()?.held ?? join(realSpelling(this.layout.stateDir), 'held');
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

  /** Moves a finished change into the history, and prunes in the background. A failure to prune is only logged. */
  async keep(claim: Claim, id: string, steps: readonly Step[]): Promise<void> {
    await claim.keepAs(id);
    const prune = async (): Promise<void> => {
      // A deleted entry is pruned with the record of the change that first deleted it. If a redo has deleted it again,
      // that record is given today's time, so that the entry is kept as long as a newly deleted one.
      const owners = new Set(steps.flatMap((step) => (step.op === 'hold' ? (step.name.split('-')[0] ?? []) : [])));
      owners.delete(id);
      for (const owner of owners) {
        const record = tolerating(['ENOENT'], () => this.disk.open(join(claim.folders.changes, owner), 'update'));
        if (record) await closing(record, () => record.setModified(Date.now()));
      }
      await this.pruner.added(claim.record.size);
    };
    prune().catch((error: unknown) => log(`could not prune the undo store: ${messageOf(error)}`));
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

  /** Its contents are read from the record when they are needed, which fails if it has been pruned by then. */
  read(id: string): StoredChange {
    const folders = CHANGE_ID.test(id) ? this.layout.find() : undefined;
    if (!folders) throw noSuchChange(id);
    // The first change upgrades the store, and so moves the record.
    const open = (): OpenFile =>
      this.disk.open(join((folders.isCurrent ? folders : (this.layout.find() ?? folders)).changes, id));
    let record: ChangeRecord | undefined;
    try {
      record = tolerating(['ENOENT'], () => new ChangeRecord(open()));
    } catch (error) {
      throw storeFailure(error);
    }
    if (!record) throw noSuchChange(id);
    try {
      const { heading, steps } = record.read((blob) => blobContent(blob, open));
      for (const step of steps ?? []) if (isHold(step)) step.origin = join(folders.held, step.name);
      if (heading && steps) return { heading, steps };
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
