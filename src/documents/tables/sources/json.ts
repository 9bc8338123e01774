import { FileJackError } from '../../../errors.js';
import { type Cell, type Grid, type Row, tidy } from '../reading/grid.js';
import { type Records, recordsIn } from './json-layouts.js';
import { chunksOf } from './text.js';

const STRING_OR_UNUSUAL_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|(?<![\d.eE+-])-?\d{16,}(?![\d.eE])|NaN|-?Infinity/g;
/** A blank line, a comment or a code fence. */
const NO_RECORD = /^\s*(?:$|#|\/\/|```)/;

/** JSON Lines, or one array of records. Each key is a column, and what is nested stays JSON. */
export function jsonGrid(bytes: Buffer, name: string, extension: string, last = Number.POSITIVE_INFINITY): Grid {
  const whole = wholeDocument(bytes, extension === 'json');
  const records = (): Iterable<[number, unknown]> =>
    whole?.records.map((record, at) => [at + 1, record]) ?? linesOf(bytes, name, last);
  const names: string[] = [];
  const indexes = new Map<string, number>();
  function* rows(): Generator<Row> {
    for (const [line, record] of records()) {
      const fields = Array.isArray(record)
        ? record.map((value, at) => [`column${at + 1}`, value] as const)
        : Object.entries(typeof record === 'object' && record ? record : { value: record });
      const cells: Cell[] = [];
      for (const [key, value] of fields) {
        if (!indexes.has(key)) indexes.set(key, names.push(tidy(key)) - 1);
        cells[indexes.get(key) ?? 0] = cellOf(value);
      }
      yield { line, cells };
    }
  }
  return { name, names, rows, notes: whole?.notes ?? [] };
}

function cellOf(value: unknown): Cell {
  if (typeof value === 'string') return tidy(value);
  return typeof value === 'number' ? value : value === null ? '' : JSON.stringify(value);
}

/** An integer that a double would round is read as text, and so are NaN and Infinity, which Python writes. */
function parse(json: string): unknown {
  const quote = (token: string): string => (token.startsWith('"') ? token : `"${token}"`);
  return JSON.parse(/\d{16}|NaN|Infinity/.test(json) ? json.replace(STRING_OR_UNUSUAL_NUMBER, quote) : json);
}

/** The records of a file that is one array, or one object. */
function wholeDocument(bytes: Buffer, mayBeWrapped: boolean): Records | undefined {
  // A line that ends a value, and is followed by one that starts another, cannot be part of a single document.
  if (/[}\]]\s*\n\s*[{[]/.test(bytes.toString('latin1', 0, 1 << 20))) return undefined;
  try {
    const value = parse(bytes.toString());
    if (Array.isArray(value)) return { records: value };
    return mayBeWrapped && value && typeof value === 'object' ? recordsIn({ ...value }) : { records: [value] };
  } catch {
    return undefined;
  }
}

function* linesOf(bytes: Buffer, name: string, last: number): Generator<[number, unknown]> {
  let line = 0;
  for (const chunk of chunksOf(bytes))
    for (const text of chunk.slice(0, -1).split('\n')) {
      if (++line > last) return;
      if (!NO_RECORD.test(text)) yield [line, recordOn(text, line, name)];
    }
}

function recordOn(text: string, line: number, name: string): unknown {
  try {
    return parse(text.trim().replace(/,$/, ''));
  } catch {
    throw new FileJackError(
      'UNSUPPORTED',
      `Line ${line} of "${name}" is not a whole JSON value, and the file is not one valid array.`,
      `Mend that line, or call again with hints "last=${line - 1}" for the lines before it.`,
    );
  }
}
