import { quoted } from '../table.js';

export interface Records {
  records: unknown[];
  notes?: string[];
}

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The records in a JSON object: in its one list of them, or spread over columns as pandas writes them. */
export function recordsIn(document: Record<string, unknown>): Records {
  const entries = Object.entries(document);
  const lists = entries.filter(([, each]) => Array.isArray(each) && typeof each[0] === 'object');
  const [key, list] = lists[0] ?? [];
  if (key === undefined || lists.length > 1) return { records: byColumn(entries) ?? [document] };
  const rows = list as unknown[];
  const { columns } = document;
  const fits = (names: unknown[]): boolean =>
    rows.every(
      (row) => Array.isArray(row) && row.length === new Set(names.map(String)).size && row.length === names.length,
    );
  const records =
    Array.isArray(columns) && fits(columns)
      ? (rows as unknown[][]).map((row) => Object.fromEntries(row.map((cell, at) => [columns[at], cell])))
      : rows;
  return { records, notes: entries.length > 1 ? [`the rows are those of ${quoted(key)}`] : [] };
}

/** For `{"a": {"0": 1, "1": 2}, "b": {"0": 3, "1": 4}}`: every column has the same rows, numbered from 0. */
function byColumn(entries: [string, unknown][]): unknown[] | undefined {
  const first = entries[0]?.[1];
  const rowCount = isObject(first) ? Object.keys(first).length : 0;
  const isColumn = (cells: unknown): boolean =>
    isObject(cells) && Object.keys(cells).length === rowCount && Object.keys(cells).every((row, at) => row === `${at}`);
  if (rowCount === 0 || !entries.every(([, cells]) => isColumn(cells))) return undefined;
  return Array.from({ length: rowCount }, (_, row) =>
    Object.fromEntries(entries.map(([name, cells]) => [name, (cells as Record<number, unknown>)[row]])),
  );
}
