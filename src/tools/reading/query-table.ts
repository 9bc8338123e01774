import type { Fields } from '../../position.js';
import { queryTable } from '../../tables/query-table.js';
import { showRow, showTable } from '../../tables/table-text.js';
import { count } from '../../text/format.js';
import { common, defineTool, optionalText } from '../tool.js';

/** Enough rows to fill a page, in units of the page's block size. */
const BLOCKS_ASKED = 5;
/** The column names are line 0 of the whole answer. */
const TABLE_POSITION = { line: 'number', fingerprint: 'identity' } as const satisfies Fields;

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
    const { from, add, stopAt } = page.lines().open(TABLE_POSITION);
    const first = from?.line ?? 0;
    const bytes = BLOCKS_ASKED * page.blockBytes + page.alreadySent;
    const window = { from: Math.max(0, first - 1), bytes, fingerprint: from?.fingerprint };
    const answer = await queryTable(locate(args.path), args, job, window);
    const { fingerprint } = answer;
    const lines =
      answer.kind === 'tables'
        ? answer.tables.flatMap((table, index) => [...(index > 0 ? [''] : []), ...showTable(table)]).slice(first)
        : [...(first === 0 ? [answer.columns] : []), ...answer.rows].map(showRow);
    for (const [offset, line] of lines.entries()) if (!add(line, { line: first + offset, fingerprint })) break;
    if (answer.kind === 'tables') return answer.tables.length === 0 && page.answer('The database has no tables.');
    const next = first + lines.length;
    if (next <= answer.rowCount) stopAt({ line: next, fingerprint });
    if (answer.rowCount === 0 || page.isFull || next <= answer.rowCount)
      page.note(`${count(answer.rowCount, 'row')} in all`);
    page.note(...answer.notes);
  },
});
