import { comment, counted } from '../marks.js';
import { type LineWriter, oneLine, tableCell } from '../text-sink.js';
import type { Cell, Workbook } from './model.js';
import { columnName, textOf } from './values.js';

/** Past this many empty columns a cell is labelled with its column, so a sparse row stays short. */
const MAX_GAP = 8;

export async function writeWorkbook({ sheets, drawings = {} }: Workbook, sink: LineWriter): Promise<void> {
  for (const sheet of sheets) {
    sink.section(`sheet: ${sheet.name}`);
    if (sheet.isHidden) sink.line('(hidden sheet)');
    const extras: string[] = [];
    await sheet.eachRow(({ number, isHidden, cells }) => {
      const texts = rowTexts(cells);
      if (texts.length > 0) sink.line(`${number}: ${texts.join(' | ')}${isHidden ? ' (hidden row)' : ''}`);
      for (const { column, link, comments = [] } of cells) {
        if (link) extras.push(oneLine(`[link ${columnName(column)}${number}] ${link}`));
        for (const { author, text } of comments) extras.push(comment(author, text, `${columnName(column)}${number}`));
      }
    });
    for (const line of extras) sink.line(line);
    for await (const line of sheet.extras?.() ?? []) sink.line(line);
  }
  const left = Object.entries(drawings).filter(([, count]) => count > 0);
  if (left.length > 0) sink.section('not shown');
  for (const [kind, count] of left) sink.line(counted(count, kind));
}

function rowTexts(cells: Cell[]): string[] {
  const texts: string[] = [];
  let next = 1;
  for (const { column, content } of cells) {
    const text = content && tableCell(textOf(content));
    if (!text) continue;
    if (column - next > MAX_GAP) texts.push(`[column ${columnName(column)}] ${text}`);
    else texts.push(...Array<string>(column - next).fill(''), text);
    next = column + 1;
  }
  return texts;
}
