import { getFormatDateInfo, getFormatFromId, getFormatInfo, isPercentFormat, isValidFormat } from 'numfmt';
import { NumberPattern } from './number-pattern.js';
import type { XmlElement } from './xml.js';

type Temporal = 'date' | 'time' | 'duration';
export type NumberStyle = 'plain' | 'percent' | Temporal | `${Temporal} with milliseconds` | NumberPattern;

export const MS_A_DAY = 86_400_000;
const EPOCH_1900 = Date.UTC(1899, 11, 30);
export const EPOCH_1904 = Date.UTC(1904, 0, 1);
/** The 1900 system counts a 29 February 1900 that never was; earlier serials are one day off. */
const PHANTOM_LEAP_DAY = 60;
const START_OF_GREGORIAN_CALENDAR = Date.UTC(1582, 9, 15);
const END_OF_YEAR_9999 = Date.UTC(10_000, 0, 1);

/** The style of each cell format, by index, from the `numFmts` and `cellXfs` elements. */
export function numberStyles(elements: XmlElement[]): NumberStyle[] {
  const childrenOf = (name: string) => elements.find((element) => element.name === name)?.children ?? [];
  const custom = new Map(childrenOf('numFmts').map(({ attributes }) => [attributes.numFmtId, attributes.formatCode]));
  const byId = new Map<string | undefined, NumberStyle>();
  return childrenOf('cellXfs').map(({ attributes: { numFmtId } }) => {
    const style = byId.get(numFmtId) ?? styleOf(custom.get(numFmtId) ?? builtInPattern(Number(numFmtId ?? 0)));
    byId.set(numFmtId, style);
    return style;
  });
}

/** Formats 27-36 and 50-58 are dates and times that exist only in East Asian locales. */
function builtInPattern(id: number): string {
  return getFormatFromId(id, (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? 'zh-CN' : 'en');
}

export function styleOf(pattern: string): NumberStyle {
  if (!pattern || /^(?:general|@)$/i.test(pattern) || !isValidFormat(pattern)) return 'plain';
  const { type, year, day } = getFormatDateInfo(pattern);
  if (type !== 'none') {
    // The library takes the minutes of "mm:ss" for a month.
    const kind = type === 'date' || year || day ? 'date' : /\[(h+|m+|s+)\]/i.test(pattern) ? 'duration' : 'time';
    return /s\]?\.0/i.test(pattern) ? `${kind} with milliseconds` : kind;
  }
  if (isPercentFormat(pattern)) return 'percent';
  return getFormatInfo(pattern).type === 'scientific' ? 'plain' : new NumberPattern(pattern);
}

/** A number with its cell's zeros, currency and units, and with every digit that it has. Dates are in ISO 8601. */
export function numberText(stored: string, style: NumberStyle, is1904: boolean): string {
  const value = Number(stored);
  if (!Number.isFinite(value)) return stored;
  if (style === 'percent') return `${withoutNoise(value * 100)}%`;
  const exact = /^-?\d+$/.test(stored) ? stored : withoutNoise(value);
  if (typeof style === 'string') return dateText(value, style, is1904) ?? exact;
  return exact.includes('e') ? exact : style.apply(exact);
}

/** Undefined unless the number stands for a date, a time or a duration. */
export function dateText(serial: number, style: NumberStyle, is1904: boolean): string | undefined {
  if (typeof style !== 'string' || style === 'plain' || style === 'percent') return undefined;
  if (Math.abs(serial) * MS_A_DAY > Number.MAX_SAFE_INTEGER) return undefined;
  const step = style.endsWith('milliseconds') ? 1 : 1000;
  const milliseconds = Math.round((Math.abs(serial) * MS_A_DAY) / step) * step;
  if (style.startsWith('duration') || (style.startsWith('time') && serial < 1))
    return (serial < 0 ? '-' : '') + clockTime(milliseconds);
  const skipped = !is1904 && serial < PHANTOM_LEAP_DAY && serial >= 1 ? MS_A_DAY : 0;
  // Excel has no earlier dates, but LibreOffice counts back to them.
  const time = (is1904 ? EPOCH_1904 : EPOCH_1900) + Math.sign(serial) * milliseconds + skipped;
  if (time < START_OF_GREGORIAN_CALENDAR || time >= END_OF_YEAR_9999) return undefined;
  return new Date(time).toISOString().replace(/(?:(?:T00:00:00)?\.000)?Z/, '');
}

/** Spreadsheets are exact to 15 digits. */
function withoutNoise(value: number): string {
  return String(Number(value.toPrecision(15)));
}

/** Hours go past 24, as durations need. */
function clockTime(milliseconds: number): string {
  const minutesOn = new Date(milliseconds % 3_600_000).toISOString().slice(13, -1).replace('.000', '');
  return String(Math.floor(milliseconds / 3_600_000)).padStart(2, '0') + minutesOn;
}
