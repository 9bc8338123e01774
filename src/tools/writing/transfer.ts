import { copyRequest, moveRequest } from '../../changes/requests.js';
import { showName } from '../../text/format.js';
import { common, defineTool, text } from '../tool.js';

const ends = {
  from: common.path,
  to: text('The full new path, or a folder with / at the end'),
  overwrite: common.overwrite,
};

export const moveFileTool = defineTool({
  name: 'move_file',
  description: 'Move or rename a file, link or directory, creating parent folders.',
  effect: 'change',
  arguments: ends,
  async run(args, { change, page }) {
    const { result: target } = await change(moveRequest(args));
    page.answer(`Successfully moved ${showName(args.from)} to ${showName(target)}`);
  },
});

export const copyFileTool = defineTool({
  name: 'copy_file',
  description:
    'Copy a file or a whole directory, creating parent folders. From "a.zip/" it unpacks; to a .zip or .tar.gz name it packs.',
  effect: 'replace',
  arguments: ends,
  async run(args, { change, page }) {
    const { result: target } = await change(copyRequest(args));
    page.answer(`Successfully copied ${showName(args.from)} to ${showName(target)}`);
  },
});
