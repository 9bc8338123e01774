import { cursorPaths, findInFolderOrArchive } from '../../search/archive-listing.js';
import type { FoundFile } from '../../search/find-files.js';
import { count, showName } from '../../text/format.js';
import { reportSearch } from '../search-report.js';
import { common, defineTool, flag, integer, text } from '../tool.js';

export const searchFilesTool = defineTool({
  name: 'search_files',
  description: 'Find files and folders by name.',
  effect: 'read',
  arguments: {
    path: common.scope,
    pattern: text('A glob. With no "/" it matches names at any depth: *.ts, *report*, src/**/*.{js,ts}'),
    recursive: flag('Default true'),
    max_results: integer(1),
    exclude: common.exclude,
    include_ignored: common.include_ignored,
    cursor: common.cursor,
  },
  async run(args, { locate, workspace, page, job }) {
    const format = ({ path, isDirectory }: FoundFile): string =>
      showName(workspace.display(path)) + (isDirectory ? '/' : '');
    const place = locate(args.path);
    await page.recall(cursorPaths(place, job));
    const summary = await findInFolderOrArchive(
      place,
      args,
      { from: page.from, add: (file, at) => page.addLine(format(file), at) },
      job,
    );
    reportSearch(page, summary, {
      none: 'No matches',
      total: count(summary.found, 'match', 'matches'),
      limit: 'max_results',
    });
  },
});
