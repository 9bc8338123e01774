import { damaged } from '../failures.js';
import type { InputFile } from '../jobs.js';
import type { Cell, Row, Sheet } from '../sheets/model.js';
import { OfficePackage, partOfType } from './package.js';
import { type CellTables, cellContent, fontOf, richText } from './xlsx-cells.js';
import { sheetExtras } from './xlsx-extras.js';
import { numberStyles } from './xlsx-numbers.js';
import { attribute, isTrue, type XmlElement } from './xml.js';

/** What a sheet says about its cells, beside their values. */
const ANNOTATIONS = ['col', 'hyperlink', 'headerFooter'];

interface XlsxSheet extends Sheet {
  part: string;
  /** Filled as the rows are read. */
  annotations: XmlElement[];
}

/** An xlsx file in the model of sheets/model.ts. Its rows are streamed. */
export class Workbook {
  readonly sheets: XlsxSheet[] = [];

  private constructor(
    private readonly file: OfficePackage,
    private readonly tables: CellTables,
  ) {}

  static async open(source: InputFile): Promise<Workbook> {
    const file = await OfficePackage.open(source);
    const main = await file.mainPart('xl');
    const related = await file.relationships(main);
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

    const workbook = new Workbook(file, tables);
    const parts = new Map(related.map(({ id, part }) => [id, part]));
    // Macro modules are listed as sheets, with no part.
    for (const listing of outline.filter((element) => element.name === 'sheet' && attribute(element, 'id'))) {
      const part = parts.get(attribute(listing, 'id') ?? '');
      if (!part) throw damaged(source.name);
      const sheet: XlsxSheet = {
        name: listing.attributes.name ?? '',
        isHidden: /hidden/i.test(listing.attributes.state ?? ''),
        part,
        annotations: [],
        eachRow: (visit) => workbook.eachRow(sheet, visit),
        extras: () => sheetExtras(file, related, part, sheet.annotations),
      };
      workbook.sheets.push(sheet);
    }
    return workbook;
  }

  async eachRow({ part, annotations }: XlsxSheet, visit: (row: Row) => void): Promise<void> {
    let number = 0;
    await this.file.each(part, ['row', ...ANNOTATIONS], (element) => {
      if (element.name !== 'row') {
        annotations.push(element);
        return;
      }
      number = Number(element.attributes.r) || number + 1;
      const cells = cellsOf(element, this.tables);
      if (cells.length > 0) visit({ number, isHidden: isTrue(element.attributes.hidden), cells });
    });
  }
}

function cellsOf(row: XmlElement, tables: CellTables): Cell[] {
  const cells: Cell[] = [];
  let column = 0;
  for (const cell of row.children) {
    if (cell.name !== 'c') continue;
    const letters = /^[A-Z]{1,3}/.exec(cell.attributes.r ?? '')?.[0];
    column = letters ? [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) : column + 1;
    const content = cellContent(cell, tables);
    if (content) cells.push({ column, content });
  }
  return cells;
}
