import { dateOf } from './dates.js';
import { type Cell, isPlaceholder } from './grid.js';
import { type Spelling, spellingOf } from './numbers.js';
import type { Numerals } from './numerals.js';
import { TimeForms } from './times.js';

/** How often something was seen, and where first. */
export class Tally {
  count = 0;
  first: Cell = '';
  line = 0;

  add(cell: Cell, line: number): void {
    if (this.count++ > 0) return;
    this.first = cell;
    this.line = line;
  }
}

/** Up to this many different texts are remembered. A column that has no more holds categories. */
export const MAX_CATEGORIES = 250;
const MAX_UNITS = 4;
const LAST_LIKELY_YEAR = new Date().getFullYear() + 10;
export const BOOLEAN = /^(?:true|false)$/i;
const IP_ADDRESS = /^\d{1,3}(?:\.(?:1\d\d|2[0-5]\d)){3}$/;
const MAY_BE_NUMBER = /[\d０-９\p{Sc}]|-$/u;

/** What the cells of one column look like. */
export class Profile {
  readonly numbers = new Tally();
  readonly dates = new Tally();
  readonly booleans = new Tally();
  readonly placeholders = new Tally();
  readonly texts = new Tally();
  readonly codes = new Tally();
  /** Numbers such as 1.234, and dates such as 01/02/2024, which can be read in two ways. */
  readonly openNumbers = new Tally();
  readonly openDates = new Tally();
  /** Dates whose year has two digits, and those of them that would lie far ahead, such as a birthday on 3/14/55. */
  readonly shortYears = new Tally();
  readonly farYears = new Tally();
  /** Cells that can be read in only one of those ways. */
  readonly proofs = { '.': new Tally(), ',': new Tally(), dmy: new Tally(), mdy: new Tally() };
  readonly times = new TimeForms();
  readonly units = new Set<string>();
  readonly categories = new Set<string>();
  /** The sum so far under each decimal mark. */
  readonly sums = { withPoint: 0, withComma: 0 };
  /** Zero is not counted, as it is the same in any unit. */
  withoutUnit = 0;
  fractions = 0;
  /** Numbers such as 192.168.100.200. */
  private addresses = 0;
  hasUnevenNumbers = false;
  hasOnlyIsoDates = true;
  hasOpenEndingInZero = false;
  least = Number.POSITIVE_INFINITY;
  most = Number.NEGATIVE_INFINITY;

  /** `numerals` is for a format that tells strings from numbers. */
  constructor(readonly numerals?: Numerals) {}

  get filled(): number {
    return this.numbers.count + this.dates.count + this.booleans.count + this.texts.count;
  }

  get kind(): 'number' | 'date' | 'boolean' | 'text' {
    const { filled, numbers, dates, booleans } = this;
    if (filled === 0 || (this.addresses > 0 && this.addresses === numbers.count)) return 'text';
    if (numbers.count * 2 >= filled) return 'number';
    if (dates.count * 2 >= filled) return 'date';
    return booleans.count === filled ? 'boolean' : 'text';
  }

  add(cell: Cell, line: number): void {
    if (typeof cell === 'number' || MAY_BE_NUMBER.test(cell)) {
      const isDateFirst = this.dates.count > this.numbers.count;
      if (isDateFirst && this.addDate(cell, line)) return;
      const number = spellingOf(cell);
      if (number) {
        this.addNumber(number, cell, line);
        return;
      }
      if (!isDateFirst && this.addDate(cell, line)) return;
    }
    const text = String(cell);
    (isPlaceholder(text) ? this.placeholders : text.length <= 5 && BOOLEAN.test(text) ? this.booleans : this.texts).add(
      text,
      line,
    );
    if (this.categories.size <= MAX_CATEGORIES) this.categories.add(text);
  }

  private addNumber(number: Spelling, cell: Cell, line: number): void {
    const { withPoint, withComma, proves, unit } = number;
    this.numbers.add(cell, line);
    if (typeof cell === 'string') this.numerals?.add(cell, withPoint);
    this.sums.withPoint += withPoint;
    this.sums.withComma += withComma;
    this.least = Math.min(this.least, withPoint);
    this.most = Math.max(this.most, withPoint);
    if (number.hasFraction) this.fractions++;
    if (number.isCode) this.codes.add(cell, line);
    if (proves === ',' && IP_ADDRESS.test(String(cell))) this.addresses++;
    if (proves) this.proofs[proves].add(cell, line);
    if (typeof cell === 'string' && cell.length !== String(this.numbers.first).length) this.hasUnevenNumbers = true;
    if (!unit && withPoint !== 0) this.withoutUnit++;
    if (unit && this.units.size < MAX_UNITS) this.units.add(unit);
    if (withPoint === withComma) return;
    this.openNumbers.add(cell, line);
    this.hasOpenEndingInZero ||= /0\D*$/.test(String(cell));
  }

  private addDate(cell: Cell, line: number): boolean {
    const date = typeof cell === 'string' && dateOf(cell);
    if (!date) return false;
    this.dates.add(cell, line);
    this.times.add(date.dmy ?? date.mdy ?? '');
    if (date.dmy !== cell) this.hasOnlyIsoDates = false;
    if (date.lacksCentury) {
      this.shortYears.add(cell, line);
      if (Number.parseInt(date.dmy ?? date.mdy ?? '', 10) > LAST_LIKELY_YEAR) this.farYears.add(cell, line);
    }
    if (date.dmy !== date.mdy)
      (!date.mdy ? this.proofs.dmy : !date.dmy ? this.proofs.mdy : this.openDates).add(cell, line);
    return true;
  }
}
