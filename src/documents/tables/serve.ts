import { outOfMemory } from './failures.js';
import { MAX_KEPT_BYTES, MAX_KEPT_FILES } from './limits.js';
import { openDatabase } from './open.js';
import type { Content, QueryResult, TableAnswer, TableJob } from './protocol.js';
import { describe, runQuery, sizeOf } from './query.js';
import { SqlError } from './sql/connection.js';
import type { Database } from './table.js';

/** By version, with the one that was used last at the end. */
const kept = new Map<string, { database: Database; bytes: number }>();
/** The last result. Later pages come from it, so they fit together even if the query would now give other rows. */
let last: { version: string; sql: string; result: QueryResult } | undefined;
/** The functions that can give another value each time: those of chance and of the clock. */
const MAY_VARY = /random|current_|(?:date|time|timediff|julianday|unixepoch)\W*\(/i;

export async function serveTable(job: TableJob): Promise<TableAnswer> {
  const { version, content, sql } = job;
  try {
    const file = kept.get(version) ?? (content && (await load(job, content)));
    if (!file) return { kind: 'not kept' };
    kept.delete(version);
    kept.set(version, file);
    if (sql === undefined) return { kind: 'tables', tables: describe(file.database) };
    return windowOf(job, sql, file.database);
  } catch (error) {
    throw error instanceof SqlError && /memory|too big/.test(error.message) ? outOfMemory(job.name) : error;
  }
}

async function load(job: TableJob, content: Content): Promise<{ database: Database; bytes: number }> {
  // A workbook is compressed, and grows about this much.
  const bytes = job.bytes.length * (content.kind === 'workbook' ? 4 : 1);
  let total = [...kept.values()].reduce((sum, file) => sum + file.bytes, bytes);
  for (const [version, file] of kept) {
    if (total <= MAX_KEPT_BYTES && kept.size < MAX_KEPT_FILES) break;
    file.database.connection.close();
    kept.delete(version);
    total -= file.bytes;
  }
  return { database: await openDatabase(job, content), bytes };
}

function windowOf({ version, window }: TableJob, sql: string, database: Database): TableAnswer {
  const mayVary = MAY_VARY.test(sql) || database.tables.some(({ isView }) => isView);
  const isSame = last?.version === version && last.sql === sql && (window.from > 0 || !mayVary);
  const result = isSame && last ? last.result : runQuery(database, sql);
  last = { version, sql, result };
  const { rows } = result;
  let end = window.from;
  for (let bytes = 0; end < rows.length && bytes <= window.bytes; end++) bytes += sizeOf(rows[end] ?? []);
  return { ...result, kind: 'rows', rows: rows.slice(window.from, end), rowCount: rows.length };
}
