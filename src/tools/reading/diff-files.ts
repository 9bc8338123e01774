import { diffFiles } from '../../read/diff-files.js';
import { common, defineTool, integer } from '../tool.js';

export const diffFilesTool = defineTool({
  name: 'diff_files',
  description: 'A unified diff of the text of two files or documents.',
  effect: 'read',
  arguments: {
    from: common.path,
    to: common.path,
    context_lines: integer(0, 'Default 3', 1000),
    cursor: common.cursor,
  },
  async run({ from, to, context_lines }, { locate, page, job }) {
    const { diff, verdict } = await diffFiles(locate(from), locate(to), context_lines, job);
    page.answer(verdict ?? diff);
  },
});
