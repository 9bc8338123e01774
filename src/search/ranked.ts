import { crc32 } from 'node:zlib';
import { staleCursor } from '../errors.js';
import type { Sink } from '../position.js';

/** Sends a ranking from the cursor on. If those before the cursor are no longer the same, one could be missed, so it refuses. */
export function sendRanked<T>(items: readonly T[], keyOf: (item: T) => string, sink: Sink<T>): void {
  const { index: first = 0, mark = '0' } = sink.from ?? {};
  // A sum does not depend on the order among those that have been sent.
  let sum = 0;
  const count = (item: T): void => {
    sum = (sum + crc32(keyOf(item))) % 2 ** 32;
  };
  items.slice(0, first).forEach(count);
  if (sum.toString(36) !== mark) throw staleCursor('The ranking');
  for (const [index, item] of items.entries()) {
    if (index < first) continue;
    if (!sink.add(item, { index, mark: sum.toString(36) })) return;
    count(item);
  }
}
