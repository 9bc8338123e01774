import type { InputFile } from '../jobs.js';
import { type LineWriter, tableCell } from '../text-sink.js';
import { columnName, type Row, Workbook } from './workbook.js';
import { sheetExtras } from './xlsx-extras.js';

/** Past this many empty columns a cell is labelled with its column, so a sparse row stays short. */
const MAX_GAP = 8;

export async function readXlsx(source: InputFile, sink: LineWriter): Promise<void> {
  const workbook = await Workbook.open(source);
  for (const sheet of workbook.sheets) {
    sink.section(`sheet: ${sheet.name}`);
    if (sheet.isHidden) sink.line('(hidden sheet)');
    const annotations = await workbook.eachRow(sheet, (row) => {
      const cells = rowCells(row);
      if (cells.length > 0) sink.line(`${row.number}: ${cells.join(' | ')}${row.isHidden ? ' (hidden row)' : ''}`);
    });
    for await (const line of sheetExtras(workbook, sheet, annotations)) sink.line(line);
  }
}

function rowCells(row: Row): string[] {
  const cells: string[] = [];
  let lastFilled = 0;
  for (const { column, content } of row.cells) {
    const text = tableCell(content.text);
    if (!text) continue;
    const gap = column - lastFilled - 1;
    if (gap <= MAX_GAP) for (let i = 0; i < gap; i++) cells.push('');
    cells.push(gap > MAX_GAP ? `[column ${columnName(column)}] ${text}` : text);
    lastFilled = column;
  }
  return cells;
}
