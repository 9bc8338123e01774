import { count } from '../../../text/format.js';
import { damaged } from '../../failures.js';
import type { InputFile } from '../../jobs.js';
import { asBuffer } from '../../zip.js';
import { type Connection, quoteName, SqlError } from '../sql/connection.js';
import { guardSql } from '../sql/guard.js';
import { tokenize } from '../sql/tokens.js';
import { type Column, type Database, mixedNote, quoted, type Table } from '../table.js';
import { guardGeneratedColumns } from './generated-columns.js';
import { withLogApplied } from './write-ahead-log.js';

/** The two bytes that say whether a database uses a write-ahead log, which this build of SQLite cannot open. */
const LOG_MODE = { start: 18, end: 20, off: 1 };
const PAGE_SIZE_OFFSET = 16;

export function currentImage({ bytes: file, name }: InputFile, log: Uint8Array | undefined): Buffer {
  const image = log ? withLogApplied(asBuffer(file), asBuffer(log)) : asBuffer(file);
  // SQLite would read the missing end of a last page as zeros. A page size of 1 stands for 65,536.
  const pageBytes = image.readUInt16BE(PAGE_SIZE_OFFSET);
  if (image.length % (pageBytes === 1 ? 65_536 : pageBytes) !== 0) throw damaged(name);
  return image.fill(LOG_MODE.off, LOG_MODE.start, LOG_MODE.end);
}

export function databaseOn(connection: Connection): Database {
  const listed = connection.all(
    "SELECT name, type, sql FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'",
  );
  const tables = listed.map(([name, type]) => tableNamed(connection, String(name), type === 'view'));
  for (const [index, table] of tables.entries()) {
    const guard = table.isView ? guardView : guardGeneratedColumns;
    if (table.columns.length > 0) guard(connection, table, String(listed[index]?.[2]));
  }
  const stored = tables.filter(({ isView }) => !isView);
  const [only] = stored;
  if (only && stored.length === 1 && tables.every(({ name }) => name.toLowerCase() !== 't')) {
    only.alias = 't';
    connection.all(`CREATE TEMP VIEW t AS SELECT * FROM ${quoteName(only.name)}`);
  }
  const examined = new WeakSet<Column>();
  return {
    connection,
    tables,
    examine(table, column) {
      if (!table.isView && !examined.has(column)) findText(connection, table, column);
      examined.add(column);
    },
  };
}

/** One table that needs a missing extension does not sink the others. */
function tableNamed(connection: Connection, name: string, isView: boolean): Table {
  try {
    const shown = connection.all(`PRAGMA main.table_xinfo(${quoteName(name)})`).filter((info) => info[6] !== 1);
    const columns = shown.map(([, column, type]) => ({
      name: String(column),
      type: String(type).toLowerCase(),
      notes: [],
    }));
    return { name, isView, columns, notes: [] };
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    return { name, isView, columns: [], notes: [`it cannot be read: ${error.message}`] };
  }
}

/** A temporary view hides the stored one of the same name, so that its arithmetic is guarded as a query's is. */
function guardView(connection: Connection, view: Table, definition: string): void {
  const tokens = tokenize(definition);
  // Older views often have strings in double quotes. As words, those keep their spelling.
  const select = tokens
    .slice(tokens.findIndex(({ key }) => key === 'AS') + 1)
    .map((token) => (token.kind === 'quoted' ? { ...token, kind: 'word' as const } : token));
  const name = quoteName(view.name);
  const columns = view.columns.map((column) => quoteName(column.name));
  try {
    connection.all(`CREATE TEMP VIEW ${name} (${columns}) AS ${guardSql(select)}`);
    connection.with(`SELECT * FROM ${name}`, () => {});
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    connection.all(`DROP VIEW IF EXISTS temp.${name}`);
    view.notes.push('inside this view, SQLite may take text that is not a number for 0');
  }
}

/** Whatever its declared type, a column can hold both numbers and text. */
function findText(connection: Connection, table: Table, column: Column): void {
  if (/char|clob|text/.test(column.type)) return;
  const [name, from] = [quoteName(column.name), `FROM main.${quoteName(table.name)}`];
  const [[texts, example] = []] = connection.all(
    `SELECT count(*), min(${name}) ${from} WHERE typeof(${name}) = 'text'`,
  );
  if (!texts) return;
  const [[numbers] = []] = connection.all(`SELECT count(*) ${from} WHERE typeof(${name}) IN ('integer', 'real')`);
  column.hasOnlyText = !numbers;
  if (Number(numbers) < Number(texts)) return;
  column.isMixed = true;
  column.notes.push(
    mixedNote(column.name, count(Number(texts), 'cell of text', 'cells of text'), quoted(String(example))),
  );
}
