import { readFolderOrArchive } from '../../search/archive-listing.js';
import { common, defineTool } from '../tool.js';

export const readDirectoryTool = defineTool({
  name: 'read_directory',
  description: 'The names of the files and directories in one directory, as JSON.',
  effect: 'read',
  arguments: { path: common.scope, cursor: common.cursor },
  async run({ path }, { locate, page, job }) {
    const data = await readFolderOrArchive(locate(path), job);
    // A piece is one letter for its list, in place of a comma, and then the name as JSON.
    const namesIn = (pieces: string[], list: string): string[] =>
      pieces.filter((piece) => piece[0] === list).map((piece) => JSON.parse(piece.slice(1)));
    page.frameWith((pieces) =>
      JSON.stringify({
        success: true,
        data: { ...data, files: namesIn(pieces, 'f'), directories: namesIn(pieces, 'd') },
      }),
    );
    // Folders come first, and each list is in name order. A cursor's index says which list it is in.
    const { index: fromList = 0, path: fromName = '' } = page.from ?? {};
    [data.directories, data.files].every((names, index) =>
      names.every(
        (name) =>
          index < fromList ||
          (index === fromList && name < fromName) ||
          page.add((index === 0 ? 'd' : 'f') + JSON.stringify(name), { index, path: name }),
      ),
    );
  },
});
