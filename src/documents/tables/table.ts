import { clip } from '../../text/format.js';
import type { Connection } from './sql/connection.js';

/** Something that could be read in two ways. No query that depends on it is answered. */
export interface Doubt {
  message: string;
  resolution: string;
}

export interface Column {
  name: string;
  type: string;
  /** Said with every answer that uses the column. */
  notes: string[];
  doubt?: Doubt | undefined;
  /** It holds numbers, and some text among them. */
  isMixed?: boolean;
  /** It holds text and no numbers, though its declared type is not one for text. */
  hasOnlyText?: boolean;
  /** What a cell with this text was stored as. Undefined if it is no value of the column's type. */
  readLiteral?(text: string): string | number | undefined;
}

export interface Table {
  name: string;
  /** The other name of a file's only table. */
  alias?: string | undefined;
  isView?: boolean;
  columns: Column[];
  notes: string[];
  doubt?: Doubt | undefined;
}

/** One file, ready for queries. */
export interface Database {
  connection: Connection;
  tables: Table[];
  /** For a database that was not read cell by cell: completes what is known of a column that a query uses. */
  examine?(table: Table, column: Column): void;
}

/** A cell's text, for a message. */
export function quoted(cell: string | number): string {
  return JSON.stringify(clip(String(cell), 60));
}

export function mixedNote(column: string, cells: string, example: string): string {
  return `${quoted(column)} has ${cells} among its numbers, such as ${example}: text is left out of sums and comparisons, and sorts after numbers`;
}
