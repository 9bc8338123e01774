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
import type { Chores } from './builder.js';
import { LastScan } from './last-scan.js';
import { type Needs, needsOf } from './needs.js';
import { Kind } from './record.js';
import { SearchIndex } from './search-index.js';
import type { Shelf } from './shelves.js';
import { signatureOf } from './sign-text.js';
import { Signer } from './signature.js';
import { trace } from './trace.js';

/** What is left of some files of a folder, in order. Those in `sure` need no scan to be worth opening. */
export interface Sifted {
  readonly left: number[];
  readonly sure: ReadonlySet<number> | undefined;
  /** How many were proved by `stat`, which takes time too. */
  readonly examined: number;
}

export interface Purpose {
  /** A replace believes no events, and leaves it to the scan to say which files it takes. */
  readonly isReplace: boolean;
  readonly isLaterPage: boolean;
}

let idleSigner: WeakRef<Signer> | undefined;

/** One search's use of the index. It rules out a file only if it is proved to be the version that the index has read. */
export class Sieve {
  private readonly chores: Chores = [];
  private readonly tally = { events: 0, stat: 0, unproved: 0, left: 0 };
  private readonly now = performance.now();
  private earlierScan: LastScan | undefined;
  private thisScan: LastScan | undefined;
  private busy: ReadonlySet<number> | undefined;
  private readonly since = Date.now();

  private constructor(
    private readonly index: SearchIndex,
    private readonly needs: Needs | undefined,
    private readonly pattern: string,
    private readonly purpose: Purpose,
    private readonly job: Job,
  ) {}

  /** Call it before the walk begins: a program that ends in between is then heard of by its events. */
  static async begin(workspace: Workspace, query: Query, purpose: Purpose, job: Job): Promise<Sieve | undefined> {
    const index = SearchIndex.of(workspace);
    if (!index) return undefined;
    const sieve = new Sieve(index, needsOf(query.expression), JSON.stringify(query.loose), purpose, job);
    const { lastScan, shelves } = index;
    if (purpose.isLaterPage && lastScan?.pattern === sieve.pattern && lastScan.isUsable) sieve.earlierScan = lastScan;
    if (sieve.earlierScan || !shelves.isEmpty) sieve.busy = await inodesOpenForWriting(job);
    return sieve;
  }

  /** What the search may ask of the index about a file that the first pass has let through. */
  hooksFor(folder: Folder, at: number, isSure: boolean): Pick<Candidate, 'openPlain' | 'rulesOut'> {
    if (this.purpose.isReplace) return {};
    return isSure
      ? { openPlain: () => this.openPlain(folder, at) }
      : { rulesOut: (text) => this.rulesOut(folder, at, text) };
  }

  sift(folder: Folder, wanted: number[]): Sifted {
    const { busy, tally, index } = this;
    const shelf = busy && index.shelves.find(folder);
    const cleared = this.earlierScan?.clearedIn(folder);
    const watches = this.purpose.isReplace ? undefined : index.watches;
    const sifting = new Sifting(cleared);
    const doubtful: number[] = [];
    if (shelf) shelf.usedAt = this.now;
    for (const at of wanted) {
      if (shelf?.isPlaced(at) && watches?.isQuiet(shelf.watch(at)) && !busy?.has(shelf.shortInode(at))) {
        tally.events++;
        this.judge(shelf, at, sifting);
      } else if (shelf?.kind(at) || cleared?.[at]) doubtful.push(at);
      else this.leaveUnproved(at, sifting);
    }
    if (doubtful.length > 0) {
      const stamps = folder.stamps(doubtful);
      for (const [position, at] of doubtful.entries()) this.prove(shelf, at, stamps[position], sifting);
      sifting.left.sort((a, b) => a - b);
    }
    if (sifting.toRead.length > 0 && !folder.workspace.mounts.holds(folder.path))
      this.chores.push([folder, sifting.toRead]);
    tally.left += sifting.left.length;
    return { left: sifting.left, sure: sifting.sure, examined: doubtful.length };
  }

  /** The open file, if it is the very version that the index found to be plain text and no key. */
  private openPlain(folder: Folder, at: number): OpenFile | undefined {
    const shelf = this.index.shelves.find(folder);
    return shelf?.kind(at) === Kind.plain ? folder.openKnown(at, (entry) => shelf.isOf(at, entry)) : undefined;
  }

  /** Every folder of the walk comes here, so that the next walk need not examine it. */
  visit(folder: Folder): void {
    if (folder.isWorthKeeping) this.chores.push([folder, []]);
  }

  /** Call it before a long scan reads anything, and then `remember` what it rules out. */
  async expectLongScan(): Promise<void> {
    if (this.thisScan || this.earlierScan || !this.index.retain()) return;
    this.thisScan = new LastScan(this.pattern, this.since, this.busy ?? (await inodesOpenForWriting(this.job)));
    this.index.lastScan = this.thisScan;
  }

  remember(folder: Folder, cleared: readonly number[]): void {
    this.thisScan?.add(folder, cleared);
  }

  /** Learns the text that the search has extracted from a document. True if it cannot hold a match. */
  private async rulesOut(folder: Folder, at: number, text: TextFile): Promise<boolean> {
    const { index, job, needs } = this;
    const { entry, file, damage } = text.source;
    const isDocument = text.format !== undefined || !file || formatNamed(file.path) !== undefined;
    // A damaged one is noted by every search.
    if (!isDocument || damage?.()) return false;
    if (!hasSettled({ ...entry, seenAt: this.since }) || !folder.isWatchable || !index.retain()) return false;
    const known = index.shelves.find(folder);
    if (known?.kind(at) === Kind.document && known.isOf(at, entry)) return false;
    this.busy ??= await inodesOpenForWriting(job);
    if (this.busy.has(shortInode(entry.ino))) return false;
    const signer = idleSigner?.deref() ?? new Signer();
    idleSigner = undefined;
    const signature = await signatureOf(text, signer, job);
    idleSigner = new WeakRef(signer);
    if (!signature || index.isDropped || !isSameStamp(entry, folder.stamps([at])[0])) return false;
    const shelf = index.shelves.put(folder, at, { stamp: entry, kind: Kind.document, signature });
    return needs !== undefined && shelf?.mayMeet(at, needs) === false;
  }

  end(): void {
    const { events, stat, unproved, left } = this.tally;
    const toRead = this.chores.reduce((sum, [, files]) => sum + files.length, 0);
    trace(`search: ${events} by events, ${stat} by stat, ${unproved} scanned, ${left} kept, ${toRead} to read`);
    this.index.afterWalk(this.chores, events + stat + unproved);
  }

  private prove(shelf: Shelf | undefined, at: number, stamp: Stamp | undefined, sifting: Sifting): void {
    const { watches } = this.index;
    const watch = shelf?.watch(at) ?? NO_WATCH;
    const isKnown = shelf?.isOf(at, stamp) && shelf.kind(at) !== Kind.busy && !watches?.hasFired(watch);
    if (stamp && this.busy?.has(shortInode(stamp.ino))) {
      shelf?.put(at, { stamp, kind: Kind.busy });
      this.tally.unproved++;
      sifting.left.push(at);
    } else if (shelf && isKnown) {
      this.tally.stat++;
      shelf.place(at);
      // After events were lost, each file must be watched anew.
      if (watch > NO_WATCH && watches && !watches.isQuiet(watch) && watches.room > 0) sifting.toRead.push(at);
      this.judge(shelf, at, sifting);
    } else if (stamp && sifting.cleared?.[at] && !shelf?.kind(at) && this.earlierScan?.predates(stamp)) {
      this.tally.stat++;
      sifting.toRead.push(at);
    } else {
      shelf?.forget(at);
      this.leaveUnproved(at, sifting);
    }
  }

  private leaveUnproved(at: number, sifting: Sifting): void {
    this.tally.unproved++;
    sifting.left.push(at);
    sifting.toRead.push(at);
  }

  /** What the scan might pass on or not, and so show in a note or not, is left to the scan. */
  private judge(shelf: Shelf, at: number, sifting: Sifting): void {
    const { needs } = this;
    const { isReplace } = this.purpose;
    const kind = shelf.kind(at);
    if (kind === Kind.secret) return;
    // A replace says that it skipped a document, whatever that holds.
    if (needs && !shelf.mayMeet(at, needs) && !(isReplace && kind === Kind.document)) return;
    if (sifting.cleared?.[at] && this.earlierScan?.predates(shelf.stamp(at))) return;
    sifting.left.push(at);
    if (!isReplace && (kind === Kind.binary || kind === Kind.document || (kind === Kind.plain && needs)))
      sifting.addSure(at);
  }
}

class Sifting {
  readonly left: number[] = [];
  readonly toRead: number[] = [];
  sure: Set<number> | undefined;

  /** `cleared` marks the files that the scan for an earlier page ruled out. */
  constructor(readonly cleared: Uint8Array | undefined) {}

  addSure(at: number): void {
    this.sure ??= new Set();
    this.sure.add(at);
  }
}
