import { invalid } from '../../errors.js';

/** What the caller knows about a file, and the reader cannot tell or has got wrong. */
export interface Hints {
  decimal?: '.' | ',';
  dates?: 'dmy' | 'mdy';
  /** The first of the hundred years that a year of two digits can mean. */
  years?: number;
  /** The line of the column names, or 0 for none. */
  header?: number;
  /** The last line of the table. */
  last?: number;
  totals?: 'keep' | 'drop';
  ragged?: 'keep';
  quotes?: 'none';
  separator?: string;
  encoding?: string;
  /** Columns to leave as they were typed, in lower case. */
  text?: string[];
  /** The one sheet to load. */
  sheet?: string;
}

const VALUES = new Map(
  Object.entries({
    decimal: /^[.,]$/,
    dates: /^(?:dmy|mdy)$/,
    years: /^[12]\d{3}$/,
    header: /^\d+$/,
    last: /^\d+$/,
    totals: /^(?:keep|drop)$/,
    ragged: /^keep$/,
    quotes: /^none$/,
    separator: /^[^"\r\n]+$/,
    encoding: /./,
    text: /./,
    sheet: /./,
  }),
);
const WORDS = new Map(Object.entries({ comma: ',', point: '.', tab: '\t', '\\t': '\t', space: ' ' }));
const USAGE =
  'Give any of these, with spaces between: decimal=comma|point dates=dmy|mdy years=FIRST header=LINE (0 for none) last=LINE ' +
  'totals=keep|drop ragged=keep quotes=none separator=CHARACTER|tab encoding=NAME text=COLUMN sheet=NAME. ' +
  'Quote a name that has spaces.';

/** Reads `decimal=comma text="Part no"`. */
export function parseHints(typed = ''): Hints {
  const hints: Hints & Record<string, unknown> = {};
  for (const [whole, key = '', double, single, bare] of typed.matchAll(/(\w+) *= *(?:"(.*?)"|'(.*?)'|(\S+))|\S+/g)) {
    const name = key.toLowerCase();
    // People put commas between hints too.
    const given = double ?? single ?? bare?.replace(/(?<=.),$/, '') ?? '';
    const isName = name === 'text' || name === 'sheet';
    const value = isName ? given.normalize().toLowerCase() : (WORDS.get(given.toLowerCase()) ?? given.toLowerCase());
    if (!VALUES.get(name)?.test(value)) throw invalid(`${JSON.stringify(whole)} is not a hint.`, USAGE);
    if (name === 'text') hints.text = [...(hints.text ?? []), value];
    else hints[name] = ['header', 'last', 'years'].includes(name) ? Number(value) : value;
  }
  return hints;
}
