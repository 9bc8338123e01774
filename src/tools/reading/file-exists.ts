import { exists } from '../../read/metadata.js';
import { common, defineTool } from '../tool.js';

export const fileExistsTool = defineTool({
  name: 'file_exists',
  description: 'Whether a file or directory exists: true or false.',
  effect: 'read',
  arguments: { path: common.path },
  run: async ({ path }, { locate, page, job }) => void page.answer(String(await exists(locate(path), job))),
});
