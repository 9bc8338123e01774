import { getFormatDateInfo, getFormatFromId, isPercentFormat, isValidFormat } from 'numfmt';
import type { XmlElement } from './xml.js';

export type NumberStyle = 'plain' | 'percent' | 'date' | 'time' | 'duration';

const SECONDS_A_DAY = 86_400;
const EPOCH_1900 = Date.UTC(1899, 11, 30);
const EPOCH_1904 = Date.UTC(1904, 0, 1);
/** The 1900 system counts a 29 February 1900 that never was; earlier serials are one day off. */
const PHANTOM_LEAP_DAY = 60;
const END_OF_YEAR_9999 = Date.UTC(10_000, 0, 1);

/** The style of each cell format, by index, from the `numFmts` and `cellXfs` elements. */
export function numberStyles(elements: XmlElement[]): NumberStyle[] {
  const childrenOf = (name: string) => elements.find((element) => element.name === name)?.children ?? [];
  const custom = new Map(childrenOf('numFmts').map(({ attributes }) => [attributes.numFmtId, attributes.formatCode]));
  return childrenOf('cellXfs').map(({ attributes: { numFmtId } }) =>
    styleOf(custom.get(numFmtId) ?? builtInPattern(Number(numFmtId ?? 0))),
  );
}

/** Formats 27-36 and 50-58 are dates and times that exist only in East Asian locales. */
function builtInPattern(id: number): string {
  return getFormatFromId(id, (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? 'zh-CN' : 'en');
}

function styleOf(pattern: string): NumberStyle {
  if (!pattern || !isValidFormat(pattern)) return 'plain';
  const { type } = getFormatDateInfo(pattern);
  if (type === 'time') return /\[(h+|m+|s+)\]/i.test(pattern) ? 'duration' : 'time';
  if (type !== 'none') return 'date';
  return isPercentFormat(pattern) ? 'percent' : 'plain';
}

export function numberText(stored: string, style: NumberStyle, is1904: boolean): string {
  const value = Number(stored);
  if (!Number.isFinite(value)) return stored;
  if (style === 'percent') return `${withoutNoise(value * 100)}%`;
  if (style === 'duration' || (style === 'time' && value < 1)) return clockTime(value);
  const date = style === 'plain' ? undefined : isoDate(value, is1904);
  return date ?? (/^-?\d+$/.test(stored) ? stored : withoutNoise(value));
}

/** Spreadsheets are exact to 15 digits. */
function withoutNoise(value: number): string {
  return String(Number(value.toPrecision(15)));
}

function isoDate(serial: number, is1904: boolean): string | undefined {
  const days = !is1904 && serial < PHANTOM_LEAP_DAY && serial >= 1 ? serial + 1 : serial;
  const time = (is1904 ? EPOCH_1904 : EPOCH_1900) + Math.round(days * SECONDS_A_DAY) * 1000;
  if (serial < 0 || time >= END_OF_YEAR_9999) return undefined;
  return new Date(time).toISOString().slice(0, 19).replace('T00:00:00', '');
}

/** Hours go past 24, as durations need. */
function clockTime(days: number): string {
  const seconds = Math.round(Math.abs(days) * SECONDS_A_DAY);
  const fields = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
  return (days < 0 ? '-' : '') + fields.map((field) => String(field).padStart(2, '0')).join(':');
}
