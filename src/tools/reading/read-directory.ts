import type { Fields } from '../../position.js';
import { readFolderOrArchive } from '../../search/archive-listing.js';
import { common, defineTool } from '../tool.js';

const NAME_POSITION = { isFile: 'boolean', name: 'string' } as const satisfies Fields;

export const readDirectoryTool = defineTool({
  name: 'read_directory',
  description: 'The names of the files and directories in one directory, as JSON.',
  effect: 'read',
  arguments: { path: common.scope, cursor: common.cursor },
  async run({ path }, { locate, page, job }) {
    const data = await readFolderOrArchive(locate(path), job);
    const sink = page.open(NAME_POSITION);
    const { isFile: isInFiles = false, name: fromName = '' } = sink.from ?? {};
    // Folders come first, and each list is in name order.
    const directories = isInFiles ? [] : data.directories.filter((name) => name >= fromName);
    const files = isInFiles ? data.files.filter((name) => name >= fromName) : data.files;
    page.frameWith((count) =>
      JSON.stringify({
        success: true,
        data: {
          ...data,
          files: files.slice(0, Math.max(0, count - directories.length)),
          directories: directories.slice(0, count),
        },
      }),
    );
    const send = (names: string[], isFile: boolean): boolean =>
      names.every((name) => sink.add(`,${JSON.stringify(name)}`, { isFile, name }));
    if (send(directories, false)) send(files, true);
  },
});
