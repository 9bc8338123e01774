import { FileJackError } from '../../errors.js';
import { formatSize } from '../../text/format.js';
import { MAX_RESULT_BYTES, MAX_TABLE_BYTES } from './limits.js';

const NARROW = 'Filter or aggregate in the query, and check that each join has a condition and each recursion an end.';

export function notTabular(name: string): FileJackError {
  return new FileJackError(
    'UNSUPPORTED',
    `"${name}" is not a CSV, TSV, JSON Lines, spreadsheet or SQLite file. An encrypted database cannot be read either.`,
    'Use read_file to see what it holds.',
  );
}

export function queryTimedOut(name: string, ms: number): FileJackError {
  return new FileJackError(
    'TIMEOUT',
    `The query of "${name}" took more than ${Math.round(ms / 1000)} seconds.`,
    NARROW,
  );
}

export function outOfMemory(name: string): FileJackError {
  return new FileJackError('TOO_LARGE', `Querying "${name}" needs more memory than is allowed.`, NARROW);
}

export function resultTooLarge(rows: number): FileJackError {
  const message = `The result passes the limit of ${formatSize(MAX_RESULT_BYTES)} at row ${rows}.`;
  return new FileJackError('TOO_LARGE', message, 'Add LIMIT, select fewer columns, or aggregate.');
}

export function tableTooLarge(name: string): FileJackError {
  const message = `"${name}" is over the limit of ${formatSize(MAX_TABLE_BYTES)} for a query.`;
  return new FileJackError('TOO_LARGE', message, 'Use grep_file or read_lines, or ask the user for a part of it.');
}
