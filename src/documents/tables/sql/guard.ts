// SQLite takes text for 0 wherever it wants a number, and has no setting against that. So a query is rewritten:
// each place that wants a number gets it through a function of functions.ts, which gives NULL for other text.
import { crc32 } from 'node:zlib';
import { quoteName } from './connection.js';
import { PLAIN_NUMBER } from './functions.js';
import { type Token, unquoted } from './tokens.js';

/** An operand, or else a keyword or a symbol, which has a `key`. */
interface Item {
  sql: string;
  key?: string;
  /** `number` is surely a number or NULL, and `mixed` is a column of numbers that has text in it. */
  holds?: 'number' | 'mixed' | undefined;
  /** The text of a string literal. */
  literal?: string;
}

const wordsOf = (list: string): Set<string> => new Set(list.split(' '));
const RESERVED = wordsOf(
  'SELECT DISTINCT ALL FROM WHERE GROUP HAVING ORDER LIMIT AND OR NOT IS IN BETWEEN WHEN THEN ELSE AS ON USING JOIN ' +
    'UNION EXCEPT INTERSECT VALUES ESCAPE ISNULL NOTNULL',
);
/** These are keywords after an operand, and names elsewhere. */
const INFIX = wordsOf('LIKE GLOB REGEXP MATCH OFFSET BY END');
const NUMERIC_FUNCTIONS = wordsOf(
  'ABS ROUND CEIL CEILING FLOOR TRUNC SIGN SQRT SQUARE POW POWER EXP LN LOG LOG2 LOG10 MOD DEGREES RADIANS ' +
    'SIN COS TAN COT ASIN ACOS ATAN ATAN2 ATN2 SINH COSH TANH COTH ASINH ACOSH ATANH ' +
    'STDEV VARIANCE MEDIAN MODE LOWER_QUARTILE UPPER_QUARTILE',
);
const ORDERINGS = wordsOf('< <= > >=');

type Join = (left: Item, right: Item, operator: string) => Item;
const computed = (sql: string): Item => ({ sql, holds: 'number' });
const asNumber = (item: Item): Item => (item.holds === 'number' ? item : computed(`fj_number(${item.sql})`));
const plain: Join = (left, right, operator) => ({ sql: `${left.sql} ${operator} ${right.sql}` });
const checked: Join = (left, right, operator) => computed(plain(asNumber(left), asNumber(right), operator).sql);
const divided: Join = (...operation) => computed(`fj_quotient(${checked(...operation).sql})`);
const by =
  (name: string): Join =>
  (left, right) =>
    computed(`${name}(${left.sql}, ${right.sql})`);

/** The operators that bind tighter than a comparison, from the tightest. */
const PRECEDENCE: Record<string, Join>[] = [
  { '||': plain, '->': plain, '->>': plain },
  { '*': by('fj_times'), '/': divided, '%': checked },
  { '+': by('fj_plus'), '-': by('fj_minus') },
  { '&': checked, '|': checked, '<<': checked, '>>': checked },
];

/** `tokens` must be a statement that SQLite has compiled. `mixed` has names in lower case. */
export function guardNumbers(tokens: Token[], mixed: ReadonlySet<string>): string {
  return sqlOf(new Rewriter(tokens, mixed).itemsUntil(';'));
}

class Rewriter {
  private at = 0;

  constructor(
    private readonly tokens: Token[],
    private readonly mixed: ReadonlySet<string>,
  ) {}

  itemsUntil(end: string): Item[] {
    const items: Item[] = [];
    while (this.at < this.tokens.length) {
      const item = this.item(items.at(-1));
      if (item.key === end) break;
      items.push(item);
    }
    return guardComparisons(PRECEDENCE.reduce(joinOperands, items));
  }

  private peek(ahead = 0): string | undefined {
    return this.tokens[this.at + ahead]?.key;
  }

  private next(): Token {
    return this.tokens[this.at++] ?? { kind: 'symbol', text: '', key: ';' };
  }

  private item(previous?: Item): Item {
    const token = this.next();
    const { key, kind, text } = token;
    const followsOperand = isOperand(previous);
    if (!followsOperand && ['-', '+', '~'].includes(key)) {
      const operand = this.item();
      if (key === '+' || !isOperand(operand)) return { ...operand, sql: `${key} ${operand.sql}` };
      return computed(`${key} ${asNumber(operand).sql}`);
    }
    const isInfix =
      INFIX.has(key) && (followsOperand || /^(?:GROUP|ORDER|ISNULL|NOTNULL|LIST)$/.test(previous?.key ?? ''));
    if (RESERVED.has(key) || isInfix || (kind === 'symbol' && key !== '(')) return { sql: text, key };
    const operand = this.operand(token);
    if (previous?.key === 'IN') return { sql: operand.sql, key: 'LIST' };
    while (this.peek() === 'COLLATE') operand.sql += ` ${this.next().text} ${this.next().text}`;
    return operand;
  }

  private operand(token: Token): Item {
    const { key, kind, text } = token;
    if (kind === 'number') return computed(text);
    if (kind === 'string') return { sql: text, literal: unquoted(token) };
    if (key === 'CASE') return { sql: `CASE ${sqlOf(this.itemsUntil('END'))} END` };
    if (key === '(') return parenthesised(this.itemsUntil(')'));
    if (this.peek() === '(') return this.call(token);
    const path = [token];
    for (; this.peek() === '.'; path.push(this.next())) this.at++;
    const isMixed = this.mixed.has(unquoted(path.at(-1) ?? token).toLowerCase());
    // SQLite takes a misspelt name in double quotes for a string, but not one in backticks.
    const names = path.map((part) => (part.kind === 'quoted' ? quoteName(unquoted(part)) : part.text));
    return { sql: names.join('.'), holds: isMixed ? 'mixed' : undefined };
  }

  private call(token: Token): Item {
    this.at++;
    const inside = this.itemsUntil(')');
    const name = unquoted(token).toUpperCase();
    const suffix = this.filterAndWindow();
    const written = (args: string): string => `${token.text}(${args})${suffix}`;
    const definesTable = this.peek() === 'AS' && ['(', 'NOT', 'MATERIALIZED'].includes(this.peek(1) ?? '');
    if (definesTable) return { sql: written(sqlOf(inside)) };
    if (name === 'CAST') return cast(inside);
    if (name === 'COUNT') return computed(written(sqlOf(inside)));
    if (name === 'SUM' || name === 'TOTAL' || name === 'AVG') {
      const id = crc32(sqlOf(inside)) >>> 2;
      const terms = mapArguments(inside, ({ sql }) => computed(`fj_term(${sql}, ${id})`));
      if (name !== 'AVG') return computed(`fj_sum(${written(terms)}, ${id})`);
      return computed(`fj_quotient(fj_sum(total(${terms})${suffix}, ${id}) / count(${terms})${suffix})`);
    }
    const isExtreme = (name === 'MIN' || name === 'MAX') && inside.some(({ holds }) => holds === 'mixed');
    if (isExtreme || NUMERIC_FUNCTIONS.has(name)) {
      const sql = written(mapArguments(inside, asNumber));
      return computed(name === 'MEDIAN' ? `fj_quotient(${sql})` : sql);
    }
    if (name !== 'PRINTF' && name !== 'FORMAT') return { sql: written(sqlOf(inside)) };
    // printf shows even NULL as 0, so the whole text is NULL if a number is missing.
    const conversions = inside[0]?.literal?.match(/%[^a-km-z%]*[a-z%]/gi)?.filter((each) => each !== '%%') ?? [];
    const missing = ['0'];
    const args = mapArguments(inside, (item, index) => {
      if (/[diufegxo]$/i.test(conversions[index - 1] ?? '')) missing.push(`${asNumber(item).sql} IS NULL`);
      return item;
    });
    return { sql: `iif(${missing.join(' OR ')}, NULL, ${written(args)})` };
  }

  private filterAndWindow(): string {
    let sql = '';
    for (const keyword of ['FILTER', 'OVER']) {
      const isNamedWindow = keyword === 'OVER' && /^(?:word|quoted)$/.test(this.tokens[this.at + 1]?.kind ?? '');
      if (this.peek() !== keyword || !(this.peek(1) === '(' || isNamedWindow)) continue;
      this.at++;
      const following = this.next();
      sql += ` ${keyword} ${isNamedWindow ? following.text : `(${sqlOf(this.itemsUntil(')'))})`}`;
    }
    return sql;
  }
}

function isOperand(item: Item | undefined): item is Item & { key?: undefined } {
  return item !== undefined && item.key === undefined;
}

function sqlOf(items: Item[]): string {
  return items.map(({ sql }) => sql).join(' ');
}

function parenthesised(items: Item[]): Item {
  const [first, second, third] = items;
  const only = items.length === 1 ? first : first?.key === 'SELECT' && third?.key === 'FROM' ? second : undefined;
  const isCompound = items.some(({ key }) => key === 'UNION');
  return { sql: `(${sqlOf(items)})`, holds: isCompound ? undefined : only?.holds };
}

function joinOperands(items: Item[], joins: Record<string, Join>): Item[] {
  const joined: Item[] = [];
  for (const item of items) {
    const [left, operator] = [joined.at(-2), joined.at(-1)?.key ?? ''];
    const join = joins[operator];
    if (join && isOperand(left) && isOperand(item)) joined.splice(-2, 2, join(left, item, operator));
    else joined.push(item);
  }
  return joined;
}

/** In SQLite any text is greater than any number, and a column of text is compared with a number as text. */
function guardComparisons(items: Item[]): Item[] {
  items.forEach(({ key = '' }, at) => {
    const isRange = key === 'BETWEEN' && items[at + 2]?.key === 'AND';
    if (!isRange && !ORDERINGS.has(key)) return;
    const places = isRange ? [at - (items[at - 1]?.key === 'NOT' ? 2 : 1), at + 1, at + 3] : [at - 1, at + 1];
    const sides = places.map((place) => items[place]);
    if (!sides.every(isOperand) || !sides.some(({ holds }) => holds)) return;
    if (sides.some(({ literal }) => literal !== undefined && !PLAIN_NUMBER.test(literal))) return;
    for (const place of places) items[place] = asNumber(items[place] as Item);
  });
  return items;
}

function mapArguments(items: Item[], change: (argument: Item, index: number) => Item): string {
  const start = /^(?:DISTINCT|ALL)$/.test(items[0]?.key ?? '') ? 1 : 0;
  const order = items.findIndex(({ key }) => key === 'ORDER');
  const end = order < 0 ? items.length : order;
  const args: Item[][] = [[]];
  for (const item of items.slice(start, end)) item.key === ',' ? args.push([]) : args.at(-1)?.push(item);
  const changed = args.map((parts, index) => change((parts.length === 1 && parts[0]) || { sql: sqlOf(parts) }, index));
  return [sqlOf(items.slice(0, start)), changed.map(({ sql }) => sql).join(', '), sqlOf(items.slice(end))].join(' ');
}

/** Every type that SQLite does not know as text or a blob is a number to it, DATE included. */
function cast(inside: Item[]): Item {
  const as = inside.findLastIndex(({ key }) => key === 'AS');
  const [value, type] = [sqlOf(inside.slice(0, as)), sqlOf(inside.slice(as + 1))];
  if (/CHAR|CLOB|TEXT|BLOB/i.test(type) && !/INT/i.test(type)) return { sql: `CAST(${value} AS ${type})` };
  return computed(`CAST(fj_number(${value}) AS ${type})`);
}
