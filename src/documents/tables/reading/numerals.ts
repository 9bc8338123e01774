const NUMERAL = /^-?\d+(?:\.(\d+))?$/;
const VERSION = /(?:^|[^a-z])(?:v|ver|version|release|revision|section|chapter)s?$/;
const AMOUNT =
  /price|amount|cost|total|balance|salary|revenue|(?:^|[^a-z])(?:fee|tax|rate|sum|paid|qty|quantity)s?(?![a-z])/;
const MAX_REMEMBERED = 10_000;

/** The numbers that one column of a JSON file has in strings. Some are amounts, and some are names such as "1.10". */
export class Numerals {
  private readonly byValue = new Map<number, string>();
  private readonly places = new Set<number>();
  /** The first whose fraction ends in a zero, which a number would drop. */
  private padded: string | undefined;
  private hasZeroAfterDigit = false;
  private hasTwins = false;
  /** One has a unit, a thousands mark or the like, and so is an amount. */
  private isDressed = false;

  add(text: string, value: number): void {
    const match = NUMERAL.exec(text);
    if (!match) {
      this.isDressed = true;
      return;
    }
    const [, fraction] = match;
    if (fraction) this.places.add(fraction.length);
    if (fraction?.endsWith('0')) {
      this.padded ??= text;
      this.hasZeroAfterDigit ||= fraction.length > 1;
    }
    if ((this.byValue.get(value) ?? text) !== text) this.hasTwins = true;
    else if (this.byValue.size < MAX_REMEMBERED) this.byValue.set(value, text);
  }

  /**
   * A string whose last zero means something, if there is one. Zeros that only fill up a fixed number of places, as in
   * "12.50" beside "3.99", do not. In "1.10" beside "1.9" or "1.1" they do.
   */
  spoiltAsNumber(column: string): string | undefined {
    const name = column.replace(/(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase();
    if (this.isDressed) return undefined;
    const isUneven = this.hasTwins || (this.hasZeroAfterDigit && this.places.size > 1);
    return VERSION.test(name) || (isUneven && !AMOUNT.test(name)) ? this.padded : undefined;
  }
}
