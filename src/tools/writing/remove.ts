import { removeRequest } from '../../changes/requests.js';
import { showName } from '../../text/format.js';
import { common, defineTool, flag } from '../tool.js';

export const removeDirectoryTool = defineTool({
  name: 'remove_directory',
  description: 'Remove a directory of any size. It can be undone unless permanent.',
  effect: 'replace',
  arguments: { path: common.path, recursive: flag('Also what it holds'), permanent: common.permanent },
  async run(args, { change, page }) {
    await change(removeRequest(args, 'directory'));
    page.answer(`Successfully removed directory ${showName(args.path)}`);
  },
});

export const deleteFileTool = defineTool({
  name: 'delete_file',
  description: 'Delete a file or a link. It can be undone unless permanent.',
  effect: 'replace',
  arguments: { path: common.path, permanent: common.permanent },
  async run(args, { change, page }) {
    await change(removeRequest(args, 'file'));
    page.answer(`Successfully deleted ${showName(args.path)}`);
  },
});
