// Rewrites the comparisons that SQLite would answer by the types of their sides, and not by their values.
import { PLAIN_NUMBER } from './functions.js';
import { asNumber, computed, type Item, isOperand, wordsOf } from './item.js';

const ORDERINGS = wordsOf('< <= > >=');
const EQUALITIES = wordsOf('= == <> != IS');

export function guardComparisons(items: Item[]): Item[] {
  items.forEach(({ key = '', sql }, at) => {
    const subject = at - (items[at - 1]?.key === 'NOT' ? 2 : 1);
    const change = (places: number[], guard: (sides: Item[]) => Item[]): void => {
      const sides = places.map((place) => items[place]);
      if (sides.every(isOperand)) for (const [index, side] of guard(sides).entries()) items[places[index] ?? 0] = side;
    };
    const list = items[at + 1]?.list;
    if (key === 'BETWEEN' && items[at + 2]?.key === 'AND') change([subject, at + 1, at + 3], ordered);
    else if (ORDERINGS.has(key)) change([at - 1, at + 1], ordered);
    else if (EQUALITIES.has(key)) change([at - 1, at + (items[at + 1]?.key === 'NOT' ? 2 : 1)], equated);
    else if (/^LIKE$/i.test(sql)) change([subject, at + 1], inOneCase);
    else if (key === 'IN' && list?.every((item, index) => (index % 2 ? item.key === ',' : isOperand(item))))
      change([subject], (sought) => {
        const [first, ...members] = equated([...sought, ...list.filter(isOperand)]);
        items[at + 1] = { key: 'LIST', sql: `(${members.map((member) => member.sql)})` };
        return [first as Item];
      });
  });
  return items;
}

function textLiteral(text: string): Item {
  return { sql: `'${text.replaceAll("'", "''")}'`, literal: text };
}

/** A value that is typed as the file has it, such as '31/01/2024' or '$5', is read as the column's cells were. */
function asStored(sides: Item[]): Item[] {
  const read = sides.find(({ column }) => column)?.column?.readLiteral;
  return sides.map((side) => {
    const value = side.literal === undefined ? undefined : read?.(side.literal);
    return value === undefined || value === side.literal
      ? side
      : typeof value === 'number'
        ? computed(String(value))
        : textLiteral(value);
  });
}

/** In SQLite any text is greater than any number, and a column of text is compared with a number as text. */
function ordered(typed: Item[]): Item[] {
  const sides = asStored(typed);
  const literals = sides.flatMap(({ literal }) => literal ?? []);
  if (sides.some(({ holds }) => holds === 'number' || holds === 'mixed'))
    return literals.every((literal) => PLAIN_NUMBER.test(literal)) ? sides.map(asNumber) : sides;
  if (!literals.some((literal) => PLAIN_NUMBER.test(literal))) return sides;
  // Beside a DATETIME column '2024' would become a number, which is less than every date. A plus sign stops that.
  return sides.map((side) => (side.column?.hasOnlyText ? { sql: `+ ${side.sql}` } : side));
}

/** In SQLite the year '2024' is not 2024, and the postal code 02134 is 2134. */
function equated(typed: Item[]): Item[] {
  const sides = asStored(typed);
  const hasCodes = sides.some(({ column }) => /char|text/.test(column?.type ?? ''));
  const isAmongNumbers = sides.filter(({ holds }) => holds !== 'number').length === 1;
  return sides.map((side) => {
    if (hasCodes && /^0\d+$/.test(side.sql)) return textLiteral(side.sql);
    return isAmongNumbers && side.holds === 'digits' ? { sql: `coalesce(fj_digits(${side.sql}), ${side.sql})` } : side;
  });
}

/** SQLite's LIKE knows the letter case of A to Z alone. */
function inOneCase(sides: Item[]): Item[] {
  const hasOtherLetters = /(?![a-zA-Z])\p{Cased}/u.test(sides[1]?.literal ?? '');
  return hasOtherLetters ? sides.map(({ sql }) => ({ sql: `fj_lower(${sql})` })) : sides;
}
