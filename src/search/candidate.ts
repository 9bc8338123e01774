import type { OpenFile } from '../fence/open-file.js';
import type { TextFile } from '../read/text-file.js';

/** A file that may hold a match. Nothing about its content is known until it is opened through the fence. */
export interface Candidate {
  readonly path: string;
  /** Relative to the searched folder. */
  readonly relative: string;
  open(): OpenFile;
  /** The open file, if the index knows it to be UTF-8 with line feeds and no mark, so that it need not be examined. */
  openPlain?(): OpenFile | undefined;
  /** Shows the index a document's text. True if that cannot hold a match. */
  rulesOut?(text: TextFile): Promise<boolean>;
}
