import { appendRequest } from '../../changes/requests.js';
import { showName } from '../../text/format.js';
import { common, defineTool, optionalText, text } from '../tool.js';

export const appendFileTool = defineTool({
  name: 'append_file',
  description: 'Add text to the end of a file, creating it if needed. No newline is added.',
  effect: 'change',
  arguments: { path: common.path, content: text(), encoding: optionalText() },
  async run(args, { change, page }) {
    const { result } = await change(appendRequest(args));
    page.answer(`Successfully appended ${result} bytes to ${showName(args.path)}`);
  },
});
