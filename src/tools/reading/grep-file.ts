import * as z from 'zod';
import { grep, type SentHit } from '../../search/grep.js';
import { count, showName } from '../../text/format.js';
import { patternHint, reportSearch } from '../search-report.js';
import { common, defineTool, flag, integer, text } from '../tool.js';

export const grepFileTool = defineTool({
  name: 'grep_file',
  description:
    'Search the text of one file or a whole tree, documents and huge logs included. Gives "line:text" grouped by file, with totals. For a common word, start with mode "count".',
  effect: 'read',
  searches: true,
  arguments: {
    path: common.scope,
    pattern: text('A ripgrep regex; spans lines only with \\n or [\\s\\S]'),
    literal: flag('The pattern is plain text'),
    ignore_case: common.ignore_case,
    whole_word: common.whole_word,
    context_lines: integer(0, undefined, 1000),
    before: integer(0, undefined, 1000),
    after: integer(0, undefined, 1000),
    max_matches: integer(1, 'For the whole search'),
    mode: z
      .enum(['lines', 'files', 'count', 'summary', 'definitions'])
      .describe('summary: group similar log lines. definitions: where a name is defined')
      .optional(),
    glob: common.glob,
    exclude: common.exclude,
    include_ignored: common.include_ignored,
    cursor: common.cursor,
  },
  async run(args, { locate, workspace, page, job }) {
    const name = (path: string): string => showName(workspace.display(path));
    let lastPart: string | undefined;
    const format = ({
      path,
      line,
      text,
      isContext,
      count: lines,
      last,
      part,
      endLine,
      continuesFile,
    }: SentHit): string => {
      if (line === undefined) return lines === undefined ? name(path) : `${name(path)}:${lines}`;
      if (last) {
        const from = path === place.path ? line : `${name(path)}:${line}`;
        const to = last.path !== path ? ` to ${name(last.path)}:${last.line}` : last.line > line ? `-${last.line}` : '';
        return `${lines}x at ${from}${to}: ${text}`;
      }
      if (endLine) return `${name(path)}:${line}-${endLine} ${part}: ${text}`;
      const startsFile = !continuesFile;
      if (page.isEmpty && !startsFile) page.note(`the first lines are from ${name(path)}`);
      const partHeading = part && (startsFile || part !== lastPart) ? `[${part}]\n` : '';
      lastPart = part;
      return `${startsFile ? `${name(path)}\n` : ''}${partHeading}${line}${isContext ? '-' : ':'}${text}`;
    };
    const place = locate(args.path);
    const summary = await grep(place, args, page.lines(format), job);
    const files = count(summary.files ?? 0, 'file');
    const found = count(summary.found, args.mode === 'definitions' ? 'definition' : 'matching line');
    const groups = summary.groups ? `, in ${count(summary.groups, 'group')} (count, first-last line, sample)` : '';
    const total = args.mode === 'files' ? files : `${found} in ${files}${groups}`;
    reportSearch(page, summary, {
      none: args.mode === 'definitions' ? 'No definitions' : 'No matches',
      total,
      limit: 'max_matches',
      hint: patternHint(args.pattern, !args.literal, 'literal'),
    });
  },
});
