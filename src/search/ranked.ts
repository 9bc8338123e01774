import { crc32 } from 'node:zlib';
import { staleCursor } from '../errors.js';
import type { Fields, Output } from '../position.js';

/** `fingerprint` is a checksum of the items that rank higher. */
const RANK_POSITION = { rank: 'number', fingerprint: 'identity' } as const satisfies Fields;

/**
 * Sends a ranking from the cursor on. If those before the cursor are no longer the same, one could be missed, so it
 * refuses.
 */
export function sendRanked<T>(items: readonly T[], keyOf: (item: T) => string, output: Output<T>): void {
  const sink = output.open(RANK_POSITION);
  const { rank: first = 0, fingerprint = '0' } = sink.from ?? {};
  // A sum does not depend on the order among those that have been sent.
  let sum = 0;
  const count = (item: T): void => {
    sum = (sum + crc32(keyOf(item))) % 2 ** 32;
  };
  items.slice(0, first).forEach(count);
  if (sum.toString(36) !== fingerprint) throw staleCursor('The ranking');
  for (const [index, item] of items.entries()) {
    if (index < first) continue;
    if (!sink.add(item, { rank: index, fingerprint: sum.toString(36) })) return;
    count(item);
  }
}
