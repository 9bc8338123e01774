/** A number as someone typed it. */
export interface Spelling {
  /** Its value if the decimal mark is a point, and if it is a comma. Only `1.234` and `1,234` have two values. */
  withPoint: number;
  withComma: number;
  /** The decimal mark that this spelling proves. */
  proves?: '.' | ',' | undefined;
  hasFraction: boolean;
  /** A currency, a percent sign or a unit of measure. */
  unit?: string | undefined;
  /** The digits of an integer that a double cannot hold. */
  long?: string | undefined;
  /** As a number it would lose a part: it has leading zeros, is a phone number, is too long, or is one like 12E10. */
  isCode?: boolean;
}

const CURRENCY = String.raw`(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|RMB|CAD|AUD|NZD|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|RUB|ZAR|KRW|SGD|HKD|kr\.?|zł|Kč|Ft|Fr\.|Rs\.?|руб\.?|円|元)`;
const MEASURE =
  '(?:[kmµ]?g|lbs?|oz|[kcm]m|mi|ft|m[lL]|ms|min|hrs?|pcs|°[CF]?|[kM]Wh?|[kKMGT]i?B|(?<= )(?:[tmlLhs]|m2|m3|days?|hours?|units?))';
const DRESSED = new RegExp(
  String.raw`^([-+(]?) ?(${CURRENCY})? ?([-+(]?) ?([\d.,](?:[\d.,' ]*\d)?)\.?(?:[eE]([+-]?\d{1,3}))?([-)]?) ?(%|${CURRENCY}|${MEASURE})? ?([-)]?)$`,
  'u',
);
/** Groups of three, or of two as in India. The first has no leading zero. */
const WITH_POINT = /^(?:\d*|[1-9]\d{0,2}([,' ])(?:\d{3}\1)*\d{3}|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?$/;
const WITH_COMMA = /^(?:\d*|[1-9]\d{0,2}([.' ])(?:\d{3}\1)*\d{3})(?:,\d+)?$/;
const SIGNS = new Map(Object.entries({ '|': 1, '+|': 1, '-|': -1, '|-': -1, '(|)': -1 }));
/** The accounting format of spreadsheets shows zero as `$ -`. */
const ACCOUNTING_ZERO = new RegExp(String.raw`^(?:(${CURRENCY})\s*-|-\s*(\p{Sc}))$`, 'u');
/** Programs write an exponent with a sign or after a point, so this is more likely the number of a part or a flat. */
const CODE_WITH_E = /^\d+E\d+$/;
const STARTS_WITH_WORD = /^[A-Za-z]{4}/;
const LONG_DECIMAL = /^-?\d{1,20}\.\d{4,}$/;
const [MINUS, POINT, ZERO] = [45, 46, 48];
const EXACT_DIGITS = 15;

/**
 * The value of `12` or `-3.50`, as most numbers are written, and NaN for a cell that needs a closer look. That is also
 * one with a leading zero or three decimals. Dividing one exact integer by another rounds as `Number` does.
 */
export function plainValue(cell: string): number {
  const start = cell.charCodeAt(0) === MINUS ? 1 : 0;
  const { length } = cell;
  if (length === start || length - start > EXACT_DIGITS) return Number.NaN;
  let digits = 0;
  let divisor = 0;
  for (let at = start; at < length; at++) {
    const digit = cell.charCodeAt(at) - ZERO;
    if (digit >= 0 && digit <= 9 && (digits > 0 || divisor > 0 || at === start)) {
      digits = digits * 10 + digit;
      divisor *= 10;
    } else if (digit === POINT - ZERO && divisor === 0 && at > start) divisor = 1;
    else return Number.NaN;
  }
  if (divisor === 1 || divisor === 1000) return Number.NaN;
  return (start ? -digits : digits) / (divisor || 1);
}

/** Reads thousands marks, decimal commas, currencies, units, percentages and accountants' negatives. */
export function spellingOf(cell: string | number): Spelling | undefined {
  if (typeof cell === 'number') return { withPoint: cell, withComma: cell, hasFraction: !Number.isSafeInteger(cell) };
  const value = plainValue(cell);
  if (!Number.isNaN(value)) {
    const hasFraction = cell.includes('.');
    return { withPoint: value, withComma: value, proves: hasFraction ? '.' : undefined, hasFraction };
  }
  if (LONG_DECIMAL.test(cell))
    return { withPoint: Number(cell), withComma: Number(cell), proves: '.', hasFraction: true };
  const parts =
    cell.length <= 64 && !STARTS_WITH_WORD.test(cell) && DRESSED.exec(/^[ -~]*$/.test(cell) ? cell : inAscii(cell));
  if (parts) return undress(parts);
  const zero = cell.includes('-') && ACCOUNTING_ZERO.exec(cell);
  return zero ? { withPoint: 0, withComma: 0, hasFraction: false, unit: zero[1] ?? zero[2] } : undefined;
}

/** A raised digit is left as it is, since 10² is not 102. */
function inAscii(cell: string): string {
  return cell
    .replace(/[\uff01-\uff5e\uffe0-\uffe6]/g, (wide) => wide.normalize('NFKC'))
    .replace(/[−–‒]/g, '-')
    .replace(/\s/g, ' ')
    .replaceAll('’', "'");
}

function undress(parts: RegExpExecArray): Spelling | undefined {
  const [whole, open, before, inner, digits = '', exponent, close, after, end] = parts;
  const sign = SIGNS.get(`${open}${inner}|${close}${end}`);
  const fitsPoint = WITH_POINT.test(digits);
  const fitsComma = WITH_COMMA.test(digits) && !(exponent && digits.includes('.'));
  if (!sign || (before && after) || !(fitsPoint || fitsComma)) return undefined;
  const unit = before ?? after;
  const shift = Number(exponent ?? 0) - (unit === '%' ? 2 : 0);
  const point = digits.replace(/[,' ]/g, '');
  const comma = digits.replace(/[.' ]/g, '').replace(',', '.');
  const plain = fitsPoint ? point : comma;
  const withPoint = sign * Number(`${plain}e${shift}`);
  if (!Number.isFinite(withPoint)) return undefined;
  const isInteger = shift === 0 && !plain.includes('.');
  const long = isInteger && !Number.isSafeInteger(withPoint) ? BigInt(plain) * BigInt(sign) : undefined;
  return {
    withPoint,
    withComma: fitsComma ? sign * Number(`${comma}e${shift}`) : withPoint,
    proves: fitsPoint === fitsComma ? undefined : fitsPoint ? '.' : ',',
    hasFraction: !isInteger && !CODE_WITH_E.test(whole) && !(fitsPoint && fitsComma && shift === 0),
    unit,
    long: long?.toString(),
    isCode:
      CODE_WITH_E.test(whole) ||
      /^(?:0\d+|\+[\d ]{9,})$/.test(whole) ||
      (long !== undefined && BigInt.asIntN(64, long) !== long),
  };
}
