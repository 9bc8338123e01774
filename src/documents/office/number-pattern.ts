import { format, getFormatInfo, tokenize } from 'numfmt';

const PLACEHOLDERS = ['ZERO', 'HASH', 'QMARK'];
/** These only pad or colour a cell. */
const LAYOUT = ['SKIP', 'FILL', 'COLOR'];

interface Token {
  type: string;
  raw: string;
}

/** A number format such as `00000` or `€#,##0.00`, applied so that it never rounds. */
export class NumberPattern {
  readonly #sections: Token[][] = [[]];
  /** A fraction, or a number in thousands, cannot be given more decimals. */
  readonly #canWiden: boolean;
  readonly #byDecimals = new Map<number, string>();

  constructor(pattern: string) {
    for (const { type, raw } of tokenize(pattern)) {
      if (type === 'BREAK') this.#sections.push([]);
      // The currency stays and its locale goes, so that a point is the decimal mark in every cell.
      else if (type === 'LOCALE')
        this.#sections.at(-1)?.push({ type, raw: raw.replace(/-[^\]]*/, '').replace('[$]', '') });
      else if (!LAYOUT.includes(type)) this.#sections.at(-1)?.push({ type, raw });
    }
    const { type, scale } = getFormatInfo(pattern);
    this.#canWiden = type !== 'fraction' && scale === 1;
  }

  /** `exact` is the number in plain digits. It follows in brackets wherever the cell's own text does not give it. */
  apply(exact: string): string {
    const decimals = this.#canWiden ? (exact.split('.')[1]?.length ?? 0) : 0;
    let pattern = this.#byDecimals.get(decimals);
    if (pattern === undefined) {
      pattern = this.#sections.map((section) => widened(section, decimals)).join(';');
      this.#byDecimals.set(decimals, pattern);
    }
    const shown = format(pattern, Number(exact), { throws: false, nbsp: false, invalid: '' }).trim();
    if (!shown) return exact;
    const digits = (text: string): string => text.replace(/\D/g, '');
    const keepsSign = !exact.startsWith('-') || /[-−(]/.test(shown);
    const keepsDigits = digits(shown).includes(digits(exact).replace(/^0+(?=.)/, ''));
    return this.#canWiden && keepsSign && keepsDigits ? shown : `${shown} [=${exact}]`;
  }
}

function widened(section: Token[], decimals: number): string {
  const isPlaceholder = ({ type }: Token): boolean => PLACEHOLDERS.includes(type);
  const point = section.findIndex(({ type }) => type === 'POINT');
  const last = Math.max(point, section.findLastIndex(isPlaceholder));
  const missing = decimals - (point < 0 ? 0 : section.slice(point).filter(isPlaceholder).length);
  const extra = missing > 0 ? (point < 0 ? '.' : '') + '0'.repeat(missing) : '';
  return section.map(({ raw }, index) => (index === last ? raw + extra : raw)).join('');
}
