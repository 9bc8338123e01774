import { FileJackError, invalid } from '../../../errors.js';
import type { Hints } from '../hints.js';
import { MAX_COLUMNS } from '../limits.js';
import { type Connection, quoteName, type Statement } from '../sql/connection.js';
import { quoted, type Table } from '../table.js';
import { type ColumnPlan, planColumn } from './columns.js';
import { filledIn, type Grid, isFilled, type Row } from './grid.js';
import { namesIn, SAMPLE_ROWS, Shape, uniqueNames } from './header.js';
import { spellingOf } from './numbers.js';
import { Profile } from './profile.js';
import { Survey } from './survey.js';

const DECLARED = { integer: 'INTEGER', real: 'REAL', boolean: 'INTEGER', date: 'TEXT', text: 'TEXT' };
const TRIAL_ROWS = 2000;
const BATCH_CELLS = 250;
const ROW_IDS = ['rowid', '_rowid_', 'oid'];

/** `index` is the column's place in the grid. */
type Plan = ColumnPlan & { index: number };

interface Top {
  shape?: Shape;
  header?: Row | undefined;
  width?: number | undefined;
  /** The line after which the data starts. */
  end: number;
  names: string[];
  notes: string[];
}

/**
 * Stores a grid as its first rows suggest, while learning what all of them hold. If later rows prove that wrong, it is
 * stored again. Each row's rowid is its line.
 */
export function loadGrid(connection: Connection, name: string, grid: Grid, hints: Hints): Table {
  const top = grid.names ? { end: 0, names: grid.names, notes: [] } : topOf(grid, hints);
  const body = (): Iterable<Row> => between(grid.rows(), top.end, hints.last);
  let plans = planColumns(grid, top.names, new Survey(hints, top).read(firstOf(body(), TRIAL_ROWS)), hints);
  for (;;) {
    const survey = storing(connection, name, plans, (store) => new Survey(hints, top, store).read(body()));
    const columns = planColumns(grid, top.names, survey, hints);
    if (signatureOf(columns) === signatureOf(plans))
      return { name, columns, notes: [...(grid.notes ?? []), ...top.notes, ...survey.notes], doubt: survey.doubt };
    connection.all(`DROP TABLE ${quoteName(name)}`);
    plans = columns;
  }
}

function planColumns(grid: Grid, headings: string[], { profiles }: Survey, hints: Hints): Plan[] {
  while (profiles.length < Math.max(1, headings.length)) profiles.push(new Profile());
  const names = uniqueNames(profiles.map((_, index) => headings[index] ?? ''));
  const setting = { hints, separator: grid.separator, profiles };
  const plans = profiles.flatMap((profile, index) => {
    const isUnused = !headings[index] && profile.filled + profile.placeholders.count === 0;
    return isUnused ? [] : { index, ...planColumn(names[index] ?? '', profile, setting) };
  });
  if (plans.length >= MAX_COLUMNS) {
    const message = `${quoted(grid.name)} has ${plans.length} columns, and must have fewer than ${MAX_COLUMNS}.`;
    throw new FileJackError('TOO_LARGE', message, 'Ask the user for a copy with fewer columns.');
  }
  return plans.length > 0 ? plans : [{ index: 0, ...planColumn('column1', new Profile(), setting) }];
}

function signatureOf(plans: Plan[]): string {
  return JSON.stringify(plans.map(({ index, name, type, way }) => [index, name, type, way]));
}

function* firstOf(rows: Iterable<Row>, limit: number): Generator<Row> {
  for (const row of rows) {
    yield row;
    if (--limit === 0) return;
  }
}

function* between(rows: Iterable<Row>, after: number, last = Number.POSITIVE_INFINITY): Generator<Row> {
  for (const row of rows) {
    if (row.line > last) return;
    if (row.line > after) yield row;
  }
}

function topOf(grid: Grid, hints: Hints): Top {
  const sample = [...firstOf(between(grid.rows(), (hints.header ?? 0) - 1, hints.last), SAMPLE_ROWS)];
  const shape = new Shape(sample);
  if (hints.header && sample[0]?.line !== hints.header)
    throw invalid(
      `No row of ${quoted(grid.name)} starts on line ${hints.header}.`,
      'Give the line of the column names.',
    );
  const header = hints.header === undefined ? shape.findHeader() : hints.header ? sample[0] : undefined;
  const firstData = (hints.header === undefined && sample.find((row) => !shape.isTitle(row))) || sample[0];
  const end = header?.line ?? (firstData?.line ?? 1) - 1;
  const above = sample.filter(({ line }) => line <= end && line !== header?.line);
  const notes: string[] = [];
  if (!header && hints.header === undefined)
    notes.push(`no header was found, so the data starts on line ${end + 1}; the hint header=LINE names one`);
  else if (above.length > 0)
    notes.push(`the header is line ${end}, and what is above it is left out; the hint header=LINE changes that`);
  else if (hints.header === undefined && header?.cells.some((cell) => spellingOf(cell)))
    notes.push(`line ${end} is taken as the header, though it has numbers; the hint header=0 makes it data`);
  const upper = above.find((row) => row.line === end - 1 && filledIn(row) > 1);
  const names = header ? namesIn(header, upper) : [];
  const width = grid.separator === undefined ? undefined : (header ?? firstData)?.cells.length;
  return { shape, header, width, end, names, notes };
}

/** Makes the table, and lets `fill` add rows to it. */
function storing<T>(connection: Connection, name: string, columns: Plan[], fill: (store: (row: Row) => void) => T): T {
  const table = quoteName(name);
  const names = columns.map((column) => quoteName(column.name));
  connection.all(`CREATE TABLE ${table} (${columns.map(({ type }, at) => `${names[at]} ${DECLARED[type]}`)})`);
  const rowId = ROW_IDS.find((id) => columns.every((column) => column.name.toLowerCase() !== id));
  const targets = rowId ? [...names, rowId] : names;
  const insert = (rowCount: number): string =>
    `INSERT INTO ${table} (${targets}) VALUES ${Array(rowCount).fill(`(${targets.map(() => '?')})`)}`;
  const batchRows = Math.ceil(BATCH_CELLS / targets.length);
  const batch: Row[] = [];
  const flush = (statement: Statement): void => {
    let parameter = 1;
    for (const { cells, line } of batch) {
      for (const { index, convert } of columns) {
        const cell = cells[index];
        statement.bind(parameter++, isFilled(cell) ? convert(cell) : null);
      }
      if (rowId) statement.bind(parameter++, line);
    }
    statement.run();
    batch.length = 0;
  };
  const result = connection.with(insert(batchRows), (statement) =>
    fill((row) => batch.push(row) === batchRows && flush(statement)),
  );
  if (batch.length > 0) connection.with(insert(batch.length), flush);
  return result;
}
