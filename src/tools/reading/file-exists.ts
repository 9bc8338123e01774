import { common, defineTool } from '../tool.js';

export const fileExistsTool = defineTool({
  name: 'file_exists',
  description: 'Whether a file or directory exists: true or false.',
  effect: 'read',
  arguments: { path: common.path },
  run: ({ path }, { locate, page }) => page.add(String(locate(path).entry !== undefined)),
});
