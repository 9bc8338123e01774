import type { OpenFile } from '../fence/open-file.js';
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
