import { damaged } from '../failures.js';
import type { InputFile } from '../jobs.js';
import { OfficePackage, partOfType, type Relationship } from './package.js';
import { type CellContent, type CellTables, cellContent, fontOf, richText } from './xlsx-cells.js';
import { numberStyles } from './xlsx-numbers.js';
import { attribute, isTrue, type XmlElement } from './xml.js';

export interface Sheet {
  name: string;
  isHidden: boolean;
  part: string;
}

/** Rows and columns count from 1. Empty cells are left out. */
export interface Row {
  number: number;
  isHidden: boolean;
  cells: { column: number; content: CellContent }[];
}

/** What a sheet says about its cells, beside their values. */
const ANNOTATIONS = ['col', 'hyperlink', 'headerFooter'];

/** The typed cells of an xlsx file, streamed by row. */
export class Workbook {
  private constructor(
    readonly file: OfficePackage,
    readonly related: Relationship[],
    readonly sheets: Sheet[],
    private readonly tables: CellTables,
  ) {}

  static async open(source: InputFile): Promise<Workbook> {
    const file = await OfficePackage.open(source);
    const main = await file.mainPart('xl');
    const related = await file.relationships(main);
    const parts = new Map(related.map(({ id, part }) => [id, part]));
    const outline = await file.elements(main, 'workbookPr', 'sheet');
    const styles = await file.elements(partOfType(related, 'styles'), 'numFmts', 'fonts', 'cellXfs');
    const listed = (name: string) => styles.find((element) => element.name === name)?.children ?? [];
    const fonts = listed('fonts').map(fontOf);
    const tables: CellTables = {
      strings: [],
      numbers: numberStyles(styles),
      fonts: listed('cellXfs').map(({ attributes }) => fonts[Number(attributes.fontId ?? 0)]),
      is1904: outline.some(({ attributes }) => isTrue(attributes.date1904)),
    };
    const strings = partOfType(related, 'sharedStrings');
    if (strings && file.has(strings)) await file.each(strings, ['si'], (item) => tables.strings.push(richText(item)));

    // Macro modules are listed as sheets, with no part.
    const sheets = outline
      .filter((element) => element.name === 'sheet' && attribute(element, 'id'))
      .map((sheet) => {
        const part = parts.get(attribute(sheet, 'id') ?? '');
        if (!part) throw damaged(source.name);
        return { name: sheet.attributes.name ?? '', isHidden: /hidden/i.test(sheet.attributes.state ?? ''), part };
      });
    return new Workbook(file, related, sheets, tables);
  }

  /** Visits each row that holds something, and gives the sheet's columns, links, headers and footers. */
  async eachRow(sheet: Sheet, visit: (row: Row) => void): Promise<XmlElement[]> {
    const annotations: XmlElement[] = [];
    let number = 0;
    await this.file.each(sheet.part, ['row', ...ANNOTATIONS], (element) => {
      if (element.name !== 'row') {
        annotations.push(element);
        return;
      }
      number = Number(element.attributes.r) || number + 1;
      const cells = this.#cells(element);
      if (cells.length > 0) visit({ number, isHidden: isTrue(element.attributes.hidden), cells });
    });
    return annotations;
  }

  #cells(row: XmlElement): Row['cells'] {
    const cells: Row['cells'] = [];
    let column = 0;
    for (const cell of row.children) {
      if (cell.name !== 'c') continue;
      const letters = /^[A-Z]{1,3}/.exec(cell.attributes.r ?? '')?.[0];
      column = letters ? [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) : column + 1;
      const content = cellContent(cell, this.tables);
      if (content) cells.push({ column, content });
    }
    return cells;
  }
}

export function columnName(column: number): string {
  return column > 0 ? columnName(Math.floor((column - 1) / 26)) + String.fromCharCode(65 + ((column - 1) % 26)) : '';
}
