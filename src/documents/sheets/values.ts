import { dateText, type NumberStyle, numberText } from '../office/xlsx-numbers.js';
import type { Value } from './model.js';

/** A spreadsheet stores a date as a count of days, and only its style tells it from a number. */
export function numberOrDate(digits: string, style: NumberStyle, is1904: boolean): Value {
  const value = Number(digits);
  const date = dateText(value, style, is1904);
  return date ? { type: 'date', value: date } : { type: 'number', value, digits, style };
}

/** What stands for a value in a reply. */
export function textOf(content: Value): string {
  if (content.marked !== undefined) return content.marked;
  if (content.type === 'boolean') return content.value ? 'TRUE' : 'FALSE';
  return content.type === 'number' ? numberText(content.digits, content.style, false) : content.value;
}

export function columnName(column: number): string {
  return column > 0 ? columnName(Math.floor((column - 1) / 26)) + String.fromCharCode(65 + ((column - 1) % 26)) : '';
}
