import { type FileJackError, invalid } from '../../errors.js';
import { clip } from '../../text/format.js';
import { nearest } from '../../text/names.js';
import { resultTooLarge } from './failures.js';
import { MAX_RESULT_BYTES } from './limits.js';
import type { QueryResult, TableSummary, TableValue } from './protocol.js';
import { quoteName, SqlError } from './sql/connection.js';
import { watchingText } from './sql/functions.js';
import { guardSql, type NamedColumns } from './sql/guard.js';
import { type Token, tokenize, unquoted } from './sql/tokens.js';
import { type Column, type Database, type Doubt, quoted, type Table } from './table.js';

const SAMPLE_ROWS = 3;
const MAX_LIST_BYTES = 2000;

/** About what a row takes in a reply, and never more. */
export function sizeOf(row: TableValue[]): number {
  return row.reduce<number>((sum, value) => sum + 1 + (typeof value === 'string' ? value.length : 1), 0);
}

function memoryOf(row: TableValue[]): number {
  return row.reduce<number>(
    (sum, value) => sum + 8 + (typeof value === 'string' || value instanceof Uint8Array ? value.length : 0),
    16,
  );
}

export function runQuery(database: Database, typed: string): QueryResult {
  const { connection } = database;
  // The text of a loaded table is in this form, while a database's is as it was stored.
  const sql = database.examine ? typed : typed.normalize();
  const tokens = oneSelect(sql);
  const names = namesIn(tokens);
  const named = database.tables.filter(({ name, alias = name }) => names.has(name.toLowerCase()) || names.has(alias));
  try {
    const columns = connection.with(sql, (statement) => statement.columns);
    const { notes, used } = remarksOn(database, named, names, takesEveryColumn(tokens));
    const [rows, { nonNumbers, nonTruths }] = watchingText(() =>
      connection.with(guardSql(tokens, used), (statement) => collect(statement.rows())),
    );
    if (nonTruths.length > 0)
      throw invalid(
        `The SQL takes text for a condition, but it is neither true nor false: ${nonTruths.map(quoted).join(', ')}.`,
        "Say what is meant with a comparison, such as x IS NOT NULL, x <> '' or x > 0.",
      );
    if (nonNumbers.length > 0)
      notes.push(`text that is not a number was taken as NULL, not as 0: ${nonNumbers.map(quoted).join(', ')}`);
    return { columns, rows, notes };
  } catch (error) {
    throw error instanceof SqlError ? explained(error, database, named) : error;
  }
}

function readOnly(message: string): FileJackError {
  return invalid(message, 'Send one SELECT. Leave sql out to see the tables and their columns.');
}

/** This comes before SQLite sees the text, since some pragmas take effect as they are compiled. */
function oneSelect(sql: string): Token[] {
  const tokens = tokenize(sql);
  while (tokens.at(-1)?.key === ';') tokens.pop();
  if (!['SELECT', 'WITH', 'VALUES'].includes(tokens[0]?.key ?? ''))
    throw readOnly(`The SQL is read-only, and cannot start with ${quoted(tokens[0]?.text ?? '')}.`);
  if (tokens.some(({ key }) => key === ';')) throw readOnly('The SQL has more than one statement.');
  if (sql.includes('\0')) throw readOnly('The SQL has a NUL character in it.');
  return tokens;
}

/** In lower case, and without those of functions. After FROM or JOIN, SQLite takes a string for a name too. */
function namesIn(tokens: Token[]): Set<string> {
  const isName = ({ kind }: Token, at: number): boolean =>
    kind === 'string'
      ? /^(?:FROM|JOIN)$/.test(tokens[at - 1]?.key ?? '')
      : /word|quoted/.test(kind) && tokens[at + 1]?.key !== '(';
  return new Set(tokens.filter(isName).map((token) => unquoted(token).toLowerCase()));
}

function takesEveryColumn(tokens: Token[]): boolean {
  return tokens.some(({ key }, at) => key === '*' && /^(?:SELECT|DISTINCT|ALL|[,.])$/.test(tokens[at - 1]?.key ?? ''));
}

function doubtNote({ message, resolution }: Doubt): string {
  return `${message} ${resolution}`;
}

/** What the caller must know of the tables and columns that a query names. It refuses one that is in doubt. */
function remarksOn(
  database: Database,
  tables: Table[],
  names: Set<string>,
  takesAll: boolean,
): { notes: string[]; used: NamedColumns } {
  const notes: string[] = [];
  const used = new Map<string, Column[]>();
  for (const table of tables) {
    const prefix = database.tables.length > 1 ? `${quoted(table.name)}: ` : '';
    const refuse = ({ message, resolution }: Doubt): FileJackError =>
      invalid(prefix + message, prefix ? `${resolution} The hint sheet=NAME keeps hints to one sheet.` : resolution);
    if (table.doubt) throw refuse(table.doubt);
    const found = [...table.notes];
    for (const column of table.columns) {
      const name = column.name.toLowerCase();
      const isNamed = names.has(name);
      if (isNamed && column.doubt) throw refuse(column.doubt);
      if (isNamed) database.examine?.(table, column);
      if (isNamed) used.set(name, [...(used.get(name) ?? []), column]);
      if (isNamed || takesAll) found.push(...column.notes, ...(column.doubt ? [doubtNote(column.doubt)] : []));
    }
    notes.push(...found.map((note) => prefix + note));
  }
  return { notes, used };
}

function collect(rows: Iterable<TableValue[]>): TableValue[][] {
  const all: TableValue[][] = [];
  let bytes = 0;
  for (const row of rows) {
    all.push(row);
    bytes += memoryOf(row);
    if (bytes > MAX_RESULT_BYTES) throw resultTooLarge(all.length);
  }
  return all;
}

/** Faults of the file and of memory are left to the caller. */
function explained(error: SqlError, { tables }: Database, named: Table[]): Error {
  const { message } = error;
  if (/^(?:out of memory|string or blob too big|database disk image is malformed)/.test(message)) return error;
  if (message.includes('readonly database')) return readOnly('The SQL is read-only, and this statement would write.');
  const [, kind, missing = ''] = /^no such (table|column): (.*)/s.exec(message) ?? [];
  const columns = (named.length > 0 ? named : tables).flatMap((table) => table.columns);
  const known = (kind === 'table' ? tables : columns).map(({ name }) => name);
  const list = clip(
    [...new Set([...nearest(missing, known), ...known])].map((name) => JSON.stringify(name)).join(', '),
    MAX_LIST_BYTES,
  );
  const quoting = 'Names with spaces take double quotes, and text takes single ones: "Unit price", \'food\'.';
  const advice =
    kind === 'table' ? `The tables are ${list}.` : `The dialect is SQLite's. ${quoting} The columns are ${list}.`;
  return invalid(`The SQL failed: ${clip(message, 300)}.`, advice);
}

export function describe({ connection, tables }: Database): TableSummary[] {
  return tables.map(({ name, alias, isView, columns, notes, doubt }) => {
    const doubts = [doubt, ...columns.map((column) => column.doubt)].flatMap((each) => (each ? doubtNote(each) : []));
    const summary = {
      name,
      columns: columns.map((column) => ({ name: column.name, type: column.type })),
      notes: [
        ...(alias ? [`also named ${alias}`] : []),
        ...doubts,
        ...notes,
        ...columns.flatMap((column) => column.notes),
      ],
    };
    // A view may take any time to run.
    if (isView || columns.length === 0) return { ...summary, rows: [] };
    const rowCount = Number(connection.all(`SELECT count(*) FROM ${quoteName(name)}`)[0]?.[0]);
    return { ...summary, rowCount, rows: connection.all(`SELECT * FROM ${quoteName(name)} LIMIT ${SAMPLE_ROWS}`) };
  });
}
