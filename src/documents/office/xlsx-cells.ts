import type { Value } from '../sheets/model.js';
import { numberOrDate, textOf } from '../sheets/values.js';
import { type Look, linked, scriptOf, spansText } from './spans.js';
import { inFont, isSymbolFont } from './symbols.js';
import type { NumberStyle } from './xlsx-numbers.js';
import { child, isOn, isTrue, setting, type XmlElement } from './xml.js';

interface Font extends Look {
  name?: string | undefined;
}

/** Text alone, or in runs of which some have a font that changes their meaning. */
export type RichText = string | { text: string; font: Font | undefined }[];

export interface CellTables {
  strings: RichText[];
  numbers: NumberStyle[];
  /** By cell format, where the font changes the meaning. */
  fonts: (Font | undefined)[];
  is1904: boolean;
}

/** A formula gives its cached value; only one that was never calculated gives its source. */
export function cellContent(cell: XmlElement, tables: CellTables): Value | undefined {
  const format = Number(cell.attributes.s ?? 0);
  const font = tables.fonts[format];
  const rich = storedText(cell, tables);
  const formula = child(cell, 'f')?.text;
  const content = rich === undefined ? scalar(cell, formula, tables, format) : textContent(rich, font);
  if (!content || content.value === '') return undefined;
  if (font?.isStruck && rich === undefined) content.marked = `~~${textOf(content)}~~`;
  const target = formula && /^HYPERLINK\(\s*"([^"]+)"\s*[,)]/i.exec(formula)?.[1];
  if (target && content.type !== 'formula') content.marked = linked(textOf(content), target);
  return content;
}

function storedText(cell: XmlElement, { strings }: CellTables): RichText | undefined {
  const inline = child(cell, 'is');
  if (inline) return richText(inline);
  const [type, value] = [cell.attributes.t, child(cell, 'v')?.text];
  if (type === 's' && value) return strings[Number(value)] ?? '';
  return (type === 'str' && value !== undefined) || (type === 'inlineStr' && value) ? unescapeText(value) : undefined;
}

/** A run with no font of its own has that of its cell. */
export function textContent(rich: RichText, cellFont?: Font): Value {
  if (typeof rich === 'string' && !cellFont) return { type: 'text', value: rich };
  const runs = typeof rich === 'string' ? [{ text: rich, font: undefined }] : rich;
  const spans = runs.map(({ text, font = cellFont }) => ({ ...font, text: inFont(text, font?.name) }));
  return {
    type: 'text',
    value: spansText(spans.map((span) => ({ ...span, isStruck: false }))),
    marked: spansText(spans),
  };
}

function scalar(
  cell: XmlElement,
  formula: string | undefined,
  { numbers, is1904 }: CellTables,
  format: number,
): Value | undefined {
  const stored = child(cell, 'v')?.text.trim();
  if (!stored) return formula ? { type: 'formula', value: `=${formula}` } : undefined;
  switch (cell.attributes.t) {
    case 'b':
      return { type: 'boolean', value: isTrue(stored) };
    case 'e': {
      // For older programs, such a cell holds an error in place of its real value.
      const isRich = cell.attributes.vm !== undefined && stored === '#VALUE!';
      return { type: 'error', value: stored, marked: isRich ? '[picture or linked data]' : stored };
    }
    case 'd':
      return { type: 'date', value: stored };
    default:
      return Number.isFinite(Number(stored))
        ? numberOrDate(stored, numbers[format] ?? 'plain', is1904)
        : textContent(stored);
  }
}

/** Leaves out phonetic guides, which Excel records as the text is typed. */
export function richText(item: XmlElement): RichText {
  const runs = item.children.flatMap((run) => {
    const text = run.name === 't' ? run : run.name === 'r' ? child(run, 't') : undefined;
    const properties = child(run, 'rPr');
    return text ? { text: unescapeText(text.text), font: properties && (fontOf(properties) ?? {}) } : [];
  });
  return runs.some(({ font }) => font) ? runs : runs.map(({ text }) => text).join('');
}

/** Undefined for a font that changes only how text looks. */
export function fontOf(properties: XmlElement): Font | undefined {
  const name = setting(properties, 'rFont') ?? setting(properties, 'name');
  const font = {
    name,
    isStruck: isOn(child(properties, 'strike')),
    script: scriptOf(setting(properties, 'vertAlign')),
  };
  return font.isStruck || font.script || isSymbolFont(name) ? font : undefined;
}

function unescapeText(text: string): string {
  return text.replace(/_x([0-9A-Fa-f]{4})_/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}
