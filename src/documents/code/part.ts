/** A named range of a file's text. Lines count from 1. */
export interface Part {
  name: string;
  /**
   * In code: `function`, `method`, `class`, `struct`, `interface`, `type`, `enum`, `constant`, `macro` and the like.
   * Elsewhere: `heading`, `page`, `slide`, `sheet`, `cell`, `chapter` or `section`.
   */
  kind: string;
  /** The type of a method that is written outside it, as in Go and C++. */
  owner?: string;
  /** A definition up to its body, or a heading with its level, on one line. */
  signature?: string;
  /** The line of its name or heading. */
  line: number;
  /** Its first line, which may be that of its comment or decorators. */
  startLine: number;
  endLine: number;
  children: Part[];
}

/** Definitions that lie deeper than this are left out. */
export const MAX_NESTING = 32;
