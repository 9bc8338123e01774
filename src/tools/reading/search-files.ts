import { findInFolderOrArchive } from '../../search/archive-listing.js';
import { type Duplicates, findDuplicates } from '../../search/duplicates.js';
import type { FoundFile } from '../../search/find-files.js';
import { count, formatSize, showName } from '../../text/format.js';
import { reportSearch } from '../search-report.js';
import { common, defineTool, flag, integer, text } from '../tool.js';

export const searchFilesTool = defineTool({
  name: 'search_files',
  description: 'Find files and folders by name, or duplicates.',
  effect: 'read',
  arguments: {
    path: common.scope,
    pattern: text('A glob. With no "/" it matches names at any depth: *.ts, *report*, src/**/*.{js,ts}').optional(),
    duplicates: flag('Group files with the same content'),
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
    if (args.duplicates) {
      const formatSet = ({ paths, size, wasted }: Duplicates): string => {
        const names = paths.map((path) => `\n  ${format({ path, isDirectory: false })}`).join('');
        return `${formatSize(wasted)} wasted by ${paths.length} files of ${formatSize(size)}:${names}`;
      };
      const summary = await findDuplicates(place, args, page.lines(formatSet), job);
      const total = `${count(summary.found, 'set')} of duplicates, wasting ${formatSize(summary.wasted)}`;
      return reportSearch(page, summary, { none: 'No duplicates', total, limit: 'max_results' });
    }
    const summary = await findInFolderOrArchive(place, args, page.lines(format), job);
    reportSearch(page, summary, {
      none: 'No matches',
      total: count(summary.found, 'match', 'matches'),
      limit: 'max_results',
    });
  },
});
