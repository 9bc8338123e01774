import { invalid } from '../../../errors.js';
import { count } from '../../../text/format.js';
import type { Hints } from '../hints.js';
import { type Column, type Doubt, mixedNote, quoted } from '../table.js';
import { dateOf } from './dates.js';
import { type Cell, isPlaceholder } from './grid.js';
import { plainValue, spellingOf } from './numbers.js';
import { BOOLEAN, MAX_CATEGORIES, type Profile, type Tally } from './profile.js';
import { commonForm, inForm } from './times.js';

/** A column, and how to turn one of its cells that is not empty into what is stored. */
export interface ColumnPlan extends Column {
  type: 'integer' | 'real' | 'date' | 'boolean' | 'text';
  convert(cell: Cell): string | number | null;
  /** Two plans of the same type and way convert alike. */
  way?: string;
}

/** What the rest of the file, and the caller, say about how it is written. */
export interface Setting {
  hints: Hints;
  separator: string | undefined;
  profiles: Profile[];
}

/** Spreadsheets count days from 1900. These are about 1955 and 2064. */
const SERIAL_DATES = { from: 20_000, to: 60_000 };

export function planColumn(name: string, profile: Profile, setting: Setting): ColumnPlan {
  const kind = setting.hints.text?.includes(name.toLowerCase()) ? 'as typed' : profile.kind;
  if (kind === 'as typed') return asText(name);
  if (kind === 'text') return { ...asText(name, lookAlikes(name, profile)), convert: withoutFormula };
  const plan = { number: asNumbers, date: asDates, boolean: asBooleans }[kind](name, profile, setting);
  const { placeholders } = profile;
  if (plan.type === 'text') return plan;
  if (placeholders.count > 0)
    plan.notes.push(`${quoted(name)} is NULL in ${count(placeholders.count, 'cell')} such as ${example(placeholders)}`);
  return { ...plan, convert: (cell) => (isPlaceholder(cell) ? null : plan.convert(cell)) };
}

function example({ first, line }: Tally): string {
  return `${quoted(first)} (line ${line})`;
}

function asText(name: string, note?: string, doubt?: Doubt): ColumnPlan {
  return { name, type: 'text', notes: note ? [note] : [], doubt, convert: String };
}

/** Exports write `="00731"` so that a spreadsheet keeps the zeros. */
function withoutFormula(cell: Cell): string {
  const text = String(cell);
  return text.startsWith('="') ? text.replace(/^="([^"]*)"$/, '$1') : text;
}

function asBooleans(name: string): ColumnPlan {
  const notes = [`${quoted(name)} has 1 for true and 0 for false`];
  const convert = (cell: Cell): number => Number(/^t/i.test(String(cell)));
  return {
    name,
    type: 'boolean',
    notes,
    convert,
    readLiteral: (text) => (BOOLEAN.test(text) ? convert(text) : undefined),
  };
}

/** Such values are different groups, which whoever typed them may not have meant. */
function lookAlikes(name: string, { categories }: Profile): string | undefined {
  if (categories.size > MAX_CATEGORIES) return undefined;
  const seen = new Map<string, string>();
  for (const text of categories) {
    const key = text.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ').replace(/\.$/, '');
    const twin = seen.get(key);
    if (twin) return `${quoted(name)} has both ${quoted(twin)} and ${quoted(text)}, which count as different values`;
    seen.set(key, text);
  }
  return undefined;
}

/** The one of two ways of writing that these columns prove, if they prove exactly one. */
function proven<Way extends keyof Profile['proofs']>(ways: Way[], profiles: Profile[]): Way | undefined {
  const found = ways.filter((way) => profiles.some(({ proofs }) => proofs[way].count > 0));
  return found.length === 1 ? found[0] : undefined;
}

function decimalMark(profile: Profile, { hints, separator, profiles }: Setting): '.' | ',' | undefined {
  const { proofs, openNumbers, numbers, units } = profile;
  if (hints.decimal) return hints.decimal;
  if (proofs['.'].count + proofs[','].count > 0) return proven(['.', ','], [profile]);
  const others = profiles.filter(({ kind }) => kind === 'number');
  // Fixed decimals would be on every number, and others would not end in 0: so 950 beside 1.200 suggests thousands.
  const suggestsThousands = profile.hasOpenEndingInZero && openNumbers.count < numbers.count;
  const hasPoint = String(openNumbers.first).includes('.');
  if (others.some((other) => other.proofs[','].count > 0)) return proven(['.', ','], others);
  if (hasPoint && suggestsThousands) return undefined;
  if (proven(['.', ','], others) || (!hasPoint && (units.has('$') || units.has('£')))) return '.';
  // Semicolons are the separator where the comma is the decimal mark.
  return hasPoint && separator !== ';' && !units.has('€') ? '.' : undefined;
}

function asNumbers(name: string, profile: Profile, setting: Setting): ColumnPlan {
  const { codes, units, numbers, openNumbers, fractions } = profile;
  if (codes.count > 0 && fractions === 0 && openNumbers.count === 0) {
    const note = `${quoted(name)} is text, to keep ${example(codes)} whole: CAST it to sort it as numbers`;
    return asText(name, profile.hasUnevenNumbers ? note : undefined);
  }
  const numeral = profile.numerals?.spoiltAsNumber(name);
  if (numeral)
    return asText(name, `${quoted(name)} is text, to keep ${quoted(numeral)} whole: CAST it to sort it as numbers`);
  if (units.size > 1 || (units.has('%') && profile.withoutUnit > 0)) {
    const mix = units.size > 1 ? [...units].join(' and ') : 'percentages and plain numbers';
    return asText(
      name,
      `${quoted(name)} is text, since it mixes ${mix}: pick one with LIKE, and strip it with replace()`,
    );
  }
  const mark = openNumbers.count > 0 ? decimalMark(profile, setting) : '.';
  if (!mark)
    return asText(name, undefined, {
      message: `In ${quoted(name)}, ${example(openNumbers)} is ambiguous: its mark may be for decimals or for thousands.`,
      resolution: 'Name the decimal mark: call again with hints "decimal=point" or "decimal=comma".',
    });
  const notes = numberNotes(name, profile);
  const isOpenDecimal = openNumbers.count > 0 && String(openNumbers.first).includes(mark);
  const isAssumed = openNumbers.count > 0 && !setting.hints.decimal && profile.proofs[mark].count === 0;
  const convert = (cell: Cell): string | number => {
    const plain = typeof cell === 'number' ? cell : plainValue(cell);
    if (!Number.isNaN(plain)) return plain;
    const number = spellingOf(cell);
    return number ? (number.long ?? (mark === '.' ? number.withPoint : number.withComma)) : cell;
  };
  if (isAssumed && !(isOpenDecimal && mark === '.' && setting.separator === ','))
    notes.push(
      `in ${quoted(name)}, ${example(openNumbers)} is read as ${convert(openNumbers.first)}; the hint decimal= changes that`,
    );
  const type = fractions > 0 || isOpenDecimal ? 'real' : 'integer';
  const readLiteral = (text: string): string | number | undefined => {
    const number = spellingOf(text);
    // SQL reads '1.234' in its own way, whatever the file's decimal mark.
    const isAsInFile = number && Number.isNaN(Number(text)) && (!number.unit || units.has(number.unit));
    return isAsInFile ? convert(text) : undefined;
  };
  return { name, type, notes, isMixed: numbers.count < profile.filled, convert, readLiteral, way: mark };
}

function numberNotes(name: string, profile: Profile): string[] {
  const { units, numbers, texts, dates, booleans, filled, least, most } = profile;
  const notes: string[] = [];
  const { '.': points, ',': commas } = profile.proofs;
  if (points.count > 0 && commas.count > 0)
    notes.push(`${quoted(name)} has two decimal marks, each read as one: ${example(points)} and ${example(commas)}`);
  const [unit] = units;
  if (unit)
    notes.push(
      unit === '%' ? `${quoted(name)} has percentages as fractions: 5% is 0.05` : `${quoted(name)} is in ${unit}`,
    );
  const other = [texts, dates, booleans].find((tally) => tally.count > 0);
  if (other)
    notes.push(mixedNote(name, count(filled - numbers.count, 'cell of text', 'cells of text'), example(other)));
  if (/(?:\b|_)(?:date|datum|day|fecha)(?:\b|_)/i.test(name) && least > SERIAL_DATES.from && most < SERIAL_DATES.to)
    notes.push(
      `${quoted(name)} seems to hold a spreadsheet's serial numbers for dates: date(x + 2415018.5) converts them`,
    );
  return notes;
}

function asDates(name: string, profile: Profile, { hints, profiles }: Setting): ColumnPlan {
  const { openDates, shortYears, farYears, proofs, texts, numbers, booleans, dates, filled } = profile;
  const hasProof = proofs.dmy.count + proofs.mdy.count > 0;
  const peers = hasProof ? [profile] : profiles.filter(({ kind }) => kind === 'date');
  const known = hints.dates ?? proven(['dmy', 'mdy'], peers);
  const order = openDates.count > 0 ? known : 'dmy';
  if (!order)
    return asText(name, undefined, {
      message: `In ${quoted(name)}, the date ${example(openDates)} is ambiguous: the day or the month may come first.`,
      resolution: 'Call again with hints "dates=dmy" or "dates=mdy".',
    });
  if (farYears.count > 0 && !hints.years)
    return asText(name, undefined, {
      message: `In ${quoted(name)}, the date ${example(farYears)} is ambiguous: its year may be in this century or the last.`,
      resolution:
        'Give the earliest year that two digits can mean: call again with hints such as "years=1930" or "years=2000".',
    });
  const other = [texts, numbers, booleans].find((tally) => tally.count > 0);
  const notes = other
    ? [`${quoted(name)} has no date in ${count(filled - dates.count, 'cell')} such as ${example(other)}`]
    : [];
  const form = commonForm(
    profile.times,
    profiles.flatMap(({ kind, times }) => (kind === 'date' ? times : [])),
  );
  if (form.isShifted)
    notes.push(`${quoted(name)} is in UTC, as the table's times have different offsets; the hint text= keeps them`);
  const convert = (cell: Cell): string => {
    const date = dateOf(String(cell), hints.years);
    const iso = date?.[order] ?? date?.dmy ?? date?.mdy;
    return iso && !form.isAsSaved ? inForm(iso, form) : (iso ?? String(cell));
  };
  if (shortYears.count > 0 && !hints.years)
    notes.push(
      `in ${quoted(name)}, ${example(shortYears)} is read as ${convert(shortYears.first)}; the hint years= changes the century`,
    );
  const readLiteral = (text: string): string | undefined => {
    const date = dateOf(text, hints.years);
    if (!date) return undefined;
    if (!known && date.dmy && date.mdy && date.dmy !== date.mdy)
      throw invalid(`In the SQL, the date ${quoted(text)} is ambiguous.`, `Write '${date.dmy}' or '${date.mdy}'.`);
    const iso = date[known ?? 'dmy'] ?? date.dmy ?? date.mdy;
    return iso && inForm(iso, form);
  };
  return {
    name,
    type: 'date',
    notes,
    readLiteral,
    ...(profile.hasOnlyIsoDates && form.isAsSaved
      ? { convert: String }
      : { convert, way: JSON.stringify([order, form.isAsSaved || form]) }),
  };
}
