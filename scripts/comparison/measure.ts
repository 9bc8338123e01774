// Looks in our text for each word and number that another reader found.
import type { Reference } from './references.ts';

interface Comparison {
  words: number;
  wordsLost: string[];
  numbers: number;
  numbersLost: string[];
}

/** A number, or a date or time as a count of seconds with its unit. */
type Value = number | string;

/** Scripts that are written without spaces are compared by character. */
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])\p{L})+/gu;
const NUMBER = /\d+(?:[.,]\d+)*/g;
/** Both sides round to 15 digits, and the last may differ. */
const TOLERANCE = 2e-14;

/** Other readers run a superscript into its neighbour, so that is done here too, and the marks are taken off. */
const plain = (text: string): string =>
  text
    .normalize('NFKC')
    .replace(/~~|\u00ad/g, '')
    .replace(/[\^_]\(([^()]*)\)/g, '$1')
    .toLowerCase();
const tokens = (text: string, pattern: RegExp): Set<string> => new Set(plain(text).match(pattern));

/** Counts distinct words and numbers. A number in text must have the same digits, and one in a cell the same value. */
export function compare(ours: string, { text, values }: Reference): Comparison {
  const [words, numbers] = [tokens(text, WORD), tokens(text, NUMBER)];
  const [ourWords, ourNumbers] = [tokens(ours, WORD), tokens(ours, NUMBER)];
  for (const number of ours.match(NUMBER) ?? []) ourNumbers.add(number);
  const ourValues = new Set(cellsIn(ours).flatMap(valuesOf));
  const isAmongOurs = (value: Value): boolean =>
    ourValues.has(value) || [...ourValues].some((each) => Math.abs(Number(each) / Number(value) - 1) < TOLERANCE);
  const stored = [...new Set(values)];
  return {
    words: words.size,
    wordsLost: [...words].filter((word) => !ourWords.has(word)),
    numbers: numbers.size + stored.length,
    numbersLost: [
      ...[...numbers].filter((number) => !ourNumbers.has(number)),
      ...stored.filter((value) => !valuesOf(value).some(isAmongOurs)),
    ],
  };
}

function cellsIn(text: string): string[] {
  const rows = [...text.matchAll(/^\d+: (.*)/gm)].map(([, row = '']) => row);
  return rows
    .flatMap((row) => row.split(' | '))
    .map((cell) => cell.replace(/^\[column \w+\] /, '').replace(/^\[(.*)\]\(.*\)$/, '$1'));
}

/** One spelling for each value: a number, or a date or time to the second. */
function valuesOf(cell: string): Value[] {
  if (/^\d{4}-\d\d-\d\d/.test(cell)) {
    const time = Date.parse(cell.includes('T') ? `${cell}Z` : cell);
    return [time, time - Date.UTC(1899, 11, 30)].map(seconds);
  }
  const clock = /^(-?)(?:PT)?(\d+)[:H](\d+)[:M]([\d.]+)S?$/.exec(cell);
  if (clock)
    return [seconds((clock[1] ? -1000 : 1000) * (3600 * Number(clock[2]) + 60 * Number(clock[3]) + Number(clock[4])))];
  const digits = /[\d.][\d,.]*(?:e[+-]?\d+)?/i.exec(cell)?.[0].replaceAll(',', '');
  const value = (/^[^\d]*[-(]/.test(cell) ? -1 : 1) * Number(cell.endsWith('%') ? `${digits}e-2` : digits);
  return Number.isFinite(value) ? [value] : [];
}

function seconds(milliseconds: number): string {
  return `${Math.round(milliseconds / 1000)} s`;
}
