// A signature is a Bloom filter of a text's n-grams ("grams"): it has one bit set for each run of three or four
// characters, with letter case folded. If the bit of one of a word's runs is clear, the text does not hold the word.

/** A signature's size, for each distinct run of four characters. About half of the bits are then set. */
const BITS_PER_GRAM = 1.8;
const MIN_BYTES = 32;
const MAX_BYTES = 32 << 10;
/** Signatures come in few sizes, as those of one size are stored together. */
const SIZES_PER_DOUBLING = 4;

/** A character stands as a symbol of six bits. A line feed, which no word holds, is the only one that is 0. */
const SYMBOL_BITS = 6;
/** Masks for the last four and the last three symbols, and a bit that tells a run of three from one of four. */
const FOUR = 0xffffff;
const THREE = 0x3ffff;
const IS_THREE = FOUR + 1;
const OWN_SYMBOLS = '\nabcdefghijklmnopqrstuvwxyz0123456789_ \t.,;:-=*/()<>"#&[]{}';
const NOT_YET_KNOWN = 0xff;
const SYMBOLS = new Uint8Array(0x20000).fill(NOT_YET_KNOWN);

/** The same for all characters that match each other when case is ignored, such as k, K and the Kelvin sign. */
function symbolOf(code: number): number {
  if (code >= SYMBOLS.length) return 1 + (code % 63);
  if (SYMBOLS[code] === NOT_YET_KNOWN) {
    const [folded = ''] = String.fromCodePoint(code).toLowerCase().toUpperCase().toLowerCase();
    const own = OWN_SYMBOLS.indexOf(folded);
    SYMBOLS[code] = own >= 0 ? own : 1 + ((folded.codePointAt(0) ?? 0) % 63);
  }
  return SYMBOLS[code] as number;
}

/** Spreads runs evenly over 30 bits. */
function hashOf(gram: number): number {
  const mixed = Math.imul(gram, 0x9e3779b1);
  return Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 2;
}

/** Which of a signature's `bits` stands for a run. */
export function bitOf(hash: number, bits: number): number {
  return (hash * bits * 2 ** -30) | 0;
}

/** The hashes of the runs in a word that holds no line feed. */
export function gramsOf(word: string): number[] {
  const hashes = new Set<number>();
  let gram = 0;
  for (const [at, char] of [...word].entries()) {
    gram = ((gram << SYMBOL_BITS) | symbolOf(char.codePointAt(0) ?? 0)) & FOUR;
    if (at >= 3) hashes.add(hashOf(gram));
    if (at >= 2) hashes.add(hashOf(IS_THREE | (gram & THREE)));
  }
  return [...hashes];
}

/** Makes the signatures of one text after another. */
export class Signer {
  private readonly seen = new Int32Array((FOUR + 1) / 32);
  private grams = new Int32Array(1 << 17);
  private count = 0;
  private last = 0;

  constructor() {
    for (let code = 0; code < 0x80; code++) symbolOf(code);
  }

  begin(): void {
    for (let at = 0; at < this.count; at++) this.seen[(this.grams[at] as number) >> 5] = 0;
    this.count = 0;
    this.last = 0;
  }

  /** Takes the next part of the text, which ends at a whole character. A byte that is not UTF-8 spoils no neighbour. */
  add(utf8: Uint8Array): void {
    if (this.count + utf8.length > this.grams.length) {
      const larger = new Int32Array(2 * (this.count + utf8.length));
      larger.set(this.grams.subarray(0, this.count));
      this.grams = larger;
    }
    const { seen, grams } = this;
    const symbols = SYMBOLS;
    const size = utf8.length;
    let { count, last } = this;
    for (let at = 0; at < size; at++) {
      let code = utf8[at] as number;
      if (code >= 0xc0) {
        let following = code < 0xe0 ? 1 : code < 0xf0 ? 2 : 3;
        code &= 0x3f >> following;
        for (; following > 0 && at + 1 < size && ((utf8[at + 1] as number) & 0xc0) === 0x80; following--)
          code = (code << 6) | ((utf8[++at] as number) & 0x3f);
      }
      last = ((last << SYMBOL_BITS) | (code < 0x80 ? (symbols[code] as number) : symbolOf(code))) & FOUR;
      const word = seen[last >> 5] as number;
      if (word & (1 << last)) continue;
      seen[last >> 5] = word | (1 << last);
      grams[count++] = last;
    }
    this.count = count;
    this.last = last;
  }

  /** The signature of all that was added since `begin`. */
  finish(): Uint8Array {
    const { grams, count } = this;
    const wanted = Math.min(MAX_BYTES, Math.max(MIN_BYTES, (count * BITS_PER_GRAM) / 8));
    const step = 2 ** Math.floor(Math.log2(wanted)) / SIZES_PER_DOUBLING;
    const bytes = new Uint8Array(Math.round(wanted / step) * step);
    const set = (gram: number): void => {
      const bit = bitOf(hashOf(gram), 8 * bytes.length);
      bytes[bit >> 3] = (bytes[bit >> 3] as number) | (1 << (bit & 7));
    };
    for (let at = 0; at < count; at++) {
      const gram = grams[at] as number;
      // A line feed is among its last three characters.
      if ((gram & 0x3f) === 0 || (gram & 0xfc0) === 0 || (gram & 0x3f000) === 0) continue;
      set(IS_THREE | (gram & THREE));
      if (gram > THREE) set(gram);
    }
    return bytes;
  }
}
