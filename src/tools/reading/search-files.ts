import { type FileJackError, invalid } from '../../errors.js';
import type { Position } from '../../position.js';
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
      const add = ({ paths, size, wasted }: Duplicates, at: Position): boolean => {
        const names = paths.map((path) => `\n  ${format({ path, isDirectory: false })}`).join('');
        return page.addLine(
          `${formatSize(wasted)} wasted by ${paths.length} files of ${formatSize(size)}:${names}`,
          at,
        );
      };
      const summary = await findDuplicates(place, args, { from: page.from, add }, job);
      const total = `${count(summary.found, 'set')} of duplicates, wasting ${formatSize(summary.wasted)}`;
      return reportSearch(page, summary, { none: 'No duplicates', total, limit: 'max_results' });
    }
    const { pattern } = args;
    if (pattern === undefined) throw missingPattern();
    const summary = await findInFolderOrArchive(
      place,
      { ...args, pattern },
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

export function missingPattern(): FileJackError {
  return invalid(
    "Invalid parameters for search_files: missing field 'pattern'.",
    'Give a glob, such as *.ts, or set duplicates.',
  );
}
