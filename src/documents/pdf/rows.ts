import type { Run } from './glyphs.js';
import { RIGHT_TO_LEFT, WORD_GAP } from './runs.js';

/** Runs that were drawn apart stay apart beyond this, as a gutter may be narrow. */
const JOINED_GAP = 0.6;

/** The cells that share a baseline, from left to right. */
export type Row = Run[];

/** From the top down, whatever the order in which the runs were drawn. */
export function rowsOf(runs: Run[]): Row[] {
  const rows: Row[] = [];
  for (const run of runs.toSorted((a, b) => a.y - b.y)) {
    const row = rows.at(-1);
    if (row?.[0] && run.y - row[0].y < 0.5 * Math.min(run.size, row[0].size)) row.push(run);
    else rows.push([run]);
  }
  return rows.map(joinNeighbours);
}

function joinNeighbours(runs: Run[]): Row {
  const cells: Row = [];
  for (const run of runs.sort((a, b) => a.left - b.left)) {
    const cell = cells.at(-1);
    const gap = cell ? (run.left - cell.right) / Math.min(run.size, cell.size) : JOINED_GAP;
    if (!cell || gap >= JOINED_GAP) cells.push({ ...run });
    else {
      // Digits that were drawn apart are two numbers, however close they stand.
      const areNumbers = /\d$/.test(cell.text.slice(-1)) && /^\d/.test(run.text);
      const touches = gap < WORD_GAP && gap > -0.5 && Math.abs(run.y - cell.y) < 0.2 * run.size && !areNumbers;
      cell.text += touches ? run.text : ` ${run.text}`;
      cell.right = Math.max(cell.right, run.right);
    }
  }
  return cells;
}

export function isRightToLeft(text: string): boolean {
  if (!RIGHT_TO_LEFT.test(text)) return false;
  const letters = text.match(/\p{L}/gu) ?? [];
  return letters.filter((letter) => RIGHT_TO_LEFT.test(letter)).length * 2 > letters.length;
}

const RIGHT_TO_LEFT_STRETCH = new RegExp(`${RIGHT_TO_LEFT.source}(?:[^\\p{L}]*${RIGHT_TO_LEFT.source})*`, 'gu');
const LEFT_TO_RIGHT_STRETCH = /[A-Za-zÀ-ɏ](?:[\w .,:/@'À-ɏ-]*[\wÀ-ɏ])?|\p{Nd}+(?:[.,:/٫٬-]\p{Nd}+)*%?|./gsu;

/** Hebrew and Arabic are turned from the order on the page into the order of reading. Numbers keep theirs. */
export function textOfRow(row: Row): string {
  const text = row.map((cell) => cell.text).join(' ');
  const turn = (stretch: string): string =>
    withBracketsFacing((stretch.match(LEFT_TO_RIGHT_STRETCH) ?? []).reverse().join(''));
  return isRightToLeft(text) ? turn(text) : text.replace(RIGHT_TO_LEFT_STRETCH, turn);
}

/** In such text, some files give a bracket by its meaning and others by its shape. */
function withBracketsFacing(text: string): string {
  return /^[^()]*\)[^()]*\(/.test(text) ? text.replace(/[()]/g, (bracket) => (bracket === '(' ? ')' : '(')) : text;
}
