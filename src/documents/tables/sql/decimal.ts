// A double holds 0.1 only nearly. These find the decimal that it stands for, so that results can be put back on one.

const POWERS = Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));
/** Below this many units of the last place, the error of a few operations is well under half a unit. */
const MAX_UNITS = 1e15;

/** How many decimal places `value` needs, and no fewer than `atLeast`. Infinite if it is no short decimal. */
export function placesOf(value: number, atLeast = 0): number {
  for (let places = atLeast; places < POWERS.length; places++) {
    const power = POWERS[places] as number;
    if (Math.abs(value) * power >= MAX_UNITS) break;
    if (Math.round(value * power) / power === value) return places;
  }
  return Number.POSITIVE_INFINITY;
}

/** For a result that is known to have that many places. It is left alone if a double cannot hold them all. */
export function toPlaces(value: number, places: number): number {
  const power = POWERS[places];
  return power && Math.abs(value) * power < MAX_UNITS ? Math.round(value * power) / power + 0 : value;
}

/** The decimal of up to 14 digits that a quotient misses only by rounding, or else the quotient. */
export function withoutNoise(value: number): number {
  const near = toPlaces(value, 13 - Math.floor(Math.log10(Math.abs(value))));
  return Math.abs(near - value) <= Math.abs(value) * 1.5 * Number.EPSILON ? near : value;
}
