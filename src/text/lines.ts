/** The 1-based line numbers of ascending `offsets` in `text`. */
export function lineNumbersAt(text: string, offsets: readonly number[]): number[] {
  let line = 1;
  let next = text.indexOf('\n');
  return offsets.map((offset) => {
    for (; next >= 0 && next < offset; next = text.indexOf('\n', next + 1)) line++;
    return line;
  });
}

/** Splits into lines that keep their endings. */
export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** The offset of the first `needle` at or after `from` that starts on a code unit, or -1. */
export function indexOfUnit(bytes: Buffer, needle: Buffer, from: number): number {
  if (needle.length === 1) return bytes.indexOf(needle[0] ?? 0, from);
  let at = bytes.indexOf(needle, from);
  while (at > 0 && at % needle.length !== 0) at = bytes.indexOf(needle, at + 1);
  return at;
}

/** The length of the first `lines` lines, with their endings. `bytes` must have that many. */
export function lengthOfLines(bytes: Buffer, newline: Buffer, lines: number): number {
  let offset = 0;
  for (let line = 0; line < lines; line++) offset = indexOfUnit(bytes, newline, offset) + newline.length;
  return offset;
}

/** The offset of the last `needle` that starts on a code unit before `end`, or -1. */
export function lastIndexOfUnit(bytes: Buffer, needle: Buffer, end: number): number {
  let at = end;
  do at = at > 0 ? bytes.lastIndexOf(needle, at - 1) : -1;
  while (at > 0 && at % needle.length !== 0);
  return at;
}

/** How many code units of `bytes` equal `needle`. */
export function countUnits(bytes: Buffer, needle: Buffer): number {
  let total = 0;
  for (let at = indexOfUnit(bytes, needle, 0); at >= 0; at = indexOfUnit(bytes, needle, at + needle.length)) total++;
  return total;
}
