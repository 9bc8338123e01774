/** A value as it is stored. A formula is given only if it was never calculated. */
export type Value =
  /** `format` is a number format as Excel writes it. */
  | { type: 'number'; value: number; format: string }
  /** A date, a time or a duration is in ISO 8601. */
  | { type: 'text' | 'date' | 'error' | 'formula'; value: string }
  | { type: 'boolean'; value: boolean };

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
  /** Those that have cells. */
  rows(): Iterable<Row>;
}

export interface Workbook {
  sheets: Sheet[];
  /** How many pictures, charts and the like it has. */
  drawings: Record<string, number>;
}
