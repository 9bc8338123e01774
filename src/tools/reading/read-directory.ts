import { readFolderOrArchive } from '../../search/archive-listing.js';
import { common, defineTool } from '../tool.js';

export const readDirectoryTool = defineTool({
  name: 'read_directory',
  description: 'The names of the files and directories in one directory, as JSON.',
  effect: 'read',
  arguments: { path: common.scope, cursor: common.cursor },
  async run({ path }, { locate, page, job }) {
    const data = await readFolderOrArchive(locate(path), job);
    const { index: fromList = 0, path: fromName = '' } = page.from ?? {};
    // Folders come first, and each list is in name order.
    const directories = fromList ? [] : data.directories.filter((name) => name >= fromName);
    const files = fromList ? data.files.filter((name) => name >= fromName) : data.files;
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
    const send = (names: string[], index: number): boolean =>
      names.every((name) => page.add(`,${JSON.stringify(name)}`, { index, path: name }));
    if (send(directories, 0)) send(files, 1);
  },
});
