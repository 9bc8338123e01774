// SQLite takes text for 0 wherever it wants a number, and has no setting against that. So a query is rewritten:
// each place that wants a number gets it through a function of functions.ts, which gives NULL for other text.
import { crc32 } from 'node:zlib';
import type { Column } from '../table.js';
import { guardComparisons } from './comparisons.js';
import { asTruth, guardConditions } from './conditions.js';
import { quoteName } from './connection.js';
import { asNumber, computed, type Item, isOperand, sqlOf, wordsOf } from './item.js';
import { type Token, unquoted } from './tokens.js';

/** The columns that each name in a query may mean, by the name in lower case. */
export type NamedColumns = ReadonlyMap<string, Column[]>;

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
const DIGIT_FUNCTIONS = wordsOf('STRFTIME SUBSTR SUBSTRING');
const TIME_TYPES: Record<string, string> = { DATE: 'date', TIME: 'time', DATETIME: 'datetime', TIMESTAMP: 'datetime' };

type Join = (left: Item, right: Item, operator: string) => Item;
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

/** `tokens` must be a statement that SQLite has compiled. */
export function guardSql(tokens: Token[], columns: NamedColumns = new Map()): string {
  return sqlOf(new Rewriter(tokens, columns).itemsUntil(';'));
}

class Rewriter {
  private at = 0;
  /** Names that the query gives to values of its own. */
  private readonly aliases: Set<string>;

  constructor(
    private readonly tokens: Token[],
    private readonly columns: NamedColumns,
  ) {
    const named = tokens.filter((_, at) => tokens[at - 1]?.key === 'AS');
    this.aliases = new Set(named.map((token) => unquoted(token).toLowerCase()));
  }

  itemsUntil(end: string): Item[] {
    const items: Item[] = [];
    while (this.at < this.tokens.length) {
      const item = this.item(items.at(-1));
      if (item.key === end) break;
      items.push(item);
    }
    return guardConditions(guardComparisons(PRECEDENCE.reduce(joinOperands, items)));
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
    if (previous?.key === 'IN') return { sql: operand.sql, key: 'LIST', list: operand.list };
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
    const name = unquoted(path.at(-1) ?? token).toLowerCase();
    const columns = this.columns.get(name) ?? [];
    // SQLite takes a misspelt name in double quotes for a string, but not one in backticks.
    const names = path.map((part) => (part.kind === 'quoted' ? quoteName(unquoted(part)) : part.text));
    return {
      sql: names.join('.'),
      holds: columns.some(({ isMixed }) => isMixed) ? 'mixed' : undefined,
      column: columns.length === 1 && !this.aliases.has(name) ? columns[0] : undefined,
    };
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
    if (name === 'EXISTS') return { sql: written(sqlOf(inside)), holds: 'truth' };
    if (DIGIT_FUNCTIONS.has(name)) return { sql: written(sqlOf(inside)), holds: 'digits' };
    if (name === 'LOWER' || name === 'UPPER') return { sql: `fj_${name}(${sqlOf(inside)})` };
    if ((name === 'IIF' || name === 'IF') && isOperand(inside[0]) && inside[1]?.key === ',')
      inside[0] = asTruth(inside[0]);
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

function parenthesised(items: Item[]): Item {
  const [first, second, third] = items;
  const only = items.length === 1 ? first : first?.key === 'SELECT' && third?.key === 'FROM' ? second : undefined;
  const isCompound = items.some(({ key }) => key === 'UNION');
  // All other operators have been joined with their operands by now.
  const isCondition = items.length > 1 && !/^(?:SELECT|WITH|VALUES)$/i.test(first?.sql ?? '');
  return { sql: `(${sqlOf(items)})`, holds: isCondition ? 'truth' : isCompound ? undefined : only?.holds, list: items };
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

function mapArguments(items: Item[], change: (argument: Item, index: number) => Item): string {
  const start = /^(?:DISTINCT|ALL)$/.test(items[0]?.key ?? '') ? 1 : 0;
  const order = items.findIndex(({ key }) => key === 'ORDER');
  const end = order < 0 ? items.length : order;
  const args: Item[][] = [[]];
  for (const item of items.slice(start, end)) item.key === ',' ? args.push([]) : args.at(-1)?.push(item);
  const changed = args.map((parts, index) => change((parts.length === 1 && parts[0]) || { sql: sqlOf(parts) }, index));
  return [sqlOf(items.slice(0, start)), changed.map(({ sql }) => sql).join(', '), sqlOf(items.slice(end))].join(' ');
}

/** Every type that SQLite does not know as text or a blob is a number to it: it would cast a date to its year. */
function cast(inside: Item[]): Item {
  const as = inside.findLastIndex(({ key }) => key === 'AS');
  const [value, type] = [sqlOf(inside.slice(0, as)), sqlOf(inside.slice(as + 1))];
  if (/CHAR|CLOB|TEXT|BLOB/i.test(type) && !/INT/i.test(type)) return { sql: `CAST(${value} AS ${type})` };
  const toTime = TIME_TYPES[type.toUpperCase()];
  if (toTime) return { sql: `iif(typeof(${value}) = 'text', ${toTime}(${value}), ${value})` };
  return computed(`CAST(${/INT/i.test(type) ? 'fj_number_or_year' : 'fj_number'}(${value}) AS ${type})`);
}
