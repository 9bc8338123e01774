import type { InputFile } from '../input-file.js';
import type { Hints } from './hints.js';

/** An integer is a `bigint` only where a number would lose digits. */
export type TableValue = string | number | bigint | Uint8Array | null;

export interface QueryResult {
  columns: string[];
  rows: TableValue[][];
  /** What was left out or interpreted on the way to this answer. */
  notes: string[];
}

export interface TableSummary {
  name: string;
  /** Absent for a view, and for a table that cannot be read. */
  rowCount?: number;
  columns: { name: string; type: string }[];
  /** The first few rows. */
  rows: TableValue[][];
  notes: string[];
}

/** Text is in UTF-8. `format` is a spreadsheet's name in the registry. */
export type Content =
  | { kind: 'text'; extension: string }
  | { kind: 'sqlite'; log: Uint8Array | undefined }
  | { kind: 'workbook'; format: string };

export interface TableJob extends InputFile {
  task: 'table';
  /** Equal versions mean equal tables. */
  version: string;
  /** Without it, `bytes` is empty, and only tables that the worker has kept can answer. */
  content: Content | undefined;
  hints: Hints;
  /** Without it, the tables are described. */
  sql: string | undefined;
  /** The first row wanted, and about how many bytes of rows from there on. */
  window: { from: number; bytes: number };
}

export type TableAnswer =
  | { kind: 'not kept' }
  | { kind: 'tables'; tables: TableSummary[] }
  | ({ kind: 'rows'; rowCount: number } & QueryResult);
