import { writeRequest } from '../../changes/requests.js';
import { showName } from '../../text/format.js';
import { common, defineTool, flag, optionalText, text } from '../tool.js';

export const writeFileTool = defineTool({
  name: 'write_file',
  description: 'Create or overwrite a file, and its parent folders. To change a part, use edit_file.',
  effect: 'replace',
  arguments: {
    path: common.path,
    content: text(),
    encoding: optionalText('Default: the file\'s own, or UTF-8. "base64" writes bytes'),
    executable: flag(),
    if_hash: common.if_hash,
  },
  async run(args, { change, page }) {
    const { result } = await change(writeRequest(args));
    page.answer(`Successfully wrote ${result} bytes to ${showName(args.path)}`);
  },
});
