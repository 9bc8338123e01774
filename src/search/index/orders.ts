import type { Entry } from '../../fence/entry.js';
import type { Stamp } from '../../fence/stamps.js';
import type { FileRecord } from './record.js';

// What passes between the main thread and the worker that reads files for the index.

/** Files whose paths have passed the policy. */
export interface FolderOrder {
  readonly path: string;
  readonly entry: Entry;
  /** A file that still has its `known` stamp needs only a watch, and comes back with no kind. */
  readonly files: { name: string; known: Stamp | undefined }[];
}

export interface Order {
  readonly folders: FolderOrder[];
  /** The inodes that were open for writing at the time `since`. */
  readonly busy: Set<number>;
  readonly since: number;
  /** The queue of file events, and how many watches may be added to it. */
  readonly queue: number;
  readonly room: number;
}

/** For each file of each folder, a record unless the file was changing. */
export type Delivery = (FileRecord | undefined)[][];
