import { readLines } from '../../read/read-lines.js';
import { common, defineTool, flag, integer } from '../tool.js';

export const readLinesTool = defineTool({
  name: 'read_lines',
  description: 'Read a range of lines, or the last ones. Fast anywhere in a huge log.',
  effect: 'read',
  arguments: {
    path: common.path,
    start_line: integer(1, '1-based'),
    end_line: integer(1, 'Inclusive'),
    tail: integer(0, 'The last N lines, instead of a range'),
    line_numbers: flag(),
    encoding: common.encoding,
    cursor: common.cursor,
  },
  async run(args, { locate, page, job }) {
    page.note(...(await readLines(locate(args.path), args, page, job)));
  },
});
