import type { Engine } from './engine.js';

/** Text drawn in one go along one baseline. In its coordinates the text runs to the right, and `y` grows downwards. */
export interface Run {
  text: string;
  left: number;
  right: number;
  y: number;
  /** The font's size, which is the unit of every distance between glyphs. */
  size: number;
  /** The direction on the page, in degrees. */
  angle: number;
  /** Its place in the order of drawing. */
  order: number;
}

/** What PDFium puts for a hyphen at the end of a line. */
const LINE_END_HYPHEN = 2;

export interface Glyph extends Run {
  /** The place of its text object in the order of drawing. */
  object: number;
  font: number;
  followsSpace: boolean;
  /** The letters of a ligature are given one by one, all in the same place. */
  sharesPlace: boolean;
}

/** `drawn` has the order of the page's text objects, which PDFium sorts from left to right within a line. */
export function* glyphsOf(engine: Engine, textPage: number, drawn: Map<number, number>): Generator<Glyph> {
  const { direct: api, scratch } = engine;
  let style = { object: 0, font: 0, size: 1, angle: 0, cos: 1, sin: 0, flip: 1 };
  let previous: Glyph | undefined;
  let followsSpace = false;
  for (let index = 0, count = api.FPDFText_CountChars(textPage); index < count; index++) {
    const text = characterOf(api.FPDFText_GetUnicode(textPage, index));
    if (!text.trim()) {
      // PDFium also breaks the line before a superscript.
      followsSpace ||= text === ' ' || api.FPDFText_IsGenerated(textPage, index) !== 1;
      continue;
    }
    const object = api.FPDFText_GetTextObject(textPage, index);
    const isSameObject = object === style.object;
    if (!isSameObject) {
      api.FPDFText_GetMatrix(textPage, index, scratch);
      const [a, b, c, d] = [engine.float(0), engine.float(1), engine.float(2), engine.float(3)];
      const fontSize = api.FPDFText_GetFontSize(textPage, index);
      const size = Math.abs((fontSize * (a * d - b * c)) / Math.hypot(a, b)) || 1;
      const radians = fontSize < 0 ? Math.atan2(-b, -a) : Math.atan2(b, a);
      // A scan's lines are a little askew, each in its own way.
      const angle = (Math.round((radians * 18) / Math.PI) * 10 + 360) % 360;
      style = {
        object,
        font: api.FPDFTextObj_GetFont(object),
        size,
        angle,
        flip: a * d < b * c ? -1 : 1,
        cos: Math.cos((angle * Math.PI) / 180),
        sin: Math.sin((angle * Math.PI) / 180),
      };
    }
    const { angle, cos, sin, flip } = style;
    api.FPDFText_GetCharOrigin(textPage, index, scratch, scratch + 8);
    const left = engine.double(0) * cos + engine.double(1) * sin;
    const y = flip * (engine.double(0) * sin - engine.double(1) * cos);
    api.FPDFText_GetLooseCharBox(textPage, index, scratch);
    const [x1, y1, x2, y2] = [engine.float(0), engine.float(1), engine.float(2), engine.float(3)];
    const right = Math.max(x1 * cos, x2 * cos) + Math.max(y1 * sin, y2 * sin);
    // A font that is drawn in units of its own states a size that says nothing about its glyphs.
    const height = Math.abs((x2 - x1) * sin) + Math.abs((y1 - y2) * cos);
    const size = height > 4 * style.size ? height : style.size;
    const sharesPlace = isSameObject && previous?.left === left && previous.y === y;
    yield (previous = {
      text,
      left,
      right,
      y,
      size,
      angle,
      order: index,
      object: drawn.get(object) ?? 0,
      font: style.font,
      followsSpace,
      sharesPlace,
    });
    followsSpace = false;
  }
}

function characterOf(code: number): string {
  if (code >= 0x20 && code < 0x7f) return String.fromCharCode(code);
  if (code === LINE_END_HYPHEN || code === 0xfffe || code === 0xad) return '-';
  const text = code > 0x10ffff ? '\ufffd' : String.fromCodePoint(code);
  if (code >= 0xfb00 && code <= 0xfb06) return text.normalize('NFKC');
  // Glyphs that map to no character come out as control codes.
  return /[^\P{Cc}\n\r\t]/u.test(text) ? '\ufffd' : text;
}
