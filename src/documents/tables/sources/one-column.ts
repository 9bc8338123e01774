import { dateOf } from '../reading/dates.js';
import { tidy } from '../reading/grid.js';
import { spellingOf } from '../reading/numbers.js';

const COLUMN_NAME =
  /(?:^|[ _])(?:id|(?:full|first|last|sur|user)?name|address|author|city|country|location|place|title|description|comment|e-?mail|phone|date|type|status|value)$/i;

/**
 * Whether the separator is only punctuation in a list under one heading, as in `Name`, `Smith, John`, `Doe, Jane`. The
 * other reading is a title above a header, so the first line that has the separator must not look like a header.
 */
export function isOneColumn(lines: string[], separator: string): boolean {
  const start = lines.findIndex((line) => line.includes(separator));
  const [heading = ''] = lines;
  if (start < 1 || !/[,;]/.test(separator) || lines.slice(0, start).includes('') || /^[#/`]|:$/.test(heading))
    return false;
  const split = lines.filter((line) => line.includes(separator) && !/^"(?:[^"]|"")*"$/.test(line));
  const [first, ...rest] = split.map((line) => line.split(separator).map(tidy));
  if (!first || [first, ...rest].some((cells) => cells.some((cell) => /^"|^$/.test(cell)))) return false;
  const hasValue = (cells: string[]): boolean => cells.some((cell) => spellingOf(cell) || dateOf(cell));
  const isInSmallLetters = (cells: string[]): boolean => cells.every((cell) => /^\p{Ll}\S*$/u.test(cell));
  const standsOut =
    rest.length > 0 &&
    ((!hasValue(first) && rest.filter(hasValue).length * 2 > rest.length) ||
      (isInSmallLetters(first) && !rest.some(isInSmallLetters)));
  if (standsOut || first.some((cell) => COLUMN_NAME.test(cell))) return false;
  const isProse = split.every((line) => !new RegExp(`${separator}(?! )`).test(line));
  return COLUMN_NAME.test(heading) || (isProse && !hasValue(first));
}
