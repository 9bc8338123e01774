import type { TableSummary, TableValue } from '../documents/tables/protocol.js';
import { clip, count, oneLine } from '../text/format.js';

const MAX_SHOWN_BLOB_BYTES = 32;
const MAX_SAMPLE_CELL_BYTES = 80;
/** Text that could pass for another kind of value, for several cells or rows, or for a line of our own. */
const NEEDS_QUOTES = /^$|^NULL$|^[\s"]|\s$|^x'|^\(blob|^next cursor:|^[-+]?[\d.]+(?:e[-+]?\d+)?$|[\p{Cc}\u2028\u2029]/u;

function showValue(value: TableValue): string {
  if (value === null) return 'NULL';
  if (typeof value === 'string') return NEEDS_QUOTES.test(value) ? oneLine(JSON.stringify(value)) : value;
  if (typeof value !== 'object') return String(value);
  return value.length > MAX_SHOWN_BLOB_BYTES
    ? `(blob of ${value.length} bytes)`
    : `x'${Buffer.from(value).toString('hex')}'`;
}

/** Tabs part the cells. Text is bare, or a JSON string where it could be mistaken. */
export function showRow(row: TableValue[]): string {
  return row.map(showValue).join('\t');
}

/** As it is written in SQL. */
function showSqlName(name: string): string {
  return /^[\p{L}_][\p{L}\d_]*$/u.test(name) ? name : oneLine(`"${name.replaceAll('"', '""')}"`);
}

export function showTable({ name, rowCount, columns, rows, notes }: TableSummary): string[] {
  const shortened = (value: TableValue): TableValue =>
    typeof value === 'string' ? clip(value, MAX_SAMPLE_CELL_BYTES) : value;
  return [
    rowCount === undefined ? `view ${showSqlName(name)}` : `table ${showSqlName(name)}: ${count(rowCount, 'row')}`,
    ...notes.map((note) => `note: ${oneLine(note)}`),
    columns.map((column) => `${showSqlName(column.name)} ${oneLine(column.type)}`.trimEnd()).join('\t'),
    ...rows.map((row) => showRow(row.map(shortened))),
  ];
}
