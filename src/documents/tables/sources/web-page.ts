import { parseDocument } from 'htmlparser2';
import type { InputFile } from '../../jobs.js';
import { allNamed, childrenNamed, decodeMarkup, type Element, plainText } from '../../markup/tree.js';
import type { Row, Workbook } from '../../sheets/model.js';
import { asBuffer } from '../../zip.js';

/** HTML's own limit. */
const MAX_COLUMN_SPAN = 1000;

/** The tables of a web page, which is what many programs write when they "export to Excel". */
export async function openWebPage({ bytes }: InputFile): Promise<Workbook> {
  const page = parseDocument(await decodeMarkup(asBuffer(bytes)));
  // A table that holds another is there for the layout.
  const tables = allNamed(page, 'table').filter((table) => allNamed(table, 'table').length === 0);
  return {
    sheets: tables.map((table, at) => ({
      name: `table${at + 1}`,
      isHidden: false,
      eachRow: (visit) => eachRowOf(table, visit),
    })),
  };
}

function eachRowOf(table: Element, visit: (row: Row) => void): void {
  /** For each column, the first row that no cell above reaches into. */
  const freeFrom: number[] = [];
  for (const [index, row] of allNamed(table, 'tr').entries()) {
    let next = 1;
    const cells = childrenNamed(row, 'td', 'th').map((cell) => {
      while ((freeFrom[next] ?? 0) > index) next++;
      const column = next;
      const span = (name: string): number => Math.max(1, Number.parseInt(cell.attribs[name] ?? '', 10) || 1);
      while (next < column + Math.min(span('colspan'), MAX_COLUMN_SPAN)) freeFrom[next++] = index + span('rowspan');
      return { column, content: { type: 'text' as const, value: plainText(cell).replace(/[ \t\r\n]+/g, ' ') } };
    });
    visit({ number: index + 1, isHidden: false, cells });
  }
}
