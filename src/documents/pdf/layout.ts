import type { Run } from './glyphs.js';
import { isRightToLeft, type Row, rowsOf, textOfRow } from './rows.js';

const MAX_GUTTERS_TRIED = 12;
const MAX_SPLITS_DEEP = 24;
const MAX_LINES_IN_CELL = 6;
const MIN_PROSE_WIDTH = 8;

/** The rows from `start` up to `end`, none of which has text across `x`. */
interface Band {
  start: number;
  end: number;
  x: number;
}

/**
 * A page's lines in reading order. Text is read across the page in whole rows, as a table must be, except where it is
 * set in columns of prose. Text in another direction, such as a stamp in the margin, comes last.
 */
export function linesOf(runs: Run[]): string[] {
  const directions = [...new Set(runs.map(({ angle }) => angle))];
  return directions
    .map((direction) => runs.filter(({ angle }) => angle === direction))
    .sort((a, b) => lengthOf(b) - lengthOf(a))
    .flatMap((group) => inReadingOrder(rowsOf(group), 0).map(textOfRow));
}

function lengthOf(runs: Run[]): number {
  return runs.reduce((sum, { text }) => sum + text.length, 0);
}

function inReadingOrder(rows: Row[], depth: number): Row[] {
  if (depth > MAX_SPLITS_DEEP) return rows;
  const band = bandsOf(rows).find(({ start, end, x }) => areColumns(rows.slice(start, end), x));
  if (!band) return withWrappedCellsJoined(rows);
  const cells = rows.slice(band.start, band.end).flat();
  const columns = [cells.filter(({ left }) => left < band.x), cells.filter(({ left }) => left >= band.x)].map(rowsOf);
  if (isRightToLeft(cells.map(({ text }) => text).join(''))) columns.reverse();
  return [rows.slice(0, band.start), ...columns, rows.slice(band.end)].flatMap((part) =>
    inReadingOrder(part, depth + 1),
  );
}

/** The places that might be gutters, the tallest first. A gutter lies just before where many lines start. */
function bandsOf(rows: Row[]): Band[] {
  const starts = new Map<number, number>();
  for (const { left } of rows.flat()) starts.set(Math.round(left), (starts.get(Math.round(left)) ?? 0) + 1);
  const commonest = [...starts].sort((a, b) => b[1] - a[1]).slice(0, MAX_GUTTERS_TRIED);
  const bands: Band[] = [];
  for (const x of commonest.map(([left]) => left - 2)) {
    for (let start = 0, end = 0; end <= rows.length; end++) {
      if (rows[end]?.every(({ left, right }) => left >= x || right <= x)) continue;
      bands.push(...drawnSeparately(rows, { start, end, x }));
      start = end + 1;
    }
  }
  return bands.filter(({ start, end }) => end - start > 2).sort((a, b) => b.end - b.start - (a.end - a.start));
}

/** The ends of the groups of rows that were each drawn in full before the next, as the rows of a table are. */
function endsOfGroups(rows: Row[]): number[] {
  const firstBelow = rows.map((row) => row.reduce((first, { order }) => Math.min(first, order), Infinity));
  for (let at = rows.length - 2; at >= 0; at--) firstBelow[at] = Math.min(firstBelow[at] ?? 0, firstBelow[at + 1] ?? 0);
  let lastAbove = -1;
  return rows.flatMap((row, at) => {
    lastAbove = row.reduce((last, { order }) => Math.max(last, order), lastAbove);
    return lastAbove < (firstBelow[at + 1] ?? Infinity) ? at + 1 : [];
  });
}

/** Cuts a band into its groups. Single lines that were drawn one after the other stay together. */
function drawnSeparately(rows: Row[], { start, end, x }: Band): Band[] {
  const bands: Band[] = [];
  let [from, wasOneLine] = [start, false];
  for (const to of endsOfGroups(rows.slice(start, end)).map((at) => start + at)) {
    const last = bands.at(-1);
    if (last && wasOneLine && to - from === 1) last.end = to;
    else bands.push({ start: from, end: to, x });
    [from, wasOneLine] = [to, to - from === 1];
  }
  return bands;
}

/** Makes one row of a table's row in which the words of some cells wrap onto further lines. */
function withWrappedCellsJoined(rows: Row[]): Row[] {
  return endsOfGroups(rows).flatMap((end, at, ends) => {
    const group = rows.slice(ends[at - 1] ?? 0, end);
    if (group.length === 1 || group.length > MAX_LINES_IN_CELL) return group;
    const drawn = group.flat().sort((a, b) => a.order - b.order);
    const cells: Run[][] = [];
    for (const run of drawn) {
      const above = cells.at(-1)?.at(-1);
      if (!above || cells.at(-1)?.every(({ right }) => right <= run.left)) cells.push([run]);
      else if (run.y > above.y && run.y - above.y < 1.6 * run.size && run.right > above.left) cells.at(-1)?.push(run);
      else return group;
    }
    // Figures under one another are rows, of a table that was drawn by column.
    const wraps = (cell: Run[]): boolean => cell.length === 1 || cell.every(({ text }) => /\p{L}{2}/u.test(text));
    const isRow = cells.every(wraps) && 2 * cells.filter(({ length }) => length === 1).length >= cells.length;
    return isRow && !drawn.some(({ text }) => isRightToLeft(text)) ? [drawn] : group;
  });
}

function areColumns(rows: Row[], x: number): boolean {
  const before = rows.flatMap((row) => row.findLast(({ left }) => left < x) ?? []);
  const after = rows.flatMap((row) => row.find(({ left }) => left >= x) ?? []);
  if (before.length < 2 || after.length < 2) return false;
  if (isProse(before) && isProse(after)) return true;

  const sides = [...before, ...after].sort((a, b) => a.order - b.order).map(({ left }) => left < x);
  const crossings = sides.filter((side, at) => at > 0 && side !== sides[at - 1]).length;
  if (crossings > 1 + Math.min(before.length, after.length) / 4) return false;

  // Each side was drawn on its own. So are the columns of some tables, but their cells line up and do not run on.
  const baselines = new Set(before.map(({ y }) => Math.round(y)));
  const linedUp = after.filter(({ y }) => baselines.has(Math.round(y))).length / after.length;
  const [first, second] = [before, after].map((lines) => lines.filter(isWordy).length / lines.length) as [
    number,
    number,
  ];
  if (Math.min(first, second) > 0.4 && (linedUp < 0.5 || isProse(before) || isProse(after))) return true;
  if (Math.min(first, second) > 0.8 && [before, after].every((lines) => lines.some(endsSentence))) return true;
  return [before, after].some((lines) => lines.length > 5 && isProse(lines));
}

function isWordy({ text, left, right, size }: Run): boolean {
  return right - left > MIN_PROSE_WIDTH * size && text.replace(/\P{L}/gu, '').length > text.length / 2;
}

function endsSentence({ text }: Run): boolean {
  return /\p{Ll}{3}\.(?: |$)/u.test(text);
}

/** In prose, many lines fill the column, and the next goes on in the middle of the sentence. */
function isProse(lines: Run[]): boolean {
  const widths = lines.map(({ left, right }) => right - left).sort((a, b) => a - b);
  const full = 0.8 * (widths[Math.floor(0.8 * widths.length)] ?? 0);
  const runOn = lines.filter((line, at) => {
    const next = lines[at + 1];
    const isFull = isWordy(line) && line.right - line.left > full;
    return next && isFull && next.y - line.y < 2.5 * line.size && /^[\p{Ll}\p{Lo}]/u.test(next.text);
  });
  return runOn.length >= Math.max(2, 0.3 * lines.length);
}
