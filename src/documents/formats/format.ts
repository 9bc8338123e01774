import type { Container } from '../containers/container.js';
import type { Embedded } from '../containers/embedded.js';
import type { FittedImage, InputFile } from '../jobs.js';
import type { Grid } from '../tables/reading/grid.js';
import type { LineWriter } from '../text-sink.js';

export type Reader = (source: InputFile, sink: LineWriter) => Promise<void>;
export type SheetReader = (source: InputFile, isWanted: (sheet: string) => boolean) => AsyncIterable<Grid>;
/** Pages count from 1. */
export type PageRenderer = (source: InputFile, page: number, maxBytes: number) => Promise<FittedImage>;

/**
 * A kind of file whose text is not simply its bytes. Reading, searching, diffing and the refusal to write text over
 * it all follow from this one object.
 */
export interface Format {
  readonly name: string;
  /** In lower case, with no leading dot. */
  readonly extensions: readonly string[];
  /** Those of its extensions that plain text files have too. */
  readonly sharedExtensions?: readonly string[];
  /** Whether a file with such an extension starts as this format does. Plain text under its name is read as text. */
  hasSignature(head: Buffer): boolean;
  /**
   * How a file of this format starts, where that is proof enough under any name. It is a pattern over bytes, in the
   * syntax that JavaScript and ripgrep share, and must lie within the first line.
   */
  readonly magic?: string;
  /** Runs only in the worker. What it imports dynamically is left out of every other bundle. */
  readonly loadReader?: () => Promise<Reader>;
  /** For an archive, which is read as a folder. */
  readonly container?: Container;
  /** For a file that holds editable text. It gives undefined for one that is not valid, which is then plain text. */
  readonly embedded?: (bytes: Buffer) => Embedded | undefined;
  /** Set for gzip: the file stands for what it decompresses to. */
  readonly isCompression?: boolean;
  /**
   * Lets the stored bytes be written, edited and appended to as raw text, with no check that they still open. Without
   * it, all of that is refused.
   */
  readonly isText?: boolean;
  /** Set if programs also save a web page or RTF under its extensions. Such a file may be edited as raw text. */
  readonly hasMarkupForm?: boolean;
  /** For a spreadsheet, whose sheets can be queried. It too runs only in the worker. */
  readonly loadSheets?: () => Promise<SheetReader>;
  /** For a format whose pages can be drawn. It too runs only in the worker. */
  readonly loadRenderer?: () => Promise<PageRenderer>;
}
