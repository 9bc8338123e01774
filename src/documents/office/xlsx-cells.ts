import { type NumberStyle, numberText } from './xlsx-numbers.js';
import { child, isTrue, type XmlElement } from './xml.js';

export interface Workbook {
  strings: string[];
  styles: NumberStyle[];
  is1904: boolean;
}

/** A formula gives its cached value; only one that was never calculated gives its source. */
export function cellText(cell: XmlElement, workbook: Workbook): string {
  const { t: type, s: style } = cell.attributes;
  const inline = child(cell, 'is');
  if (inline) return richText(inline);
  const value = child(cell, 'v')?.text;
  if (!value) {
    const formula = child(cell, 'f')?.text;
    const isCachedEmptyString = type === 'str' && value === '';
    return formula && !isCachedEmptyString ? `=${formula}` : '';
  }
  switch (type) {
    case 's':
      return workbook.strings[Number(value)] ?? '';
    case 'b':
      return isTrue(value) ? 'TRUE' : 'FALSE';
    case 'n':
    case undefined:
      return numberText(value, workbook.styles[Number(style ?? 0)] ?? 'plain', workbook.is1904);
    default:
      return unescapeText(value);
  }
}

/** Leaves out phonetic guides. */
export function richText(item: XmlElement): string {
  const runs = item.children.map((run) => (run.name === 'r' ? child(run, 't') : run.name === 't' ? run : undefined));
  return unescapeText(runs.map((run) => run?.text ?? '').join(''));
}

function unescapeText(text: string): string {
  return text.replace(/_x([0-9A-Fa-f]{4})_/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}
