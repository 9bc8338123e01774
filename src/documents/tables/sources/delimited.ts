import Papa from 'papaparse';
import { type FileJackError, invalid } from '../../../errors.js';
import type { Hints } from '../hints.js';
import { type Grid, isFilled, type Row, tidy } from '../reading/grid.js';
import { spellingOf } from '../reading/numbers.js';
import { isOneColumn } from './one-column.js';
import { chunksOf } from './text.js';

const SEPARATORS = ['\t', ';', '|', ','];
/** Stands in for the separator or the quote of a file that has none. It is not a character of any text. */
const NONE = '\uffff';
const SAMPLE_ROWS = 200;
const SAMPLE_BYTES = 32 << 10;

interface Dialect {
  delimiter: string;
  quoteChar: string;
  escapeChar: string;
}

/** `isTidy` is true if no cell can have a line feed in it, or anything for `tidy` to do. */
type Batch = Papa.ParseResult<string[]> & { isTidy: boolean };

/** CSV and its kin. */
export function delimitedGrid(bytes: Buffer, name: string, extension: string, hints: Hints): Grid {
  const [head = ''] = chunksOf(bytes, SAMPLE_BYTES);
  const declared = /^"?sep=(.)"?[,;\t]*\n/i.exec(head)?.[1];
  const given = hints.separator ?? declared;
  const likely = given ?? separatorOf(head, extension);
  const isList = !given && isOneColumn(head.trimStart().split('\n', SAMPLE_ROWS).map(tidy), likely);
  const notes = isList ? [`each line is read as one cell; the hint separator=${likely} splits them`] : [];
  const delimiter = isList ? NONE : likely;
  const quoteChar = hints.quotes || (delimiter === '\t' && hasLoneQuotes(bytes)) ? NONE : '"';
  const standard = { delimiter, quoteChar, escapeChar: quoteChar };
  const backslashed = { ...standard, escapeChar: '\\' };
  const isSound = (dialect: Dialect): boolean => [...faultsIn(bytes, dialect)].length === 0;
  const dialect = bytes.includes('\\"') && !isSound(standard) && isSound(backslashed) ? backslashed : standard;
  return { name, separator: delimiter, notes, rows: () => rowsOf(bytes, dialect, name, declared ? 1 : 0) };
}

/** Many programs write tab-separated text with no quoting, so that a quote is a character like any other. */
function hasLoneQuotes(bytes: Buffer): boolean {
  return bytes.includes('"') && !faultsIn(bytes, { delimiter: '\t', quoteChar: '"', escapeChar: '"' }).next().done;
}

function parse(text: string, dialect: Dialect): Batch {
  const isTidy = !/["\x80-\uffff]/.test(text) && !hasSpaceAtEdge(text, dialect.delimiter);
  return { ...Papa.parse<string[]>(withoutSpaceBeforeQuotes(text, dialect), { ...dialect, newline: '\n' }), isTidy };
}

function hasSpaceAtEdge(text: string, delimiter: string): boolean {
  const edges = [` ${delimiter}`, `${delimiter} `, ' \n', '\n ', ...(delimiter === '\t' ? [] : ['\t'])];
  return text.startsWith(' ') || edges.some((edge) => text.includes(edge));
}

/** In `a, "b, c"` the quotes are meant as quotes. */
function withoutSpaceBeforeQuotes(text: string, { delimiter, quoteChar }: Dialect): string {
  if (quoteChar === NONE || !text.includes(`${delimiter} "`)) return text;
  const separator = delimiter.replace(/[^\w\s]/g, '\\$&');
  return text.replace(new RegExp(`(?<=^|${separator}) *("[^"]*(?:""[^"]*)*")(?= *(?:$|${separator}))`, 'gm'), '$1');
}

/** Parses piece by piece. A piece that ends inside quotes is joined to as much again, so the work stays linear. */
function* batchesOf(bytes: Buffer, dialect: Dialect): Generator<Batch> {
  let [pending, wanted] = ['', 0];
  for (const chunk of chunksOf(bytes)) {
    pending += chunk;
    if (pending.length < wanted) continue;
    const batch = parse(pending, dialect);
    const isOpen = batch.errors[0]?.code === 'MissingQuotes';
    [pending, wanted] = isOpen ? [pending, 2 * pending.length] : ['', 0];
    if (!isOpen) yield batch;
  }
  if (pending) yield parse(pending, dialect);
}

function* faultsIn(bytes: Buffer, dialect: Dialect): Generator<Papa.ParseError> {
  for (const { errors } of batchesOf(bytes, dialect)) yield* errors;
}

function* rowsOf(bytes: Buffer, dialect: Dialect, name: string, skippedLines: number): Generator<Row> {
  let next = 1;
  for (const { data, errors, isTidy } of batchesOf(bytes, dialect)) {
    const faulty = errors[0] && data[errors[0].row ?? 0];
    for (const cells of data) {
      if (cells === faulty) throw unclosedQuote(name, next);
      const line = next++;
      for (let index = 0; !isTidy && index < cells.length; index++) {
        const cell = cells[index] as string;
        if (cell.includes('\n')) next += cell.split('\n').length - 1;
        cells[index] = tidy(cell);
      }
      if (line > skippedLines && cells.some(isFilled)) yield { line, lastLine: next - 1, cells };
    }
    // The parser gives an empty row for what follows the last line feed.
    next--;
    // Something in the parser holds on to its rows for a while, which makes each collection of garbage slow.
    data.length = 0;
  }
}

function unclosedQuote(name: string, line: number): FileJackError {
  return invalid(
    `In "${name}", a quote on line ${line} does not close at the end of its cell, so it is ambiguous where the rows end.`,
    'Mend that line, or call again with hints "quotes=none" if quotes are ordinary characters in this file.',
  );
}

/**
 * The separator that splits the most rows into the same number of cells. Decimal commas can do that too, so the
 * comma loses a tie. The parser's own guess looks at ten rows, which a title or export details may fill.
 */
function separatorOf(head: string, extension: string): string {
  const lines = head.split('\n', SAMPLE_ROWS).map(tidy).filter(isFilled);
  const [first = '', ...rest] = lines;
  if (rest.length > 0 && !/[,;\t|]/.test(first) && rest.every((line) => spellingOf(line))) return NONE;
  const scored = SEPARATORS.map((delimiter) => {
    const { data } = parse(head, { delimiter, quoteChar: '"', escapeChar: '"' });
    const widths = data
      .slice(0, SAMPLE_ROWS)
      .flatMap((cells) => (cells.some((cell) => cell.trim()) ? cells.length : []));
    const rowsOfWidth = new Map<number, number>();
    for (const width of widths) if (width > 1) rowsOfWidth.set(width, (rowsOfWidth.get(width) ?? 0) + 1);
    const agreeing = Math.max(0, ...rowsOfWidth.values());
    const split = widths.filter((width) => width > 1).length;
    return { delimiter, score: (agreeing + split) / (2 * widths.length), splitsFirst: (widths[0] ?? 0) > 1 };
  });
  const [best] = scored
    .filter(({ score, splitsFirst }) => score > 1 / 3 || splitsFirst)
    .sort((a, b) => b.score - a.score);
  return best?.delimiter ?? (extension === 'csv' ? ',' : '\t');
}
