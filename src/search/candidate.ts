import type { Entry } from '../fence/entry.js';
import type { Folder } from '../fence/folder.js';
import type { OpenFile } from '../fence/open-file.js';
import { provesUnchanged } from '../fence/stamp-cache.js';
import type { TextFile } from '../read/text-file.js';

/** A file that may hold a match. Nothing about its content is known until it is opened through the fence. */
export interface Candidate {
  readonly path: string;
  /** Relative to the searched folder. */
  readonly relative: string;
  open(): OpenFile;
  /**
   * The open file, if the index knows it to be UTF-8 with line feeds and no byte order mark, so that its encoding need
   * not be detected.
   */
  openPlain?(): OpenFile | undefined;
  /** Gives a document's extracted text to the search index. True if that text cannot hold a match. */
  rulesOut?(text: TextFile): Promise<boolean>;
}

export function candidateAt(folder: Folder, index: number): Candidate {
  // A search opens a candidate up to three times, and one version's content need pass the policy only once.
  let passed: Entry | undefined;
  const open = (): OpenFile => {
    const then = passed;
    const file = (then && folder.openKnown(index, (now) => provesUnchanged(then, now))) ?? folder.openFile(index);
    if (folder.isWatchable && folder.workspace.disk.platform.trustsTimestamps) passed ??= file.entry;
    return file;
  };
  return {
    path: folder.pathAt(index),
    relative: folder.relative + folder.nameAt(index),
    open,
  };
}
