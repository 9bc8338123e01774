import { planAppend } from '../../changes/ops/write.js';
import { showName } from '../../text/format.js';
import { common, defineTool, optionalText, text } from '../tool.js';

export const appendFileTool = defineTool({
  name: 'append_file',
  description: 'Add text to the end of a file, creating it if needed. No newline is added.',
  effect: 'change',
  arguments: { path: common.path, content: text(), encoding: optionalText() },
  async run({ path, content, encoding }, { change, page }) {
    const { result } = await change({ targets: [path], build: (plan) => planAppend(plan, path, content, encoding) });
    page.add(`Successfully appended ${result} bytes to ${showName(path)}`);
  },
});
