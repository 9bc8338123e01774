import { formatNamed } from '../../documents/recognition.js';
import type { Folder } from '../../fence/folder.js';
import type { OpenFile } from '../../fence/open-file.js';
import { NO_WATCH } from '../../fence/platform/inotify.js';
import { inodesOpenForWriting, shortInode } from '../../fence/platform/open-for-writing.js';
import { hasSettled } from '../../fence/stamp-cache.js';
import { isSameStamp, type Stamp } from '../../fence/stamps.js';
import type { Workspace } from '../../fence/workspace.js';
import type { Job } from '../../job.js';
import type { TextFile } from '../../read/text-file.js';
import type { Candidate } from '../candidate.js';
import type { Query } from '../query.js';
import type { Backlog } from './builder.js';
import { LastScan } from './last-scan.js';
import { type Needs, needsOf } from './needs.js';
import { Kind } from './record.js';
import type { FolderRecords } from './record-store.js';
import { SearchIndex } from './search-index.js';
import { signatureOf } from './sign-text.js';
import { Signer } from './signature.js';
import { trace } from './trace.js';

/** What the index makes of some files of a folder. Each is named by its index in the folder's listing. */
export interface Filtered {
  /** The files that it could not rule out, in order. */
  readonly left: readonly number[];
  /** Those of them that the prefilter would keep too, so that it need not scan them. */
  readonly preselected: ReadonlySet<number> | undefined;
  /** How many files needed a `stat`, which takes time too. */
  readonly examined: number;
}

export interface Purpose {
  /** A replace checks every record by `stat`, never by file events, and has the prefilter scan whatever is left. */
  readonly isReplace: boolean;
  readonly isLaterPage: boolean;
}

const NOTHING_LEFT: Filtered = { left: [], preselected: undefined, examined: 0 };

let idleSigner: WeakRef<Signer> | undefined;

/**
 * One search's use of the index. A record rules a file out only if the file is proved to be the version that the index
 * read: either its watch has had no event, or `stat` shows it unchanged. Other files are left to the prefilter's scan
 * with ripgrep, and are queued for the index to read.
 */
export class IndexFilter {
  private readonly backlog: Backlog = [];
  private readonly tally = { events: 0, stat: 0, unproved: 0, left: 0 };
  private readonly now = performance.now();
  private earlierScan: LastScan | undefined;
  private thisScan: LastScan | undefined;
  private inodesBeingWritten: ReadonlySet<number> | undefined;
  private readonly since = Date.now();

  private constructor(
    private readonly index: SearchIndex,
    private readonly needs: Needs | undefined,
    private readonly queryKey: string,
    private readonly purpose: Purpose,
    private readonly job: Job,
  ) {}

  /**
   * Lists the files that are open for writing, as a write through a memory mapping sends no event. Call it before the
   * walk: a writer that closes its file too soon to be listed has then sent the event that the walk will see.
   */
  static async begin(workspace: Workspace, query: Query, purpose: Purpose, job: Job): Promise<IndexFilter | undefined> {
    const index = SearchIndex.of(workspace);
    if (!index) return undefined;
    const indexFilter = new IndexFilter(index, needsOf(query.expression), JSON.stringify(query.loose), purpose, job);
    const { lastScan, store } = index;
    if (purpose.isLaterPage && lastScan?.pattern === indexFilter.queryKey && lastScan.isUsable)
      indexFilter.earlierScan = lastScan;
    if (indexFilter.earlierScan || !store.isEmpty) indexFilter.inodesBeingWritten = await inodesOpenForWriting(job);
    return indexFilter;
  }

  /** What the search may ask of the index about a file that the prefilter has kept. */
  hooksFor(folder: Folder, at: number, isPreselected: boolean): Pick<Candidate, 'openPlain' | 'rulesOut'> {
    if (this.purpose.isReplace) return {};
    return isPreselected
      ? { openPlain: () => this.openPlain(folder, at) }
      : { rulesOut: (text) => this.rulesOut(folder, at, text) };
  }

  filter(folder: Folder, wanted: readonly number[]): Filtered {
    const { inodesBeingWritten, tally, index, needs } = this;
    const records = inodesBeingWritten && index.store.find(folder);
    const watches = this.purpose.isReplace ? undefined : index.watches;
    if (records) records.usedAt = this.now;
    const hasEvents = records !== undefined && watches !== undefined && inodesBeingWritten !== undefined;
    // Nearly every file of nearly every folder ends here.
    const undecided =
      hasEvents && needs
        ? wanted.filter(
            (at) => !records.isProvedByEvents(at, watches, inodesBeingWritten) || records.mayMeet(at, needs),
          )
        : wanted;
    tally.events += wanted.length - undecided.length;
    if (undecided.length === 0) return NOTHING_LEFT;
    const ruledOut = this.earlierScan?.ruledOutIn(folder);
    const filtering = new Filtering(ruledOut);
    const doubtful: number[] = [];
    for (const at of undecided) {
      if (hasEvents && records.isProvedByEvents(at, watches, inodesBeingWritten)) {
        tally.events++;
        this.applyRecord(records, at, filtering);
      } else if (records?.kind(at) || ruledOut?.[at]) doubtful.push(at);
      else this.leaveUnproved(at, filtering);
    }
    if (doubtful.length > 0) {
      const stamps = folder.stamps(doubtful);
      for (const [position, at] of doubtful.entries()) this.checkByStat(records, at, stamps[position], filtering);
      filtering.left.sort((a, b) => a - b);
    }
    if (filtering.toRead.length > 0 && !folder.workspace.mounts.holds(folder.path))
      this.backlog.push([folder, filtering.toRead]);
    tally.left += filtering.left.length;
    return { left: filtering.left, preselected: filtering.preselected, examined: doubtful.length };
  }

  /** The open file, if it is the very version that the index found to be plain text, and not a private key. */
  private openPlain(folder: Folder, at: number): OpenFile | undefined {
    const records = this.index.store.find(folder);
    return records?.kind(at) === Kind.plain ? folder.openKnown(at, (entry) => records.isOf(at, entry)) : undefined;
  }

  /** Queues a folder to be watched, so that the next walk can reuse its listing. */
  visit(folder: Folder): void {
    if (folder.isWorthKeeping) this.backlog.push([folder, []]);
  }

  /** Call it before a long scan reads anything. Later pages then skip the files that are passed to `remember`. */
  async expectLongScan(): Promise<void> {
    if (this.thisScan || this.earlierScan || !this.index.retain()) return;
    this.thisScan = new LastScan(
      this.queryKey,
      this.since,
      this.inodesBeingWritten ?? (await inodesOpenForWriting(this.job)),
    );
    this.index.lastScan = this.thisScan;
  }

  remember(folder: Folder, ruledOut: readonly number[]): void {
    this.thisScan?.add(folder, ruledOut);
  }

  /** Indexes the text that the search has extracted from a document. True if it cannot hold a match. */
  private async rulesOut(folder: Folder, at: number, text: TextFile): Promise<boolean> {
    const { index, job, needs } = this;
    const { entry, file, damage } = text.source;
    const isDocument = text.format !== undefined || !file || formatNamed(file.path) !== undefined;
    // A damaged document must never be ruled out, as every search has to report the damage.
    if (!isDocument || damage?.()) return false;
    if (!hasSettled({ ...entry, seenAt: this.since }) || !folder.isWatchable || !index.retain()) return false;
    const known = index.store.find(folder);
    if (known?.kind(at) === Kind.document && known.isOf(at, entry)) return false;
    this.inodesBeingWritten ??= await inodesOpenForWriting(job);
    if (this.inodesBeingWritten.has(shortInode(entry.ino))) return false;
    const signer = idleSigner?.deref() ?? new Signer();
    idleSigner = undefined;
    const signature = await signatureOf(text, signer, job);
    idleSigner = new WeakRef(signer);
    if (!signature || index.isDropped || !isSameStamp(entry, folder.stamps([at])[0])) return false;
    const records = index.store.put(folder, at, { stamp: entry, kind: Kind.document, signature });
    return needs !== undefined && records?.mayMeet(at, needs) === false;
  }

  end(): void {
    const { events, stat, unproved, left } = this.tally;
    const toRead = this.backlog.reduce((sum, [, files]) => sum + files.length, 0);
    trace(`search: ${events} by events, ${stat} by stat, ${unproved} scanned, ${left} kept, ${toRead} to read`);
    this.index.afterWalk(this.backlog, events + stat + unproved);
  }

  /** For a file that events cannot vouch for. `stamp` is what `stat` says of it now. */
  private checkByStat(
    records: FolderRecords | undefined,
    at: number,
    stamp: Stamp | undefined,
    filtering: Filtering,
  ): void {
    const { watches } = this.index;
    const watch = records?.watch(at) ?? NO_WATCH;
    const isKnown = records?.isOf(at, stamp) && records.kind(at) !== Kind.busy && !watches?.hasFired(watch);
    if (stamp && this.inodesBeingWritten?.has(shortInode(stamp.ino))) {
      records?.put(at, { stamp, kind: Kind.busy });
      this.tally.unproved++;
      filtering.left.push(at);
    } else if (records && isKnown) {
      this.tally.stat++;
      records.markNameChecked(at);
      // After events were lost, each file must be watched anew.
      if (watch > NO_WATCH && watches && !watches.isQuiet(watch) && watches.room > 0) filtering.toRead.push(at);
      this.applyRecord(records, at, filtering);
    } else if (stamp && filtering.ruledOut?.[at] && !records?.kind(at) && this.earlierScan?.predates(stamp)) {
      this.tally.stat++;
      filtering.toRead.push(at);
    } else {
      records?.forget(at);
      this.leaveUnproved(at, filtering);
    }
  }

  private leaveUnproved(at: number, filtering: Filtering): void {
    this.tally.unproved++;
    filtering.left.push(at);
    filtering.toRead.push(at);
  }

  /**
   * Rules a file out or keeps it, by a record that is current. The scan is skipped only where its outcome is certain, so
   * that the notes on skipped files are the same with the index as without it.
   */
  private applyRecord(records: FolderRecords, at: number, filtering: Filtering): void {
    const { needs } = this;
    const { isReplace } = this.purpose;
    const kind = records.kind(at);
    if (kind === Kind.secret) return;
    // A replace reports each document as skipped, whatever it holds, so it must get them all.
    if (needs && !records.mayMeet(at, needs) && !(isReplace && kind === Kind.document)) return;
    if (filtering.ruledOut?.[at] && this.earlierScan?.predates(records.stamp(at))) return;
    filtering.left.push(at);
    if (!isReplace && (kind === Kind.binary || kind === Kind.document || (kind === Kind.plain && needs)))
      filtering.preselect(at);
  }
}

class Filtering {
  readonly left: number[] = [];
  readonly toRead: number[] = [];
  preselected: Set<number> | undefined;

  /** `ruledOut` marks the files that the scan for an earlier page ruled out. */
  constructor(readonly ruledOut: Uint8Array | undefined) {}

  preselect(at: number): void {
    this.preselected ??= new Set();
    this.preselected.add(at);
  }
}
