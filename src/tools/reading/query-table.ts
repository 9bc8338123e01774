import { queryTable } from '../../tables/query-table.js';
import { showRow, showTable } from '../../tables/table-text.js';
import { count } from '../../text/format.js';
import { common, defineTool, optionalText } from '../tool.js';

/** Enough rows to fill a page, in units of the page's block size. */
const BLOCKS_ASKED = 5;

export const queryTableTool = defineTool({
  name: 'query_table',
  description:
    'Run a SQLite SELECT on a CSV, TSV, JSONL, spreadsheet or SQLite file. One table is t; others go by name. With no sql: columns, types, row count, samples.',
  effect: 'read',
  arguments: {
    path: common.path,
    sql: optionalText(),
    hints: optionalText('If a reply asks, e.g. dates=dmy'),
    cursor: common.cursor,
  },
  async run(args, { locate, page, job }) {
    // The column names are line 0 of the whole answer.
    const { index: first = 0, mark: expected, skip = 0 } = page.from ?? {};
    const window = { from: Math.max(0, first - 1), bytes: BLOCKS_ASKED * page.blockBytes + skip, mark: expected };
    const answer = await queryTable(locate(args.path), args, job, window);
    const { mark } = answer;
    const lines =
      answer.kind === 'tables'
        ? answer.tables.flatMap((table, index) => [...(index > 0 ? [''] : []), ...showTable(table)]).slice(first)
        : [...(first === 0 ? [answer.columns] : []), ...answer.rows].map(showRow);
    for (const [offset, line] of lines.entries()) if (!page.addLine(line, { index: first + offset, mark })) break;
    if (answer.kind === 'tables') return answer.tables.length === 0 && page.add('The database has no tables.');
    const next = first + lines.length;
    if (next <= answer.rowCount && !page.isFull) page.continueAt({ index: next, mark });
    if (answer.rowCount === 0 || page.isFull || next <= answer.rowCount)
      page.note(`${count(answer.rowCount, 'row')} in all`);
    page.note(...answer.notes);
  },
});
