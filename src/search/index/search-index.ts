import type { Watches } from '../../fence/watches.js';
import type { Workspace } from '../../fence/workspace.js';
import { type Backlog, Builder } from './builder.js';
import type { LastScan } from './last-scan.js';
import { isMemoryFull, RecordStore } from './record-store.js';
import { trace } from './trace.js';

export type IndexMode = 'auto' | 'always' | 'off';

/** A smaller tree is scanned in about the time that it takes to start ripgrep. */
const LARGE_TREE_FILES = 2000;
const UNUSED_MS = 15 * 60_000;
/** When memory is full, a folder that no search has come to for this long makes room. */
const COLD_MS = 60_000;

const modes = new WeakMap<Workspace['disk'], IndexMode>();
const indexes = new Map<Workspace, SearchIndex>();

/** Sets the mode for every workspace that uses this `Disk`. Until then it is `off`. */
export function setIndexMode(disk: Workspace['disk'], mode: IndexMode): void {
  modes.set(disk, mode);
}

export function dropIndex(workspace: Workspace): void {
  indexes.get(workspace)?.drop();
}

/**
 * What is known of one workspace's files, by which a search rules most of them out. It lasts only once `retain` is
 * called.
 */
export class SearchIndex {
  readonly store = new RecordStore();
  lastScan: LastScan | undefined;
  isDropped = false;
  private builder: Builder | undefined;
  private expiry: NodeJS.Timeout | undefined;

  private constructor(
    private readonly workspace: Workspace,
    private readonly minFiles: number,
  ) {}

  /** Undefined if it is turned off, or if this platform's timestamps could not prove a file unchanged. */
  static of(workspace: Workspace): SearchIndex | undefined {
    const mode = modes.get(workspace.disk) ?? 'off';
    if (mode === 'off' || !workspace.disk.platform.trustsTimestamps) return undefined;
    if (indexes.get(workspace)?.watches?.sawMount) dropIndex(workspace);
    return indexes.get(workspace) ?? new SearchIndex(workspace, mode === 'always' ? 0 : LARGE_TREE_FILES);
  }

  get watches(): Watches | undefined {
    return this.builder?.watches;
  }

  /**
   * Makes it the workspace's index, and puts off its expiry. False if it was dropped, or a concurrent search made
   * another.
   */
  retain(): boolean {
    if (this.isDropped || (indexes.get(this.workspace) ?? this) !== this) return false;
    indexes.set(this.workspace, this);
    this.expiry ??= setTimeout(() => this.drop(), UNUSED_MS).unref();
    this.expiry.refresh();
    return true;
  }

  /** Has the backlog read in the background, if the tree is large enough. `files` is how many the walk saw. */
  afterWalk(backlog: Backlog, files: number): void {
    const isWorthBuilding = this.builder !== undefined || files >= this.minFiles;
    if (!(isWorthBuilding || this.expiry) || !this.retain()) return;
    if (isMemoryFull()) for (const { store } of indexes.values()) store.forgetUnusedSince(performance.now() - COLD_MS);
    if (!isWorthBuilding) return;
    this.builder ??= new Builder(this.workspace, this.store);
    this.builder.add(backlog);
  }

  drop(): void {
    this.isDropped = true;
    indexes.delete(this.workspace);
    clearTimeout(this.expiry);
    this.builder?.stop();
    this.store.forgetUnusedSince(Number.POSITIVE_INFINITY);
    this.lastScan = undefined;
    trace('dropped');
  }
}
