import type { Folder } from '../../fence/folder.js';
import { NO_WATCH } from '../../fence/platform/inotify.js';
import { shortInode } from '../../fence/platform/open-for-writing.js';
import type { Stamp } from '../../fence/stamps.js';
import type { Watches } from '../../fence/watches.js';
import type { Needs } from './needs.js';
import { type FileRecord, Kind } from './record.js';
import { SignatureStore } from './signature-store.js';

/** For all the indexes of the process together. Files that do not fit are scanned. */
const MAX_BYTES = 96 << 20;
/** For one file, counting its name in the folder's listing, which the records keep alive. */
const ENTRY_BYTES = 120;
const FOLDER_BYTES = 1000;

// A record is a row in each of two typed arrays. These are the columns; the last name in each list is the row's width.
// Every search reads the first array, and only a check by `stat` reads the second.
const [KIND, SLOT, WATCH, IS_NAME_CHECKED, SHORT_INODE, FACTS] = [0, 1, 2, 3, 4, 5];
const [INODE, SIZE, MODIFIED, CHANGED, STAMP] = [0, 1, 2, 3, 4];
const NO_SLOT = -1;

const inProcess = new Set<RecordStore>();

export function isMemoryFull(): boolean {
  let bytes = 0;
  for (const store of inProcess) bytes += store.bytes;
  return bytes >= MAX_BYTES;
}

/** The records of one folder's files, by their indexes in its listing. */
export class FolderRecords {
  usedAt = performance.now();
  private readonly facts: Int32Array;
  private readonly stamps: Float64Array;

  /** `names` is the folder's listing. Any change to the folder gives it a new array, and so a new one of these. */
  constructor(
    readonly names: readonly string[],
    private readonly signatures: SignatureStore,
  ) {
    this.facts = new Int32Array(FACTS * names.length);
    this.stamps = new Float64Array(STAMP * names.length);
  }

  kind(index: number): Kind {
    return this.facts[FACTS * index + KIND] as Kind;
  }

  watch(index: number): number {
    return this.facts[FACTS * index + WATCH] as number;
  }

  /** Whether the file's watch vouches for its record. `busy` has the files that are open for writing. */
  isProvedByEvents(index: number, watches: Watches, busy: ReadonlySet<number>): boolean {
    const { facts } = this;
    const row = FACTS * index;
    return (
      facts[row + IS_NAME_CHECKED] === 1 &&
      watches.isQuiet(facts[row + WATCH] as number) &&
      !busy.has(facts[row + SHORT_INODE] as number)
    );
  }

  /** False from when the folder changes until `stat` has shown that the name still leads to this file. */
  isNameChecked(index: number): boolean {
    return this.facts[FACTS * index + IS_NAME_CHECKED] === 1;
  }

  stamp(index: number): Stamp {
    const [ino = 0, size = 0, mtimeMs = 0, ctimeMs = 0] = this.stamps.subarray(STAMP * index, STAMP * (index + 1));
    return { ino, size, mtimeMs, ctimeMs };
  }

  /** Whether the record is of the version that `now` describes. */
  isOf(index: number, now: Stamp | undefined): boolean {
    const { stamps } = this;
    const at = STAMP * index;
    return (
      this.kind(index) !== Kind.none &&
      stamps[at + INODE] === now?.ino &&
      stamps[at + SIZE] === now?.size &&
      stamps[at + MODIFIED] === now?.mtimeMs &&
      stamps[at + CHANGED] === now?.ctimeMs
    );
  }

  /** False only if the file's signature shows that it lacks text that the pattern needs. */
  mayMeet(index: number, needs: Needs): boolean {
    const slot = this.facts[FACTS * index + SLOT] as number;
    return slot === NO_SLOT || this.signatures.mayMeet(slot, needs);
  }

  markNameChecked(index: number, watch = this.watch(index)): void {
    this.facts[FACTS * index + IS_NAME_CHECKED] = 1;
    this.facts[FACTS * index + WATCH] = watch;
  }

  put(index: number, { stamp, kind, signature, watch = NO_WATCH }: FileRecord): void {
    this.forget(index);
    const slot = signature ? this.signatures.add(signature) : NO_SLOT;
    this.facts.set([kind, slot, watch, 1, shortInode(stamp.ino)], FACTS * index);
    this.stamps.set([Number(stamp.ino), stamp.size, stamp.mtimeMs, stamp.ctimeMs], STAMP * index);
  }

  forget(index: number): void {
    const slot = this.facts[FACTS * index + SLOT] as number;
    if (this.kind(index) !== Kind.none && slot !== NO_SLOT) this.signatures.remove(slot);
    this.facts.fill(0, FACTS * index, FACTS * (index + 1));
  }

  /** Hands each record to the entry of the same name in a later listing. */
  moveTo(later: FolderRecords, indexOf: (name: string) => number): void {
    for (const [index, name] of this.names.entries()) {
      const to = this.kind(index) === Kind.none ? -1 : indexOf(name);
      if (later.names[to] !== name) continue;
      later.facts.set(this.facts.subarray(FACTS * index, FACTS * (index + 1)), FACTS * to);
      later.stamps.set(this.stamps.subarray(STAMP * index, STAMP * (index + 1)), STAMP * to);
      later.facts[FACTS * to + IS_NAME_CHECKED] = 0;
      this.facts.fill(0, FACTS * index, FACTS * (index + 1));
    }
  }
}

/**
 * The records of one workspace, by folder. What `find` gives may be replaced at any `await`, so do not hold it across
 * one.
 */
export class RecordStore {
  private readonly byPath = new Map<string, FolderRecords>();
  private readonly signatures = new SignatureStore();
  private recordBytes = 0;

  get isEmpty(): boolean {
    return this.byPath.size === 0;
  }

  get bytes(): number {
    return this.recordBytes + this.signatures.bytes;
  }

  find(folder: Folder): FolderRecords | undefined {
    const records = this.byPath.get(folder.path);
    if (!records || records.names === folder.names) return records;
    const later = new FolderRecords(folder.names, this.signatures);
    records.moveTo(later, (name) => folder.seek(name));
    this.remove(folder.path, records);
    return this.add(folder.path, later);
  }

  /** The record must be of a file that was seen in this very folder. */
  put(folder: Folder, index: number, record: FileRecord): FolderRecords | undefined {
    if (isMemoryFull()) return void this.find(folder)?.forget(index);
    const records = this.find(folder) ?? this.add(folder.path, new FolderRecords(folder.names, this.signatures));
    records.put(index, record);
    return records;
  }

  /** Forgets the folders that no search has come to since `time`. Nothing else removes a deleted folder's records. */
  forgetUnusedSince(time: number): void {
    for (const [path, records] of this.byPath) if (records.usedAt < time) this.remove(path, records);
    if (this.isEmpty) inProcess.delete(this);
  }

  private add(path: string, records: FolderRecords): FolderRecords {
    inProcess.add(this);
    this.byPath.set(path, records);
    this.recordBytes += FOLDER_BYTES + ENTRY_BYTES * records.names.length;
    return records;
  }

  private remove(path: string, records: FolderRecords): void {
    for (const index of records.names.keys()) records.forget(index);
    this.byPath.delete(path);
    this.recordBytes -= FOLDER_BYTES + ENTRY_BYTES * records.names.length;
  }
}
