import { Worker } from 'node:worker_threads';
import type { Folder } from '../../fence/folder.js';
import { returnFreeMemory } from '../../fence/platform/free-memory.js';
import { NO_WATCH } from '../../fence/platform/inotify.js';
import { inodesOpenForWriting } from '../../fence/platform/open-for-writing.js';
import { Watches, watchesOf } from '../../fence/watches.js';
import { setupOf } from '../../fence/worker-workspace.js';
import type { Workspace } from '../../fence/workspace.js';
import { Job } from '../../job.js';
import type { Delivery, Order } from './orders.js';
import { type FileRecord, Kind } from './record.js';
import { isMemoryFull, type Shelf, type Shelves } from './shelves.js';
import { trace } from './trace.js';

/** The rest of an answer's pages, and the rest of a burst of writes, usually come within this time. */
const START_DELAY_MS = 500;
const LINGER_MS = 2000;
const FILES_PER_ORDER = 1000;
const WORKER_LIMITS = { maxOldGenerationSizeMb: 128, maxYoungGenerationSizeMb: 3 };

/** Folders that a walk came to, each with those of its files that need a record or a watch. */
export type Chores = [folder: Folder, files: number[]][];

/** Fills the shelves in the background. Nothing that it waits for keeps the process alive. */
export class Builder {
  readonly watches: Watches | undefined;
  private readonly waiting = new Map<string, Chores[number]>();
  private worker: Worker | undefined;
  private timer: NodeJS.Timeout | undefined;
  private state: 'idle' | 'due' | 'running' | 'stopped' = 'idle';
  private isWatching = true;

  constructor(
    private readonly workspace: Workspace,
    private readonly shelves: Shelves,
  ) {
    this.watches = Watches.start(workspace);
  }

  add(chores: Chores): void {
    if (this.state === 'stopped') return;
    const keepsFolders = watchesOf(this.workspace) !== undefined;
    for (const [folder, files] of chores) {
      if (files.length === 0 && !keepsFolders) continue;
      const [earlier, earlierFiles = []] = this.waiting.get(folder.path) ?? [];
      const all = earlier?.names === folder.names ? [...new Set([...earlierFiles, ...files])] : files;
      this.waiting.set(folder.path, [folder, all]);
    }
    if (this.state !== 'idle' || this.waiting.size === 0) return;
    this.state = 'due';
    this.after(START_DELAY_MS, () => {
      this.run().catch((error: unknown) => {
        trace(`stopped: ${error}`);
        this.stop();
      });
    });
  }

  /** What is on the shelves can still be proved by `stat`. */
  stop(): void {
    this.state = 'stopped';
    this.waiting.clear();
    clearTimeout(this.timer);
    this.watches?.stop();
    void Promise.resolve(this.endWorker()).then(() => this.closeWatches());
  }

  private async run(): Promise<void> {
    this.state = 'running';
    const job = new BackgroundJob();
    let read = 0;
    while (this.waiting.size > 0) {
      const chores = await this.nextChores(job);
      if (chores.length > 0) await this.order(chores, job);
      read += chores.reduce((sum, [, files]) => sum + files.length, 0);
      if (this.watches?.hitLimit) this.closeWatches();
    }
    if (this.state !== 'running') return;
    this.state = 'idle';
    trace(`ready: ${read} files were read`);
    this.after(LINGER_MS, () => this.endWorker());
  }

  private async nextChores(job: Job): Promise<Chores> {
    const chores: Chores = [];
    let room = FILES_PER_ORDER;
    for (const [path, [folder, files]] of this.waiting) {
      if (room === 0) break;
      const taken = isMemoryFull() ? [] : files.splice(0, room);
      if (files.length === 0 || isMemoryFull()) this.waiting.delete(path);
      folder.keep();
      // A search that ran during the build has asked again for files that have been read since.
      const needed = taken.filter((index) => !this.isProved(folder, index));
      if (needed.length > 0) chores.push([folder, needed]);
      room -= needed.length;
      if (job.due) await job.pause();
    }
    return chores;
  }

  private isProved(folder: Folder, index: number): boolean {
    const shelf = this.shelves.find(folder);
    return shelf?.isPlaced(index) === true && this.watches?.isQuiet(shelf.watch(index)) === true;
  }

  private async order(chores: Chores, job: Job): Promise<void> {
    const { watches } = this;
    const since = Date.now();
    const busy = await inodesOpenForWriting(job);
    if (this.state !== 'running') return;
    watches?.catchUp();
    const losses = watches?.losses;
    const folders = chores.map(([folder, indexes]) => ({
      path: folder.path,
      entry: folder.entry,
      files: indexes.map((index) => ({ name: folder.nameAt(index), known: this.usable(folder, index)?.stamp(index) })),
    }));
    const delivery = await this.ask({ folders, busy, since, queue: watches?.queue ?? -1, room: watches?.room ?? 0 });
    for (const [at, [folder, indexes]] of chores.entries()) {
      for (const [position, index] of indexes.entries()) {
        if (job.due) await job.pause();
        const record = delivery[at]?.[position];
        if (!record || this.state !== 'running') continue;
        if (watches?.losses === losses) watches?.adopt(record.watch ?? NO_WATCH);
        this.shelve(folder, index, record);
      }
    }
  }

  /** The shelf, if it has a record of this file that nothing has spoken against. */
  private usable(folder: Folder, index: number): Shelf | undefined {
    const shelf = this.shelves.find(folder);
    const kind = shelf?.kind(index) ?? Kind.none;
    return shelf && kind !== Kind.none && kind !== Kind.busy && !this.watches?.hasFired(shelf.watch(index))
      ? shelf
      : undefined;
  }

  private shelve(folder: Folder, index: number, record: FileRecord): void {
    const shelf = this.usable(folder, index);
    const isKnown = shelf?.isOf(index, record.stamp) && record.kind !== Kind.busy;
    // The worker knows of no exceptions to the protection of keys.
    const isLifted = record.kind === Kind.secret && this.workspace.policy.scrutinyOf(folder.pathAt(index)) === 'none';
    if (isKnown && (record.kind === Kind.none || shelf?.kind(index) === Kind.document))
      shelf?.place(index, record.watch);
    else if (record.kind !== Kind.none)
      this.shelves.put(folder, index, isLifted ? { ...record, kind: Kind.other } : record);
  }

  private ask(order: Order): Promise<Delivery> {
    this.worker ??= this.startWorker();
    const { worker } = this;
    return new Promise<Delivery>((resolve, reject) => {
      const onExit = (): void => reject(new Error('the worker has ended'));
      worker.once('exit', onExit).once('message', (delivery: Delivery) => {
        worker.off('exit', onExit);
        resolve(delivery);
      });
      // A listener for messages would hold the process.
      worker.unref();
      worker.postMessage(order);
    });
  }

  private startWorker(): Worker {
    const workerData = setupOf(this.workspace);
    // Captured streams are never forwarded: the process's stdout carries the protocol.
    const options = { workerData, stdout: true, stderr: true, execArgv: [], resourceLimits: WORKER_LIMITS };
    return new Worker(new URL('./index-worker.js', import.meta.url), options).on('error', (error) =>
      trace(`the worker failed: ${error}`),
    );
  }

  private endWorker(): Promise<unknown> | undefined {
    const { worker } = this;
    this.worker = undefined;
    return worker?.terminate().then(returnFreeMemory);
  }

  private closeWatches(): void {
    if (this.isWatching) this.watches?.close();
    this.isWatching = false;
  }

  private after(delayMs: number, action: () => void): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(action, delayMs).unref();
  }
}

/** Its pauses let the process end. */
class BackgroundJob extends Job {
  override async pause(): Promise<void> {
    await new Promise((resolve) => setTimeout(resolve).unref());
    await super.pause();
  }
}
