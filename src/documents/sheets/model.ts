import type { NumberStyle } from '../office/xlsx-numbers.js';

/** A value as it is stored. A formula is given only if it was never calculated. */
export type Value =
  /** `digits` is the number as the file has it, which may be more than a double holds. */
  (
    | { type: 'number'; value: number; digits: string; style: NumberStyle }
    /** A date, a time or a duration is in ISO 8601. */
    | { type: 'text' | 'date' | 'error' | 'formula'; value: string }
    | { type: 'boolean'; value: boolean }
  ) & {
    /** What stands for it in a reply, where that takes marks, such as those of a link or of struck text. */
    marked?: string;
  };

export interface Cell {
  /** From 1. */
  column: number;
  /** Absent if the cell has only a comment. */
  content: Value | undefined;
  link?: string | undefined;
  comments?: { author: string | undefined; text: string }[] | undefined;
}

export interface Row {
  /** From 1. */
  number: number;
  isHidden: boolean;
  cells: Cell[];
}

export interface Sheet {
  name: string;
  isHidden: boolean;
  /** Visits those that have cells, in order. A reader may stream them, and keep none. */
  eachRow(visit: (row: Row) => void): void | Promise<void>;
  /** Lines for what the sheet holds beside its cells. They are known once the rows have been visited. */
  extras?(): AsyncIterable<string>;
}

export interface Workbook {
  sheets: Sheet[];
  /** How many pictures, charts and the like it has that no sheet's `extras` show. */
  drawings?: Record<string, number>;
}
