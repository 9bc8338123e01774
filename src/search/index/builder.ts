import { Worker } from 'node:worker_threads';
import type { Folder } from '../../fence/folder.js';
import { returnFreeMemory } from '../../fence/platform/free-memory.js';
import { NO_WATCH } from '../../fence/platform/inotify.js';
import { inodesOpenForWriting } from '../../fence/platform/open-for-writing.js';
import { Watches, watchesOf } from '../../fence/watches.js';
import { setupOf } from '../../fence/worker-workspace.js';
import type { Workspace } from '../../fence/workspace.js';
import { Job } from '../../job.js';
import type { ReadReply, ReadRequest } from './messages.js';
import { type FileRecord, Kind } from './record.js';
import { type FolderRecords, isMemoryFull, type RecordStore } from './record-store.js';
import { trace } from './trace.js';

/** The rest of an answer's pages, and the rest of a burst of writes, usually come within this time. */
const START_DELAY_MS = 500;
const WORKER_IDLE_MS = 2000;
const FILES_PER_REQUEST = 1000;
const WORKER_LIMITS = { maxOldGenerationSizeMb: 128, maxYoungGenerationSizeMb: 3 };

/** Folders that a walk came to, each with those of its files that need a record or a watch. */
export type Backlog = [folder: Folder, files: number[]][];

interface ReadBatch {
  readonly backlog: Backlog;
  readonly reply: ReadReply;
  /** How often events had been lost when the worker was asked. */
  readonly losses: number | undefined;
}

/** Has a worker thread read files, and stores their records. Nothing that it waits for keeps the process alive. */
export class Builder {
  readonly watches: Watches | undefined;
  private readonly waiting = new Map<string, Backlog[number]>();
  private worker: Worker | undefined;
  private timer: NodeJS.Timeout | undefined;
  private state: 'idle' | 'due' | 'running' | 'stopped' = 'idle';
  private isWatching = true;

  constructor(
    private readonly workspace: Workspace,
    private readonly store: RecordStore,
  ) {
    this.watches = Watches.start(workspace);
  }

  add(backlog: Backlog): void {
    if (this.state === 'stopped') return;
    const keepsFolders = watchesOf(this.workspace) !== undefined;
    for (const [folder, files] of backlog) {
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

  /** The records stay, and searches then check them by `stat`. */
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
    // The worker reads one batch while the last is being stored.
    for (let last: ReadBatch | undefined; this.waiting.size > 0 || last; ) {
      [last] = await Promise.all([this.readBatch(job), last && this.saveBatch(last, job)]);
      read += last?.backlog.reduce((sum, [, files]) => sum + files.length, 0) ?? 0;
      if (this.watches?.hitLimit) this.closeWatches();
    }
    if (this.state !== 'running') return;
    this.state = 'idle';
    trace(`ready: ${read} files were read`);
    this.after(WORKER_IDLE_MS, () => this.endWorker());
  }

  private async nextBatch(job: Job): Promise<Backlog> {
    const backlog: Backlog = [];
    let room = FILES_PER_REQUEST;
    for (const [path, [folder, files]] of this.waiting) {
      if (room === 0) break;
      const taken = isMemoryFull() ? [] : files.splice(0, room);
      if (files.length === 0 || isMemoryFull()) this.waiting.delete(path);
      folder.keep();
      // A search that ran during the build has asked again for files that have been read since.
      const needed = taken.filter((index) => !this.isProved(folder, index));
      if (needed.length > 0) backlog.push([folder, needed]);
      room -= needed.length;
      if (job.due) await job.pause();
    }
    return backlog;
  }

  private isProved(folder: Folder, index: number): boolean {
    const records = this.store.find(folder);
    return records?.isNameChecked(index) === true && this.watches?.isQuiet(records.watch(index)) === true;
  }

  private async readBatch(job: Job): Promise<ReadBatch | undefined> {
    const { watches } = this;
    const backlog = await this.nextBatch(job);
    if (backlog.length === 0) return undefined;
    const since = Date.now();
    const busy = await inodesOpenForWriting(job);
    if (this.state !== 'running') return undefined;
    watches?.catchUp();
    const losses = watches?.losses;
    const folders = backlog.map(([folder, indexes]) => ({
      path: folder.path,
      entry: folder.entry,
      files: indexes.map((index) => ({
        name: folder.nameAt(index),
        known: this.trustedRecords(folder, index)?.stamp(index),
      })),
    }));
    const reply = await this.ask({ folders, busy, since, queue: watches?.queue ?? -1, room: watches?.room ?? 0 });
    return { backlog, reply, losses };
  }

  private async saveBatch({ backlog, reply, losses }: ReadBatch, job: Job): Promise<void> {
    const { watches } = this;
    for (const [at, [folder, indexes]] of backlog.entries()) {
      for (const [position, index] of indexes.entries()) {
        if (job.due) await job.pause();
        const record = reply[at]?.[position];
        if (!record || this.state !== 'running') continue;
        if (watches?.losses === losses) watches?.adopt(record.watch ?? NO_WATCH);
        this.save(folder, index, record);
      }
    }
  }

  /** The folder's records, if this file has one, was not being written when it was made, and has had no event since. */
  private trustedRecords(folder: Folder, index: number): FolderRecords | undefined {
    const records = this.store.find(folder);
    const kind = records?.kind(index) ?? Kind.none;
    return records && kind !== Kind.none && kind !== Kind.busy && !this.watches?.hasFired(records.watch(index))
      ? records
      : undefined;
  }

  private save(folder: Folder, index: number, record: FileRecord): void {
    const records = this.trustedRecords(folder, index);
    const isKnown = records?.isOf(index, record.stamp) && record.kind !== Kind.busy;
    // The worker takes every private key for a secret, though the operator may have allowed this one.
    const isAllowedKey =
      record.kind === Kind.secret && this.workspace.policy.scrutinyOf(folder.pathAt(index)) === 'none';
    if (isKnown && (record.kind === Kind.none || records?.kind(index) === Kind.document))
      records?.markNameChecked(index, record.watch);
    else if (record.kind !== Kind.none)
      this.store.put(folder, index, isAllowedKey ? { ...record, kind: Kind.other } : record);
  }

  private ask(request: ReadRequest): Promise<ReadReply> {
    this.worker ??= this.startWorker();
    const { worker } = this;
    return new Promise<ReadReply>((resolve, reject) => {
      const onExit = (): void => reject(new Error('the worker has ended'));
      worker.once('exit', onExit).once('message', (reply: ReadReply) => {
        worker.off('exit', onExit);
        resolve(reply);
      });
      // Adding a message listener has made the worker keep the process alive again.
      worker.unref();
      worker.postMessage(request);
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

/** A job whose pauses do not keep the process alive. */
class BackgroundJob extends Job {
  override async pause(): Promise<void> {
    await new Promise((resolve) => setTimeout(resolve).unref());
    await super.pause();
  }
}
