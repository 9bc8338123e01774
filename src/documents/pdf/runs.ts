import { type Script, scripted } from '../marks.js';
import type { Glyph, Run } from './glyphs.js';

/** A wider gap is between words. */
export const WORD_GAP = 0.17;
/** A wider gap is between cells or columns. */
const CELL_GAP = 0.8;
export const RIGHT_TO_LEFT = /[\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;

/** Longer text is smaller print on a line of its own. */
const MAX_SCRIPT_LENGTH = 12;

export function runsOf(glyphs: Glyph[]): Run[] {
  const runs: Run[] = [];
  let run: Run | undefined;
  let shifted: { script: Script; from: number } | undefined;
  const endScript = (): void => {
    if (run && shifted) {
      const [before, text] = [run.text.slice(0, shifted.from), run.text.slice(shifted.from)];
      run.text =
        text.length > MAX_SCRIPT_LENGTH ? `${before.trimEnd()} ${text}` : before + withScript(text, shifted.script);
    }
    shifted = undefined;
  };
  for (const [at, glyph] of glyphs.entries()) {
    const previous = glyphs[at - 1];
    if (run && previous && continues(run, previous, glyph)) {
      const script = scriptOf(glyph, run);
      if (script !== shifted?.script) endScript();
      if (previous.order === run.order) run.text = withScript(run.text, scriptOf(run, glyph));
      if (!glyph.sharesPlace && startsWord(glyphs[at - 2], previous, glyph)) run.text += ' ';
      if (script) shifted ??= { script, from: run.text.length };
      else if (glyph.size > run.size) Object.assign(run, { y: glyph.y, size: glyph.size });
      run.text += glyph.text;
      run.right = Math.max(run.right, glyph.right);
    } else {
      endScript();
      runs.push((run = { ...glyph }));
    }
  }
  endScript();
  return runs;
}

/** The letters of a scan differ in size and height by chance, so only digits are marked. */
function withScript(text: string, script: Script | undefined): string {
  return /\d/.test(text) ? scripted(text, script) : text;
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

function gapBetween(previous: Glyph, glyph: Glyph): number {
  return (glyph.left - previous.right) / Math.max(previous.size, glyph.size);
}

function startsWord(earlier: Glyph | undefined, previous: Glyph, glyph: Glyph): boolean {
  const gap = gapBetween(previous, glyph);
  if (glyph.followsSpace || gap > WORD_GAP) return true;
  if (!/\d\d/.test(previous.text + glyph.text) || glyph.size < 0.9 * previous.size) return false;
  // Digits belong to two numbers if they overlap or step down, or if the second is drawn out of turn or out of step.
  const isOutOfStep =
    earlier?.object === previous.object &&
    !previous.followsSpace &&
    Math.abs(gap - gapBetween(earlier, previous)) > 0.1;
  const isDrawnApart = glyph.object < previous.object || (glyph.object > previous.object && isOutOfStep);
  // Some symbol fonts give a digit for their minus sign.
  const isOtherFont = glyph.font !== previous.font && gap > 0.05;
  return isDrawnApart || isOtherFont || gap < -0.25 || Math.abs(glyph.y - previous.y) > 0.2 * glyph.size;
}

function scriptOf(glyph: Run, run: Run): Script | undefined {
  if (glyph.size > 0.9 * run.size) return undefined;
  const rise = (run.y - glyph.y) / run.size;
  return rise > 0.2 ? 'super' : rise < -0.08 ? 'sub' : undefined;
}
