import * as z from 'zod';
import { listFolderOrArchive } from '../../search/archive-listing.js';
import type { ListedEntry } from '../../search/list-directory.js';
import { count, formatSize, showName } from '../../text/format.js';
import { reportSearch } from '../search-report.js';
import { common, defineTool, flag, integer } from '../tool.js';

const SUFFIX = { file: '', dir: '/', link: '@', special: '|' };

function format({ path, kind, size, modifiedMs, holds }: ListedEntry): string {
  const name = showName(path) + SUFFIX[kind];
  if (!holds && modifiedMs === undefined) return name;
  const facts = [
    holds && `${holds.complete ? '' : 'at least '}${count(holds.files, 'file')}`,
    size !== undefined && (holds || kind === 'file') && formatSize(size),
    modifiedMs !== undefined && `${new Date(modifiedMs).toISOString().slice(0, -8)}Z`,
  ];
  return `${name}  (${facts.filter(Boolean).join(', ')})`;
}

export const listDirectoryTool = defineTool({
  name: 'list_directory',
  description:
    'List a directory or archive; folders end in /, links in @. With recursive it goes level by level and counts the files in each folder, so the first page is an overview of any tree.',
  effect: 'read',
  arguments: {
    path: common.scope,
    recursive: flag(),
    max_depth: integer(1, 'Levels to list'),
    details: flag('Sizes, folder totals and times'),
    sort: z.enum(['name', 'size', 'modified']).describe('Largest or newest first').optional(),
    include_ignored: common.include_ignored,
    cursor: common.cursor,
  },
  async run(args, { locate, page, job }) {
    const place = locate(args.path);
    const summary = await listFolderOrArchive(place, args, page.lines(format), job);
    reportSearch(page, summary, { none: 'No entries' });
  },
});
