import { type Script, scripted } from '../marks.js';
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

/** A wider gap is between words. */
export const WORD_GAP = 0.17;
/** A wider gap is between cells or columns. */
export const CELL_GAP = 0.8;
export const RIGHT_TO_LEFT = /[\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;

/** What PDFium puts for a hyphen at the end of a line. */
const LINE_END_HYPHEN = 2;

interface Glyph extends Run {
  /** The place of its text object in the order of drawing. */
  object: number;
  followsSpace: boolean;
  /** The letters of a ligature are given one by one, all in the same place. */
  sharesPlace: boolean;
}

/** `drawn` has the order of the page's text objects, which PDFium sorts from left to right within a line. */
export function runsOf(engine: Engine, textPage: number, drawn: Map<number, number>): Run[] {
  const runs: Run[] = [];
  let run: Run | undefined;
  let previous: Glyph | undefined;
  let shifted: { script: Script; from: number } | undefined;
  const endScript = (): void => {
    if (run && shifted)
      run.text = run.text.slice(0, shifted.from) + scripted(run.text.slice(shifted.from), shifted.script);
    shifted = undefined;
  };
  for (const glyph of withoutOverprints(glyphsOf(engine, textPage, drawn))) {
    if (run && previous && continues(run, previous, glyph)) {
      const script = scriptOf(glyph, run);
      if (script !== shifted?.script) endScript();
      if (previous.order === run.order) run.text = scripted(run.text, scriptOf(run, glyph));
      if (!glyph.sharesPlace && startsWord(previous, glyph)) run.text += ' ';
      if (script) shifted ??= { script, from: run.text.length };
      else if (glyph.size > run.size) Object.assign(run, { y: glyph.y, size: glyph.size });
      run.text += glyph.text;
      run.right = Math.max(run.right, glyph.right);
    } else {
      endScript();
      runs.push((run = { ...glyph }));
    }
    previous = glyph;
  }
  endScript();
  return runs;
}

function continues(run: Run, previous: Glyph, glyph: Glyph): boolean {
  if (glyph.sharesPlace) return true;
  const size = Math.max(run.size, glyph.size);
  return (
    glyph.angle === run.angle &&
    Math.abs(glyph.y - run.y) < 0.6 * size &&
    glyph.size < 2 * run.size &&
    glyph.left > previous.left - 0.2 * size &&
    glyph.left - previous.right < CELL_GAP * size &&
    // PDFium reorders such text in its own way, so it is put together from the places of its glyphs alone.
    !RIGHT_TO_LEFT.test(previous.text + glyph.text)
  );
}

function startsWord(previous: Glyph, glyph: Glyph): boolean {
  const size = Math.max(previous.size, glyph.size);
  const gap = (glyph.left - previous.right) / size;
  // Digits that overlap, step down, or were not drawn one after the other belong to two numbers.
  const isDrawnApart = glyph.object !== previous.object && (glyph.object < previous.object || gap > 0.08);
  const isOtherNumber = isDrawnApart || gap < -0.25 || Math.abs(glyph.y - previous.y) > 0.2 * size;
  const areDigits = /\d\d/.test(previous.text + glyph.text);
  return glyph.followsSpace || gap > WORD_GAP || (areDigits && isOtherNumber && glyph.size > 0.9 * previous.size);
}

function scriptOf(glyph: Run, run: Run): Script | undefined {
  if (glyph.size > 0.9 * run.size) return undefined;
  const rise = (run.y - glyph.y) / run.size;
  return rise > 0.2 ? 'super' : rise < -0.08 ? 'sub' : undefined;
}

/** Bold type and shadows are often faked by drawing the same glyph again, slightly to one side. */
function* withoutOverprints(glyphs: Iterable<Glyph>): Generator<Glyph> {
  const drawn = new Map<string, number[]>();
  let isOverprint = false;
  for (const glyph of glyphs) {
    if (!glyph.sharesPlace) {
      const { text, left, right, y, size } = glyph;
      const reach = Math.min(0.4 * (right - left), 0.2 * size);
      const band = Math.round(y / size);
      const placesIn = (each: number): number[] => drawn.get(text + each) ?? [];
      const isHere = (x: number, index: number, places: number[]): boolean =>
        index % 2 === 0 && Math.abs(x - left) <= reach && Math.abs((places[index + 1] ?? 0) - y) < 0.2 * size;
      const places = placesIn(band);
      isOverprint = places.some(isHere) || placesIn(y / size < band ? band - 1 : band + 1).some(isHere);
      if (!isOverprint && places.push(left, y) === 2) drawn.set(text + band, places);
    }
    if (!isOverprint) yield glyph;
  }
}

function* glyphsOf(engine: Engine, textPage: number, drawn: Map<number, number>): Generator<Glyph> {
  const { api, scratch } = engine;
  let style = { object: 0, size: 1, angle: 0, cos: 1, sin: 0 };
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
      style = { object, size, angle, cos: Math.cos((angle * Math.PI) / 180), sin: Math.sin((angle * Math.PI) / 180) };
    }
    const { angle, cos, sin } = style;
    api.FPDFText_GetCharOrigin(textPage, index, scratch, scratch + 8);
    const left = engine.double(0) * cos + engine.double(1) * sin;
    const y = engine.double(0) * sin - engine.double(1) * cos;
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
      followsSpace,
      sharesPlace,
    });
    followsSpace = false;
  }
}

function characterOf(code: number): string {
  if (code === LINE_END_HYPHEN || code === 0xfffe || code === 0xad) return '-';
  const text = code > 0x10ffff ? '\ufffd' : String.fromCodePoint(code);
  if (code >= 0xfb00 && code <= 0xfb06) return text.normalize('NFKC');
  // Glyphs that map to no character come out as control codes.
  return /[^\P{Cc}\n\r\t]/u.test(text) ? '\ufffd' : text;
}
