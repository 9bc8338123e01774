import { FileJackError } from '../../../errors.js';
import { count } from '../../../text/format.js';
import type { SheetReader } from '../../formats/format.js';
import { isHtml, isSpreadsheetXml, isWebArchive } from '../../formats/signatures.js';
import type { Row as SheetRow, Value, Workbook } from '../../sheets/model.js';
import { textOf } from '../../sheets/values.js';
import { type Cell, type Grid, isFilled, type Row, tidy } from '../reading/grid.js';

/** Collects one sheet. Only the values are kept, as there may be millions. */
class SheetGrid implements Grid {
  readonly name: string;
  private readonly isHidden: boolean;
  private readonly filled: Row[] = [];
  private hiddenRows = 0;

  constructor(sheet: { name: string; isHidden: boolean }) {
    this.name = sheet.name;
    this.isHidden = sheet.isHidden;
  }

  add({ number, isHidden, cells }: SheetRow): void {
    const row: Row = {
      line: number,
      cells: Array(cells.reduce((last, { column }) => Math.max(last, column), 0)).fill(''),
    };
    for (const { column, content } of cells) if (content) row.cells[column - 1] = cellOf(content);
    if (!row.cells.some(isFilled)) return;
    this.filled.push(row);
    if (isHidden) this.hiddenRows++;
  }

  rows(): Row[] {
    return this.filled;
  }

  get notes(): string[] {
    const { isHidden, hiddenRows } = this;
    const notes = [
      isHidden && 'this sheet is hidden',
      hiddenRows > 0 && `it includes ${count(hiddenRows, 'hidden row')}`,
    ];
    return notes.filter((note) => note !== false);
  }
}

function cellOf(content: Value): Cell {
  if (content.type === 'boolean') return String(content.value);
  if (content.type === 'date') return content.value.replace(/T00:00:00(?:\.0+)?Z?$/, '').replace('T', ' ');
  if (content.type !== 'number') return tidy(content.value);
  const { value } = content;
  // A spreadsheet is exact to 15 digits. What follows them is noise from its formulas.
  if (!Number.isInteger(value)) return Number(value.toPrecision(15));
  // A postal code is often a number that is shown with its zeros.
  const shown = content.style !== 'plain' && textOf(content);
  return shown && /^0\d+$/.test(shown) && Number(shown) === value ? shown : value;
}

async function* gridsOf({ sheets }: Workbook, isWanted: (sheet: string) => boolean): AsyncGenerator<Grid> {
  for (const sheet of sheets.filter(({ name }) => isWanted(name))) {
    const grid = new SheetGrid(sheet);
    await sheet.eachRow((row) => grid.add(row));
    yield grid;
  }
}

export const xlsxGrids: SheetReader = async function* (source, isWanted) {
  yield* gridsOf(await (await import('../../office/workbook.js')).Workbook.open(source), isWanted);
};

export const odsGrids: SheetReader = async function* (source, isWanted) {
  yield* gridsOf(await (await import('../../sheets/ods.js')).openOds(source), isWanted);
};

export const excelGrids: SheetReader = async function* (source, isWanted) {
  const { bytes, name } = source;
  if (isWebArchive(bytes)) {
    const message = `${name} is a web archive, whose tables cannot be queried.`;
    throw new FileJackError('UNSUPPORTED', message, 'Use read_file, or ask the user to save it as .xlsx.');
  }
  const workbook =
    isHtml(bytes) && !isSpreadsheetXml(bytes)
      ? await (await import('./web-page.js')).openWebPage(source)
      : await (await import('../../sheets/excel.js')).openExcel(source);
  yield* gridsOf(workbook, isWanted);
};
