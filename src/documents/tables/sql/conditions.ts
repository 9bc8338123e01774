// SQLite takes any text that is not a number for false, 'yes' and 'true' included.
import { type Item, isOperand, wordsOf } from './item.js';

const BEFORE_CONDITION = wordsOf('WHERE HAVING ON AND OR');
const BEFORE_VALUE = wordsOf('SELECT , THEN ELSE');
const AFTER_VALUE = wordsOf(
  'AND OR THEN WHEN ELSE , AS FROM JOIN WHERE GROUP HAVING ORDER LIMIT UNION EXCEPT INTERSECT',
);

export function asTruth(item: Item): Item {
  return item.holds === 'number' || item.holds === 'truth' ? item : { sql: `fj_truth(${item.sql})`, holds: 'truth' };
}

/** Guards each value that stands alone as a condition, as in `WHERE paid` or `NOT paid`. */
export function guardConditions(items: Item[]): Item[] {
  const keyAt = (at: number): string => items[at]?.key ?? '';
  /** The places of the ANDs that belong to a BETWEEN. */
  const rangeAnds = new Set(
    items.flatMap(({ key }, at) =>
      key === 'BETWEEN' ? items.findIndex((each, i) => i > at && each.key === 'AND') : [],
    ),
  );
  const followsConditionWord = (at: number): boolean => {
    const word = keyAt(at - 1);
    // After `CASE x`, a WHEN has a value to compare.
    if (word === 'WHEN') return keyAt(0) === 'WHEN';
    if (word === 'NOT') return startsValue(at - 1);
    return BEFORE_CONDITION.has(word) && !rangeAnds.has(at - 1);
  };
  const startsValue = (at: number): boolean => at === 0 || BEFORE_VALUE.has(keyAt(at - 1)) || followsConditionWord(at);

  return items.map((item, at) => {
    if (!isOperand(item) || !startsValue(at)) return item;
    const next = keyAt(at + 1);
    const tested = items[at + (keyAt(at + 2) === 'NOT' ? 3 : 2)]?.sql ?? '';
    const isTested = next === 'AND' || next === 'OR' || (next === 'IS' && /^(?:true|false)$/i.test(tested));
    const standsAlone = followsConditionWord(at) && (at === items.length - 1 || AFTER_VALUE.has(next));
    return isTested || standsAlone ? asTruth(item) : item;
  });
}
