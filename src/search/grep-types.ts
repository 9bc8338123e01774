import type { Scope } from './candidates.js';
import type { QueryOptions } from './query.js';

// What every mode of a content search takes and gives.

export interface GrepOptions extends Scope, Omit<QueryOptions, 'anyForm'> {
  pattern: string;
  mode?: 'lines' | 'files' | 'count' | 'summary' | 'definitions' | undefined;
  max_matches?: number | undefined;
  context_lines?: number | undefined;
  /** Each overrides `context_lines` on its side. */
  before?: number | undefined;
  after?: number | undefined;
}

/** A file in `files` and `count` mode, and otherwise a line: in `summary` mode, the first of its group. */
export interface GrepHit {
  /** Absolute. */
  path: string;
  line?: number;
  /** A very long line is clipped around its first match. */
  text?: string;
  isContext?: boolean;
  /** The matching lines of a file in `count` mode, or of a group in `summary` mode. */
  count?: number;
  /** The last line of a group. */
  last?: { path: string; line: number };
  /** The page, slide, sheet or cell that holds the line, or in `definitions` mode the name to read it by. */
  part?: string;
  /** Where a definition ends. */
  endLine?: number;
}

/** A hit as it is sent, with what a page needs to lay it out. */
export interface SentHit extends GrepHit {
  /** Set if lines of the same file came before it, on this page or an earlier one. */
  continuesFile?: boolean;
}
