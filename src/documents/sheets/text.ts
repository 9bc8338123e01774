import { comment, counted } from '../marks.js';
import { columnName } from '../office/workbook.js';
import { type NumberStyle, numberText, styleOf } from '../office/xlsx-numbers.js';
import { type LineWriter, oneLine, tableCell } from '../text-sink.js';
import type { Cell, Value, Workbook } from './model.js';

/** Past this many empty columns a cell is labelled with its column, so a sparse row stays short. */
const MAX_GAP = 8;

/** Writes a workbook in the layout of an xlsx file. */
export function writeWorkbook({ sheets, drawings }: Workbook, sink: LineWriter): void {
  const textOf = valueFormatter();
  for (const sheet of sheets) {
    sink.section(`sheet: ${sheet.name}`);
    if (sheet.isHidden) sink.line('(hidden sheet)');
    const extras: string[] = [];
    for (const { number, isHidden, cells } of sheet.rows()) {
      const texts = rowTexts(cells, textOf);
      if (texts.length > 0) sink.line(`${number}: ${texts.join(' | ')}${isHidden ? ' (hidden row)' : ''}`);
      for (const { column, link, comments = [] } of cells) {
        if (link) extras.push(oneLine(`[link ${columnName(column)}${number}] ${link}`));
        for (const { author, text } of comments) extras.push(comment(author, text, `${columnName(column)}${number}`));
      }
    }
    for (const line of extras) sink.line(line);
  }
  const left = Object.entries(drawings).filter(([, count]) => count > 0);
  if (left.length > 0) sink.section('not shown');
  for (const [kind, count] of left) sink.line(counted(count, kind));
}

function rowTexts(cells: Cell[], textOf: (value: Value) => string): string[] {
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

function valueFormatter(): (value: Value) => string {
  const styles = new Map<string, NumberStyle>();
  return (content) => {
    if (content.type === 'boolean') return content.value ? 'TRUE' : 'FALSE';
    if (content.type !== 'number') return content.value;
    const style = styles.get(content.format) ?? styleOf(content.format);
    styles.set(content.format, style);
    return numberText(String(content.value), style, false);
  };
}
