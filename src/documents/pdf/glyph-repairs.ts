import type { Glyph } from './glyphs.js';

const ACCENTS: Record<string, string> = {
  '`': '\u0300',
  '´': '\u0301',
  ˆ: '\u0302',
  '˜': '\u0303',
  '¯': '\u0304',
  '˘': '\u0306',
  '˙': '\u0307',
  '¨': '\u0308',
  '˚': '\u030a',
  '˝': '\u030b',
  ˇ: '\u030c',
  '¸': '\u0327',
  '˛': '\u0328',
};
const EAST_ASIAN = /[\u2e80-\ud7ff\uf900-\ufaff\ufe10-\ufe4f\uff00-\uffef]/;
const DOWNWARDS = 270;

/** Undoes the ways of drawing text that would garble it. */
export function repaired(glyphs: Glyph[]): Glyph[] {
  return withVerticalLines(withAccentsJoined(withoutOverprints(glyphs)));
}

/**
 * Bold type and shadows are often faked by drawing the same text again, slightly to one side. Only whole words are
 * dropped, since one digit may fall on its like where a cell runs over into the next.
 */
function withoutOverprints(glyphs: Glyph[]): Glyph[] {
  const drawn = new Map<number, Glyph[]>();
  const originalOf = (glyph: Glyph): Glyph | undefined => {
    const { text, left, right, y, size } = glyph;
    const reach = Math.min(0.4 * (right - left), 0.2 * size);
    const isHere = (other: Glyph): boolean =>
      other.text === text && Math.abs(other.left - left) <= reach && Math.abs(other.y - y) < 0.2 * size;
    // Glyphs are filed by character and line. One near the edge of its line is looked for in the next as well.
    const line = Math.round(y / size);
    const key = line * 0x10000 + text.charCodeAt(0);
    const beside = y / size < line ? key - 0x10000 : key + 0x10000;
    const original = drawn.get(key)?.find(isHere) ?? drawn.get(beside)?.find(isHere);
    if (!original && !drawn.get(key)?.push(glyph)) drawn.set(key, [glyph]);
    return original;
  };
  const words = stretches(glyphs, (previous, glyph) => !glyph.followsSpace && glyph.object === previous.object);
  const kept: Glyph[] = [];
  for (const word of words) {
    let original: Glyph | undefined;
    const originals = word.map((glyph) => (original = glyph.sharesPlace ? original : originalOf(glyph)));
    if (originals.every(Boolean)) continue;
    for (const [at, glyph] of word.entries()) if (originals[at]?.object !== glyph.object) kept.push(glyph);
  }
  return kept;
}

/** Older typesetters draw an accent over the letter before or after it. */
function withAccentsJoined(glyphs: Glyph[]): Glyph[] {
  return glyphs.filter(({ text, left, right, y, size, followsSpace }, at) => {
    const accent = ACCENTS[text];
    if (!accent) return true;
    const middle = (left + right) / 2;
    const letter = [glyphs[at - 1], glyphs[at + 1]].find(
      (other) =>
        other &&
        other.left < middle &&
        middle < other.right &&
        Math.abs(other.y - y) < size / 2 &&
        /\p{L}/u.test(other.text),
    );
    if (!letter) return true;
    letter.text = (letter.text.replace('ı', 'i') + accent).normalize();
    if (letter === glyphs[at + 1]) letter.followsSpace = followsSpace;
    return false;
  });
}

/** Chinese and Japanese may be written downwards in upright glyphs. Such a line is treated as text that is turned. */
function withVerticalLines(glyphs: Glyph[]): Glyph[] {
  if (!glyphs.some(({ text }) => text > '\u2e7f')) return glyphs;
  const isBelow = (previous: Glyph, { angle, left, y, size, object }: Glyph): boolean =>
    angle === 0 &&
    Math.abs(left - previous.left) < 0.4 * size &&
    y - previous.y > 0.4 * size &&
    y - previous.y < (object === previous.object ? 2 : 1.1) * size;
  return stretches(glyphs, isBelow).flatMap((line) => {
    if (line.length < 2 || !line.some(({ text }) => EAST_ASIAN.test(text))) return line;
    const y = -(line[0]?.left ?? 0);
    return line.map((glyph) => ({
      ...glyph,
      angle: DOWNWARDS,
      left: glyph.y,
      right: glyph.y + glyph.size,
      y,
      followsSpace: false,
    }));
  });
}

function stretches(glyphs: Glyph[], goesOn: (previous: Glyph, glyph: Glyph) => boolean): Glyph[][] {
  const result: Glyph[][] = [];
  for (const [at, glyph] of glyphs.entries()) {
    const previous = glyphs[at - 1];
    if (previous && goesOn(previous, glyph)) result.at(-1)?.push(glyph);
    else result.push([glyph]);
  }
  return result;
}
