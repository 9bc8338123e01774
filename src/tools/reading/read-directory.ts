import { readDirectory } from '../../search/read-directory.js';
import { common, defineTool } from '../tool.js';

export const readDirectoryTool = defineTool({
  name: 'read_directory',
  description: 'The names of the files and directories in one directory, as JSON.',
  effect: 'read',
  arguments: { path: common.path, cursor: common.cursor },
  run({ path }, { locate, page }) {
    const data = readDirectory(locate(path));
    // A piece is one letter for its list, in place of a comma, and then the name as JSON.
    const namesIn = (pieces: string[], list: string): string[] =>
      pieces.filter((piece) => piece[0] === list).map((piece) => JSON.parse(piece.slice(1)));
    page.frameWith((pieces) =>
      JSON.stringify({
        success: true,
        data: { ...data, files: namesIn(pieces, 'f'), directories: namesIn(pieces, 'd') },
      }),
    );
    const from = page.from?.path ?? '';
    const send = (list: string, names: string[]): boolean =>
      names.every((name) => list + name < from || page.add(list + JSON.stringify(name), { path: list + name }));
    if (send('d', data.directories)) send('f', data.files);
  },
});
