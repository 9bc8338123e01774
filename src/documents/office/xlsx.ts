import { damaged } from '../failures.js';
import type { Source } from '../jobs.js';
import { type TextSink, tableCell } from '../text-sink.js';
import { OfficePackage, partOfType } from './package.js';
import { cellText, richText, type Workbook } from './xlsx-cells.js';
import { numberStyles } from './xlsx-numbers.js';
import { attribute, isTrue, type XmlElement } from './xml.js';

/** Past this many empty columns a cell is labelled with its column, so a sparse row stays short. */
const MAX_GAP = 8;

export async function readXlsx(source: Source, sink: TextSink): Promise<void> {
  const file = await OfficePackage.open(source);
  const main = await file.mainPart('xl');
  const related = await file.relationships(main);
  const parts = new Map(related.map(({ id, part }) => [id, part]));
  const outline = await file.elements(main, 'workbookPr', 'sheet');
  const workbook: Workbook = {
    strings: [],
    styles: numberStyles(await file.elements(partOfType(related, 'styles'), 'numFmts', 'cellXfs')),
    is1904: outline.some(({ attributes }) => isTrue(attributes.date1904)),
  };
  const strings = partOfType(related, 'sharedStrings');
  if (strings && file.has(strings)) await file.each(strings, ['si'], (item) => workbook.strings.push(richText(item)));

  for (const sheet of outline.filter(({ name }) => name === 'sheet')) {
    const id = attribute(sheet, 'id');
    // Macro modules are listed as sheets, with no part.
    if (!id) continue;
    const part = parts.get(id);
    if (!part) throw damaged(source.name);
    sink.section(`sheet: ${sheet.attributes.name ?? ''}`);
    if (/hidden/i.test(sheet.attributes.state ?? '')) sink.line('(hidden sheet)');
    let rowNumber = 0;
    await file.each(part, ['row'], (row) => {
      rowNumber = Number(row.attributes.r) || rowNumber + 1;
      const cells = rowCells(row, workbook);
      if (cells.length > 0) sink.line(`${rowNumber}: ${cells.join(' | ')}`);
    });
  }
}

function rowCells(row: XmlElement, workbook: Workbook): string[] {
  const cells: string[] = [];
  let column = 0;
  let lastFilled = 0;
  for (const cell of row.children) {
    if (cell.name !== 'c') continue;
    const letters = /^[A-Z]{1,3}/.exec(cell.attributes.r ?? '')?.[0];
    column = letters ? columnNumber(letters) : column + 1;
    const text = tableCell(cellText(cell, workbook));
    if (!text) continue;
    const gap = column - lastFilled - 1;
    if (gap <= MAX_GAP || !letters) for (let i = 0; i < gap; i++) cells.push('');
    cells.push(gap > MAX_GAP && letters ? `[column ${letters}] ${text}` : text);
    lastFilled = column;
  }
  return cells;
}

function columnNumber(letters: string): number {
  return [...letters].reduce((number, letter) => number * 26 + letter.charCodeAt(0) - 64, 0);
}
