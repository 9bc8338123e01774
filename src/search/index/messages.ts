import type { Entry } from '../../fence/entry.js';
import type { Stamp } from '../../fence/stamps.js';
import type { FileRecord } from './record.js';

// What passes between the main thread and the worker that reads files for the index.

/** Files whose paths have passed the policy. */
export interface FolderRequest {
  readonly path: string;
  readonly entry: Entry;
  /** `known` is the stamp in the file's record. If it is still right, the file is only watched, and gets `Kind.none`. */
  readonly files: { name: string; known: Stamp | undefined }[];
}

export interface ReadRequest {
  readonly folders: FolderRequest[];
  /** The inodes that were open for writing at the time `since`. */
  readonly busy: Set<number>;
  readonly since: number;
  /** The inotify descriptor, and how many watches may be added to it. */
  readonly queue: number;
  readonly room: number;
}

/** For each file of each folder, a record unless the file was changing. */
export type ReadReply = (FileRecord | undefined)[][];
