import type { Folder } from '../../fence/folder.js';
import { NO_WATCH } from '../../fence/platform/inotify.js';
import { shortInode } from '../../fence/platform/open-for-writing.js';
import type { Stamp } from '../../fence/stamps.js';
import type { Needs } from './needs.js';
import { type FileRecord, Kind } from './record.js';
import { SignatureStore } from './signature-store.js';

/** For all the indexes of the process together. Files that do not fit are scanned. */
const MAX_BYTES = 96 << 20;
/** With the name in the folder's listing, which a shelf keeps alive. */
const ENTRY_BYTES = 120;
const SHELF_BYTES = 1000;

/** The numbers that every search reads lie apart from those that only a proof by `stat` needs. */
const [KIND, SLOT, WATCH, IS_PLACED, SHORT_INODE, FACTS] = [0, 1, 2, 3, 4, 5];
const [INODE, SIZE, MODIFIED, CHANGED, STAMP] = [0, 1, 2, 3, 4];
const NO_SLOT = -1;

const inProcess = new Set<Shelves>();

export function isMemoryFull(): boolean {
  let bytes = 0;
  for (const shelves of inProcess) bytes += shelves.bytes;
  return bytes >= MAX_BYTES;
}

/** The records of one folder's files, by their indexes in its listing. */
export class Shelf {
  usedAt = performance.now();
  private readonly facts: Int32Array;
  private readonly stamps: Float64Array;

  /** A folder that has changed in any way has another listing, and so gets another shelf. */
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

  shortInode(index: number): number {
    return this.facts[FACTS * index + SHORT_INODE] as number;
  }

  /** False from when its folder changes until `stat` has shown that the name still leads to this file. */
  isPlaced(index: number): boolean {
    return this.facts[FACTS * index + IS_PLACED] === 1;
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

  /** True for a record that has no signature. */
  mayMeet(index: number, needs: Needs): boolean {
    const slot = this.facts[FACTS * index + SLOT] as number;
    return slot === NO_SLOT || this.signatures.mayMeet(slot, needs);
  }

  place(index: number, watch = this.watch(index)): void {
    this.facts[FACTS * index + IS_PLACED] = 1;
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
  moveTo(later: Shelf, indexOf: (name: string) => number): void {
    for (const [index, name] of this.names.entries()) {
      const to = this.kind(index) === Kind.none ? -1 : indexOf(name);
      if (later.names[to] !== name) continue;
      later.facts.set(this.facts.subarray(FACTS * index, FACTS * (index + 1)), FACTS * to);
      later.stamps.set(this.stamps.subarray(STAMP * index, STAMP * (index + 1)), STAMP * to);
      later.facts[FACTS * to + IS_PLACED] = 0;
      this.facts.fill(0, FACTS * index, FACTS * (index + 1));
    }
  }
}

/** The records of one workspace, by folder. A shelf is good until the next `await`. */
export class Shelves {
  private readonly byPath = new Map<string, Shelf>();
  private readonly signatures = new SignatureStore();
  private shelfBytes = 0;

  get isEmpty(): boolean {
    return this.byPath.size === 0;
  }

  get bytes(): number {
    return this.shelfBytes + this.signatures.bytes;
  }

  find(folder: Folder): Shelf | undefined {
    const shelf = this.byPath.get(folder.path);
    if (!shelf || shelf.names === folder.names) return shelf;
    const later = new Shelf(folder.names, this.signatures);
    shelf.moveTo(later, (name) => folder.seek(name));
    this.remove(folder.path, shelf);
    return this.add(folder.path, later);
  }

  /** The record must be of a file that was seen in this very folder. */
  put(folder: Folder, index: number, record: FileRecord): Shelf | undefined {
    if (isMemoryFull()) return void this.find(folder)?.forget(index);
    const shelf = this.find(folder) ?? this.add(folder.path, new Shelf(folder.names, this.signatures));
    shelf.put(index, record);
    return shelf;
  }

  /** Forgets the folders that no search has come to since `time`, which is how those that are gone leave. */
  forgetUnusedSince(time: number): void {
    for (const [path, shelf] of this.byPath) if (shelf.usedAt < time) this.remove(path, shelf);
    if (this.isEmpty) inProcess.delete(this);
  }

  private add(path: string, shelf: Shelf): Shelf {
    inProcess.add(this);
    this.byPath.set(path, shelf);
    this.shelfBytes += SHELF_BYTES + ENTRY_BYTES * shelf.names.length;
    return shelf;
  }

  private remove(path: string, shelf: Shelf): void {
    for (const index of shelf.names.keys()) shelf.forget(index);
    this.byPath.delete(path);
    this.shelfBytes -= SHELF_BYTES + ENTRY_BYTES * shelf.names.length;
  }
}
