import { readLines } from '../../read/read-lines.js';
import { common, defineTool, flag, integer } from '../tool.js';

/** The operation checks the range, since a positive `tail` makes the other two irrelevant. */
const line = (description: string): ReturnType<typeof integer> => integer(Number.MIN_SAFE_INTEGER, description);

export const lineRange = { start_line: line('1-based'), end_line: line('Inclusive'), tail: line('The last N lines') };

export const readLinesTool = defineTool({
  name: 'read_lines',
  description: 'Read a range of lines, or the last ones. Fast anywhere in a huge log.',
  effect: 'read',
  arguments: {
    path: common.path,
    ...lineRange,
    line_numbers: flag(),
    encoding: common.encoding,
    cursor: common.cursor,
  },
  async run(args, { locate, page, job }) {
    page.note(...(await readLines(locate(args.path), args, page.openText(), job)));
    if (page.isFull && Number(args.tail) > 0)
      page.note('the very last lines are on a later page; a smaller tail shows them at once');
  },
});
