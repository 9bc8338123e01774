import { FileJackError, invalid } from '../../errors.js';
import { FORMATS } from '../formats/registry.js';
import { trueFormat } from '../true-format.js';
import { asBuffer } from '../zip.js';
import { notTabular } from './failures.js';
import type { Content, TableJob } from './protocol.js';
import type { Grid } from './reading/grid.js';
import { uniqueNames } from './reading/header.js';
import { loadGrid } from './reading/load.js';
import { delimitedGrid } from './sources/delimited.js';
import { jsonGrid } from './sources/json.js';
import { currentImage, databaseOn } from './sources/sqlite.js';
import { Connection, quoteName } from './sql/connection.js';
import { addNumberFunctions } from './sql/functions.js';
import { type Database, quoted, type Table } from './table.js';

/** Loads a file. From then on SQLite refuses every write, so no query can change what the next one sees. */
export async function openDatabase(job: TableJob, content: Content): Promise<Database> {
  const isDatabase = content.kind === 'sqlite';
  const connection = isDatabase ? Connection.onCopyOf(currentImage(job, content.log)) : Connection.inMemory();
  try {
    addNumberFunctions(connection);
    let database: Database;
    if (isDatabase) database = databaseOn(connection);
    else {
      connection.all('BEGIN');
      const tables =
        content.kind === 'text'
          ? [textTable(connection, job, content.extension)]
          : await sheetTables(connection, job, content.format);
      connection.all('COMMIT');
      database = { connection, tables };
    }
    connection.all('PRAGMA query_only = ON');
    return database;
  } catch (error) {
    connection.close();
    throw error;
  }
}

function isEmpty(grid: Grid): boolean {
  return grid.rows()[Symbol.iterator]().next().done === true;
}

function empty(name: string): FileJackError {
  return new FileJackError(
    'UNSUPPORTED',
    `"${name}" is empty: it has no rows.`,
    'Check that it was saved or exported in full.',
  );
}

function textTable(connection: Connection, job: TableJob, extension: string): Table {
  const { name, hints } = job;
  const bytes = asBuffer(job.bytes);
  const startsAsJson = /^\s*(?:\{\s*["}]|\[\s*[[{\]])/.test(bytes.toString('latin1', 0, 1024));
  const isJson = !hints.separator && (startsAsJson || /^(?:json|jsonl|ndjson)$/.test(extension));
  const grid = isJson ? jsonGrid(bytes, name, extension, hints.last) : delimitedGrid(bytes, name, extension, hints);
  if (isEmpty(grid)) throw empty(name);
  return loadGrid(connection, 't', grid, hints);
}

async function sheetTables(connection: Connection, job: TableJob, formatName: string): Promise<Table[]> {
  const named = FORMATS.find(({ name }) => name === formatName);
  const gridsOf = named && (await (await trueFormat(named, job)).loadSheets?.());
  if (!gridsOf) throw notTabular(job.name);
  const { sheet } = job.hints;
  const sheets: string[] = [];
  const isWanted = (name: string): boolean => {
    sheets.push(name);
    return sheet === undefined || name.trim().normalize().toLowerCase() === sheet;
  };
  const tables: Table[] = [];
  for await (const grid of gridsOf(job, isWanted)) {
    if (isEmpty(grid)) continue;
    // SQLite keeps names that start so for itself.
    const wanted = grid.name.normalize().replace(/^(?=sqlite_)/i, '_');
    const name = uniqueNames([...tables.map((table) => table.name), wanted]).at(-1) ?? wanted;
    tables.push(loadGrid(connection, name, grid, job.hints));
  }
  const [only] = tables;
  if (!only && sheet === undefined) throw empty(job.name);
  if (!only)
    throw invalid(
      `No sheet named ${quoted(sheet ?? '')} has rows.`,
      `The sheets are ${sheets.map(quoted).join(', ')}.`,
    );
  if (tables.length === 1 && only.name.toLowerCase() !== 't') {
    only.alias = 't';
    // A view would have no rowid, so the table takes the name that most queries use.
    connection.all(`ALTER TABLE ${quoteName(only.name)} RENAME TO t`);
    connection.all(`CREATE VIEW ${quoteName(only.name)} AS SELECT * FROM t`);
  }
  return tables;
}
