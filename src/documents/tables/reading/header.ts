import { dateOf } from './dates.js';
import { type Cell, filledIn, hasGapBetween, isFilled, isPlaceholder, type Row } from './grid.js';
import { spellingOf } from './numbers.js';

export const SAMPLE_ROWS = 200;
const MAX_PREAMBLE_ROWS = 100;
const FEWEST_TO_COMPARE = 10;
const MOST = 0.95;
const UNIT =
  /^(?:[[(].*[\])]|%|\p{Sc}|[A-Z]{3}|°?[a-zµ]{1,3}[23²³]?(?:\/[a-z]{1,3})?|°[CF]|units?|text|date|number|[ymd]{2,4}(?:[-./][ymd]{2,4}){2})$/u;

/** How the lines that a program writes above its export tend to start. */
const DETAIL = /:$|^(?:exported|generated|created|printed|downloaded|prepared|report)\b/i;

type Kind = 'number' | 'date' | 'text';

function kindOf(cell: Cell | undefined): Kind | undefined {
  if (!isFilled(cell) || isPlaceholder(cell)) return undefined;
  return spellingOf(cell) ? 'number' : dateOf(String(cell)) ? 'date' : 'text';
}

/** What the first rows of a table show about the rest. */
export class Shape {
  /** The columns that mostly hold numbers or dates. */
  private readonly typed: { index: number; kind: Kind; hasYears: boolean }[] = [];
  /** How many cells a row of data fills. */
  private readonly usual: number;

  constructor(private readonly sample: Row[]) {
    const later = sample.slice(sample.length >> 1);
    const fills = later.map(filledIn).sort((a, b) => a - b);
    this.usual = fills[fills.length >> 1] ?? 0;
    const body = later.filter((row) => filledIn(row) * 2 > this.usual);
    const width = Math.max(0, ...body.map(({ cells }) => cells.length));
    for (let index = 0; index < width; index++) {
      const cells = body.map((row) => row.cells[index]);
      const kinds = cells.map(kindOf).filter(Boolean);
      const kind = (['number', 'date'] as const).find(
        (each) => kinds.includes(each) && kinds.filter((other) => other === each).length * 2 >= kinds.length,
      );
      if (kind) this.typed.push({ index, kind, hasYears: cells.filter(isYear).length * 2 > kinds.length });
    }
  }

  /** Whether a row has names where the data has numbers or dates. Years are names too, and so is a count such as 1 2 3 4. */
  isLabels(row: Row): boolean {
    const { cells } = row;
    if (this.typed.length === 0) return true;
    const present = this.typed.filter(({ index }) => kindOf(cells[index]));
    const alike = present.filter(({ index, kind }) => kindOf(cells[index]) === kind);
    const counts = alike.map(({ index }) => Number(cells[index]));
    if (counts.length > 3 && counts.every((number, at) => number === at + Number(counts[0] === 1))) return true;
    const areYears = alike.every(({ index, hasYears }) => isYear(cells[index]) && !hasYears);
    return present.length > 0 && areYears && (alike.length === 0 || present.length > 1 || this.standsOut(row));
  }

  /**
   * One year alone is more likely an amount, unless it is in the first row and that is written unlike all the others:
   * in small letters above capitals, or as a whole number above fractions.
   */
  private standsOut(row: Row): boolean {
    const [first, ...below] = this.sample;
    const differs = (cell: Cell, index: number): boolean => {
      const other = isYear(cell) ? /[.,]\d/ : /^\p{Ll}/u.test(String(cell)) ? /^\p{Lu}/u : undefined;
      return below.filter(({ cells }) => other?.test(String(cells[index]))).length >= MOST * below.length;
    };
    return row === first && below.length >= FEWEST_TO_COMPARE && row.cells.some(differs);
  }

  /** The row of column names, below any title, export details or names of groups. */
  findHeader(): Row | undefined {
    let header: Row | undefined;
    let widestData = 0;
    for (const [index, row] of this.sample.slice(0, MAX_PREAMBLE_ROWS).entries()) {
      const filled = filledIn(row);
      const followsGap = hasGapBetween(this.sample[index - 1], row);
      if (this.isComment(row, index)) continue;
      if (this.isLabels(row) || (!header && this.namesMostColumns(row))) {
        const isBelowData = filled < widestData || (filled === widestData && !followsGap);
        const followsDetail = header && filledIn(header) <= Math.min(2, filled) && DETAIL.test(String(header.cells[0]));
        if (
          followsDetail &&
          (this.typed.length > 0 ? !this.isUnits(row) && kindOf(row.cells[0]) === 'text' : filled > 2)
        )
          header = row;
        else if (!isBelowData && (!header || this.isBetter(row, header, followsGap && widestData === 0))) header = row;
      } else if (filled > Math.max(2, this.usual / 2)) break;
      else widestData = Math.max(widestData, filled);
    }
    return header && this.isTitle(header) ? undefined : header;
  }

  isTitle(row: Row): boolean {
    return this.usual > 1 && filledIn(row) === 1 && kindOf(row.cells[0]) === 'text';
  }

  /** A row such as `,,EUR,kg` right below the header. */
  isUnits(row: Row): boolean {
    const { cells } = row;
    const isUnit = (cell: Cell): boolean => !isFilled(cell) || isPlaceholder(cell) || UNIT.test(String(cell));
    // Beside a name in the first column, one short word may be a remark in place of a number.
    const isClear = this.typed.length > 1 || !isFilled(cells[0]) || /^[[(]/.test(String(cells[0]));
    return this.typed.length > 0 && isClear && this.isLabels(row) && cells.every(isUnit);
  }

  /** Whether a row in the midst of the data looks like the header of another table. */
  startsTable(row: Row): boolean {
    const texts = row.cells.filter((cell) => kindOf(cell) === 'text').length;
    return this.typed.length > 0 && texts > 1 && texts === filledIn(row) && this.isLabels(row);
  }

  /** A header may have a few numbers among its names. */
  private namesMostColumns({ cells }: Row): boolean {
    return this.typed.filter(({ index }) => kindOf(cells[index]) === 'text').length * 2 >= this.typed.length;
  }

  /** The last line of a comment may be the header itself. */
  private isComment(row: Row, index: number): boolean {
    const next = this.sample[index + 1];
    if (!next || !/^(?:#|\/\/)/.test(String(row.cells[0]))) return false;
    return row.cells.length !== next.cells.length && index < this.sample.length >> 1;
  }

  private isBetter(row: Row, header: Row, followsGap: boolean): boolean {
    const [filled, known] = [filledIn(row), filledIn(header)];
    // Where all is text, any row could be a header, so only a clear title gives way.
    if (this.typed.length === 0)
      return filled > known && (known === 1 ? isFilled(header.cells[0]) : known * 2 <= this.usual && followsGap);
    if (this.isUnits(row) && known >= filled) return false;
    // Of two lone texts above one column, the second may be a remark in place of a number.
    if (this.usual === 1 && known === 1 && /\s\S+\s/.test(String(header.cells[0]))) return true;
    const distinct = ({ cells }: Row): number => new Set(cells.filter(isFilled)).size;
    const hasCorner = !isFilled(row.cells[0]) && isFilled(header.cells[0]);
    if (hasCorner && filled > known) return true;
    return (
      distinct(row) > distinct(header) + Number(known > 2 && known === filled - 1) || (filled === known && followsGap)
    );
  }
}

function isYear(cell: Cell | undefined): boolean {
  return /^(?:19|20)\d\d$/.test(String(cell));
}

/** In a header of two rows, the upper one has the names that span both, and tells apart those that repeat below it. */
export function namesIn(header: Row, upper: Row | undefined): string[] {
  const names = header.cells.map(String);
  let group = '';
  return names.map((name, index) => {
    const above = String(upper?.cells[index] ?? '');
    group = above || group;
    return !name ? above : names.indexOf(name) === names.lastIndexOf(name) ? name : `${group} ${name}`;
  });
}

/** Names that SQL can tell apart. A column with none is named by its number. */
export function uniqueNames(names: string[]): string[] {
  const tidied = names.map((name, index) => name.replace(/[\s\p{Cc}]+/gu, ' ').trim() || `column${index + 1}`);
  const given = new Set(tidied.map((name) => name.toLowerCase()));
  const taken = new Set<string>();
  return tidied.map((name) => {
    let unique = name;
    const isFree = (key: string): boolean => !taken.has(key) && (unique === name || !given.has(key));
    for (let copy = 2; !isFree(unique.toLowerCase()); copy++) unique = `${name}_${copy}`;
    taken.add(unique.toLowerCase());
    return unique;
  });
}
