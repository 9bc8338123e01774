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
  const wordBytes = needle.length === 1 && bytes.byteOffset % 4 === 0 ? bytes.length - (bytes.length % 512) : 0;
  let total =
    wordBytes > 0 ? countInWords(new Int32Array(bytes.buffer, bytes.byteOffset, wordBytes / 4), needle[0] ?? 0) : 0;
  for (let at = indexOfUnit(bytes, needle, wordBytes); at >= 0; at = indexOfUnit(bytes, needle, at + needle.length))
    total++;
  return total;
}

/** Tests four bytes at a time, several times faster than a native call for each line. */
function countInWords(words: Int32Array, byte: number): number {
  const pattern = Math.imul(byte, 0x01010101);
  let total = 0;
  for (let start = 0; start < words.length; start += 128) {
    // Each byte of `lanes` counts the matches in its own column, 128 at most.
    let lanes = 0;
    for (let index = start; index < start + 128; index++) {
      const difference = (words[index] as number) ^ pattern;
      lanes = (lanes + ((~(((difference & 0x7f7f7f7f) + 0x7f7f7f7f) | difference) >>> 7) & 0x01010101)) | 0;
    }
    total += (lanes & 255) + ((lanes >>> 8) & 255) + ((lanes >>> 16) & 255) + (lanes >>> 24);
  }
  return total;
}
