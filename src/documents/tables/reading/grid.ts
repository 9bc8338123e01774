/** Text has no spaces at its ends, and is empty for an empty cell. Only a typed format has numbers. */
export type Cell = string | number;

export interface Row {
  /** Where it starts in the file, or its number in the sheet, from 1. */
  line: number;
  /** Set if a line break in a cell makes it end on a later line. */
  lastLine?: number;
  cells: Cell[];
}

/** Rows as they were saved, before anything is known about a header or types. */
export interface Grid {
  name: string;
  /** Can be read more than once. Rows that hold nothing are left out. */
  rows(): Iterable<Row>;
  /** For a format that names its columns. It is complete once the rows have been read. */
  names?: string[];
  /** For delimited text, in which a row of another length is a sign of trouble. */
  separator?: string;
  notes?: string[];
}

const BEYOND_LATIN = /[\u0300-\uffff]/;

/** The same word is the same value, whatever spaces surround it and however its accents are stored. */
export function tidy(text: string): string {
  const trimmed = text.trim();
  return BEYOND_LATIN.test(trimmed) ? trimmed.normalize() : trimmed;
}

export function isFilled(cell: Cell | undefined): cell is Cell {
  return cell !== undefined && cell !== '';
}

export function filledIn({ cells }: Row): number {
  return cells.reduce<number>((sum, cell) => sum + Number(isFilled(cell)), 0);
}

export function hasGapBetween(above: Row | undefined, row: Row): boolean {
  return above !== undefined && row.line > (above.lastLine ?? above.line) + 1;
}

const MISSING = /^(?:n\.?\/?a\.?|nan|null|none|nil|\\N|[-–—.?]{1,3}|#N\/A)$/i;

/** Whether this is one of the usual ways to write that there is no value. */
export function isPlaceholder(cell: Cell): boolean {
  return typeof cell === 'string' && cell.length <= 4 && MISSING.test(cell);
}
