import type { Column } from '../table.js';

/** A piece of a query that is being rewritten: an operand, or else a keyword or a symbol, which has a `key`. */
export interface Item {
  sql: string;
  key?: string;
  /**
   * `number` is surely a number or NULL, and `mixed` is a column of numbers that has text in it. `digits` is text
   * that is often meant as a number, such as the year cut from a date. `truth` is the result of a condition.
   */
  holds?: 'number' | 'mixed' | 'digits' | 'truth' | undefined;
  /** The text of a string literal. */
  literal?: string;
  /** Set where a name can mean only this column. */
  column?: Column | undefined;
  /** What stands between its parentheses. */
  list?: Item[] | undefined;
}

export const wordsOf = (list: string): Set<string> => new Set(list.split(' '));
export const computed = (sql: string): Item => ({ sql, holds: 'number' });
export const asNumber = (item: Item): Item => (item.holds === 'number' ? item : computed(`fj_number(${item.sql})`));

export function isOperand(item: Item | undefined): item is Item & { key?: undefined } {
  return item !== undefined && item.key === undefined;
}

export function sqlOf(items: Item[]): string {
  return items.map(({ sql }) => sql).join(' ');
}
