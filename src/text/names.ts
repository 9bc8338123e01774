import { distance } from 'fastest-levenshtein';

const NOT_ASCII = /[^\0-\x7f]/;
const MAX_SUGGESTIONS = 3;

export function isAscii(text: string): boolean {
  return !NOT_ASCII.test(text);
}

/** Equal for any two names that some file system treats as one: case, Unicode form and ignorable characters go. */
export function fold(name: string): string {
  if (isAscii(name)) return name.toLowerCase();
  // The trip through upper case folds the letters, such as ſ, that lower-casing leaves alone.
  const visible = name.normalize('NFKC').replace(/\p{Default_Ignorable_Code_Point}/gu, '');
  return visible.toLowerCase().toUpperCase().toLowerCase().replaceAll('ς', 'σ').normalize('NFC');
}

/** Equal for names that look the same on screen: Unicode form and kind of space go. */
export function asTyped(name: string): string {
  return isAscii(name) ? name : name.normalize('NFC').replace(/\p{Zs}/gu, ' ');
}

export function mayHaveLookAlike(name: string): boolean {
  return name.includes(' ') || !isAscii(name);
}

/** The candidates most like `name`, best first. */
export function nearest(name: string, candidates: Iterable<string>): string[] {
  const wanted = fold(name);
  // Any two short names are only a couple of edits apart.
  const limit = Math.max(Math.min(2, Math.floor(wanted.length / 2)), Math.floor(wanted.length / 4));
  const scored: [number, string][] = [];
  for (const candidate of candidates) {
    const other = fold(candidate);
    if (stem(other) === stem(wanted)) scored.push([other === wanted ? 0 : Math.min(1, limit), candidate]);
    else if (Math.abs(other.length - wanted.length) <= limit) scored.push([distance(wanted, other), candidate]);
  }
  return scored
    .filter(([score]) => score <= limit)
    .sort((a, b) => a[0] - b[0])
    .slice(0, MAX_SUGGESTIONS)
    .map(([, candidate]) => candidate);
}

function stem(name: string): string {
  const dot = name.lastIndexOf('.');
  return dot > 0 ? name.slice(0, dot) : name;
}

/** Orders `/`-separated paths as a depth-first walk meets them. */
export function compareWalkOrder(a: string, b: string): number {
  const left = a.replaceAll('/', '\0');
  const right = b.replaceAll('/', '\0');
  return left < right ? -1 : Number(left > right);
}
