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
    const keys = [...data.directories.map((name) => `d${name}`), ...data.files.map((name) => `f${name}`)];
    await page.recall([keys]);
    const from = page.from?.path ?? '';
    keys.every((key) => key < from || page.add(key[0] + JSON.stringify(key.slice(1)), { path: key }));
  },
});
