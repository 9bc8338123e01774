import { damaged, tooComplex } from '../failures.js';
import type { InputFile } from '../jobs.js';
import { MAX_REPEATED_CELLS } from '../limits.js';
import { openOdf } from '../markup/odf-package.js';
import { OdfStyles } from '../markup/odf-styles.js';
import { OdfText } from '../markup/odf-text.js';
import {
  allNamed,
  attributeOf,
  childrenNamed,
  type Element,
  nameOf,
  type ParentNode,
  parseXml,
  plainText,
  streamXml,
} from '../markup/tree.js';
import { EPOCH_1904, MS_A_DAY, type NumberStyle, styleOf } from '../office/xlsx-numbers.js';
import { oneLine } from '../text-sink.js';
import type { Cell, Row, Sheet, Value, Workbook } from './model.js';
import { numberOrDate } from './values.js';

const NUMBER_STYLES = ['number-style', 'currency-style', 'percentage-style', 'date-style', 'time-style'];
/** The day that a file counts from unless it names another. */
const USUAL_NULL_DATE = '1899-12-30';

/** The typed cells of an OpenDocument spreadsheet. Its XML is many times the size of its values, so it is streamed. */
export async function openOds(source: InputFile): Promise<Workbook> {
  const file = await openOdf(source);
  const shared = parseXml(file.has('styles.xml') ? (await file.read('styles.xml')).toString() : '');
  const sheets: Sheet[] = [];
  const drawings: Record<string, number> = {};
  let cells = new CellReader(source.name, [shared]);
  let rows: Row[] = [];
  let next = 1;
  await streamXml(await file.stream('content.xml'), (element) => {
    const name = nameOf(element);
    if (name === 'automatic-styles') cells = new CellReader(source.name, [shared, element]);
    else if (name === 'null-date') cells.nullDate = attributeOf(element, 'date-value') ?? USUAL_NULL_DATE;
    else if (name === 'table-row') {
      const repeats = repeatsOf(element, 'number-rows-repeated');
      const isHidden = (attributeOf(element, 'visibility') ?? 'visible') !== 'visible';
      const found = cells.read(element, repeats);
      if (found.length > 0)
        for (let at = 0; at < repeats; at++) rows.push({ number: next + at, isHidden, cells: found });
      next += repeats;
    } else if (name === 'table-column') cells.addColumn(element);
    else if (name === 'table') {
      const own = rows;
      const isHidden = cells.styles.property('table', attributeOf(element, 'style-name'), 'display') === 'false';
      sheets.push({ name: attributeOf(element, 'name') ?? '', isHidden, eachRow: (visit) => own.forEach(visit) });
      [rows, next, cells.columns] = [[], 1, []];
    } else if (name === 'frame' || name === 'custom-shape') {
      const [first] = childrenNamed(element, 'object', 'object-ole', 'image');
      const kind = !first ? 'shape' : nameOf(first) === 'image' ? 'picture' : 'embedded object';
      drawings[kind] = (drawings[kind] ?? 0) + 1;
    } else return false;
    return true;
  });
  if (sheets.length === 0) throw damaged(source.name);
  return { sheets, drawings };
}

function repeatsOf(element: Element, attribute: string): number {
  return Math.max(1, Number.parseInt(attributeOf(element, attribute) ?? '', 10) || 1);
}

class CellReader {
  readonly styles: OdfStyles;
  /** The style that cells without one take, up to each `last` column. */
  columns: { last: number; style: string | undefined }[] = [];
  nullDate = USUAL_NULL_DATE;
  readonly #text: OdfText;
  readonly #formats: Map<string | undefined, NumberStyle>;
  #repeated = 0;

  constructor(
    private readonly name: string,
    parts: ParentNode[],
  ) {
    this.styles = new OdfStyles(...parts);
    this.#text = new OdfText(this.styles);
    this.#formats = new Map(
      parts
        .flatMap((part) => allNamed(part, ...NUMBER_STYLES))
        .map((style) => [attributeOf(style, 'name'), styleOf(formatOf(style))]),
    );
  }

  addColumn(element: Element): void {
    const last = (this.columns.at(-1)?.last ?? 0) + repeatsOf(element, 'number-columns-repeated');
    this.columns.push({ last, style: attributeOf(element, 'default-cell-style-name') });
  }

  read(row: Element, rowRepeats: number): Cell[] {
    const cells: Cell[] = [];
    let column = 1;
    for (const element of childrenNamed(row, 'table-cell', 'covered-table-cell')) {
      const repeats = repeatsOf(element, 'number-columns-repeated');
      // The target of a link is no part of the cell's value.
      const anchors = allNamed(element, 'a');
      const link = anchors.map((anchor) => attributeOf(anchor, 'href')).join(' ');
      for (const anchor of anchors) anchor.attribs = {};
      const content = this.#valueOf(element, column);
      const notes = childrenNamed(element, 'annotation').map((note) => ({
        author: plainText(childrenNamed(note, 'creator')),
        text: this.#textOf(note),
      }));
      if (content || notes.length > 0) {
        this.#repeated += repeats * rowRepeats - 1;
        if (this.#repeated > MAX_REPEATED_CELLS) throw tooComplex(this.name);
        for (let at = 0; at < repeats; at++)
          cells.push({ column: column + at, content, link, comments: notes.length > 0 ? notes : undefined });
      }
      column += repeats;
    }
    return cells;
  }

  #textOf(element: Element): string {
    return oneLine(
      childrenNamed(element, 'p', 'h')
        .map((paragraph) => this.#text.contentOf(paragraph))
        .join('\n'),
    );
  }

  #valueOf(cell: Element, column: number): Value | undefined {
    const stored = (name: string): string | undefined => cell.attribs[`office:${name}`];
    if (cell.attribs['calcext:value-type'] === 'error') return { type: 'error', value: this.#textOf(cell) };
    const [type, number, date, time] = ['value-type', 'value', 'date-value', 'time-value'].map(stored);
    if (type === 'boolean') return { type, value: stored('boolean-value') === 'true' };
    if (type === 'date' && date) return { type, value: date.replace(/T00:00:00$/, '') };
    if (type === 'time' && time) return { type: 'date', value: clockTime(time) };
    if (type !== 'string' && number && Number.isFinite(Number(number))) {
      const style = attributeOf(cell, 'style-name') ?? this.columns.find(({ last }) => last >= column)?.style;
      const format = this.#formats.get(this.styles.property('table-cell', style, 'data-style-name'));
      return this.#numberOrDate(Number(number), type === 'percentage' ? 'percent' : (format ?? 'plain'));
    }
    const text = this.#textOf(cell) || stored('string-value');
    if (text) return { type: 'text', value: text };
    const formula = !type && cell.children.length === 0 && attributeOf(cell, 'formula');
    return formula ? { type: 'formula', value: formula.replace(/^\w+:/, '') } : undefined;
  }

  /** Some programs write a date as a count of days, with a date's style. */
  #numberOrDate(value: number, style: NumberStyle): Value {
    const shift = style === 'date' ? (Date.parse(this.nullDate.slice(0, 10)) - EPOCH_1904) / MS_A_DAY : 0;
    // Excel's count from 1904 has no false leap day, and neither has this one.
    return numberOrDate(String(value + shift), style, true);
  }
}

/** A style with conditions is the one for negative numbers, whose sign is left to the number itself. */
function formatOf(style: Element): string {
  if (nameOf(style) === 'date-style') return 'yyyy-mm-dd';
  if (nameOf(style) === 'time-style') return '[h]:mm:ss';
  if (childrenNamed(style, 'number').length !== 1) return 'General';
  const parts = childrenNamed(style, 'number', 'text', 'currency-symbol').map((part) => {
    if (nameOf(part) !== 'number') {
      const text = plainText(part).replace(childrenNamed(style, 'map').length > 0 ? /["()-]/g : /"/g, '');
      return text && `"${text}"`;
    }
    const zeros = (name: string): string => '0'.repeat(Math.min(Number(attributeOf(part, name)) || 0, 30));
    const whole = zeros('min-integer-digits') || '0';
    const grouped = attributeOf(part, 'grouping') === 'true' ? whole.padStart(4, '#').replace(/.{3}$/, ',$&') : whole;
    return zeros('decimal-places') ? `${grouped}.${zeros('decimal-places')}` : grouped;
  });
  return parts.join('');
}

/** From a duration such as `PT36H00M00S`. Hours go past 24. */
function clockTime(duration: string): string {
  const match = /^(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)(\.\d+)?S)?$/.exec(duration);
  if (!match) return duration;
  const [, sign, days = 0, hours = 0, minutes = 0, seconds = 0, fraction = ''] = match;
  const fields = [24 * Number(days) + Number(hours), minutes, seconds].map((field) => String(field).padStart(2, '0'));
  return sign + fields.join(':') + fraction.replace(/\.?0*$/, '');
}
