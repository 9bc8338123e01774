import type { Source } from '../jobs.js';
import { comment, counted, linked } from '../marks.js';
import { numberStyles, numberText } from '../office/xlsx-numbers.js';
import { utils } from '../sheetjs.js';
import { type TextSink, tableCell } from '../text-sink.js';
import { type Cell, openWorkbook, type Value } from './workbook.js';

/** Past this many empty columns a cell is labelled with its column, so a sparse row stays short. */
const MAX_GAP = 8;

/** Writes a workbook in the layout of an xlsx file. */
export async function readWorkbook(source: Source, sink: TextSink): Promise<void> {
  const { sheets, is1904, drawings } = await openWorkbook(source);
  const textOf = valueFormatter(is1904);
  for (const sheet of sheets) {
    sink.section(`sheet: ${sheet.name}`);
    if (sheet.isHidden) sink.line('(hidden sheet)');
    const comments: string[] = [];
    for (const { number, cells } of sheet.rows()) {
      const texts = rowTexts(cells, textOf);
      if (texts.length > 0) sink.line(`${number}: ${texts.join(' | ')}`);
      for (const cell of cells)
        for (const { author, text } of cell.comments)
          comments.push(`${utils.encode_col(cell.column)}${number}: ${comment(author, text)}`);
    }
    for (const line of comments) sink.line(line);
  }
  const left = Object.entries(drawings).filter(([, count]) => count > 0);
  if (left.length > 0) sink.section('not shown');
  for (const [kind, count] of left) sink.line(counted(count, kind, kind.endsWith('x') ? `${kind}es` : undefined));
}

function rowTexts(cells: Cell[], textOf: (value: Value) => string): string[] {
  const texts: string[] = [];
  let next = 0;
  for (const { column, content, link } of cells) {
    const text = content && tableCell(linked(textOf(content), link));
    if (!text) continue;
    if (column - next > MAX_GAP) texts.push(`[column ${utils.encode_col(column)}] ${text}`);
    else texts.push(...Array<string>(column - next).fill(''), text);
    next = column + 1;
  }
  return texts;
}

function valueFormatter(is1904: boolean): (value: Value) => string {
  const styles = new Map<string, ReturnType<typeof numberStyles>[number]>();
  const el = (
    name: string,
    attributes: Record<string, string>,
    children: never[] | ReturnType<typeof Object>[] = [],
  ) => ({ name, attributes, children, text: '' });
  return (content) => {
    if (content.type === 'boolean') return content.value ? 'TRUE' : 'FALSE';
    if (content.type !== 'number') return content.value;
    const { format, value } = content;
    const style =
      styles.get(format) ??
      numberStyles([
        el('numFmts', {}, [el('numFmt', { numFmtId: '164', formatCode: format })]),
        el('cellXfs', {}, [el('xf', { numFmtId: '164' })]),
      ])[0] ??
      'plain';
    styles.set(format, style);
    return numberText(String(value), style, is1904);
  };
}
