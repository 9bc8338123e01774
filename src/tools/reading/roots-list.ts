import { describeRoots } from '../roots.js';
import { common, defineTool } from '../tool.js';

export const rootsListTool = defineTool({
  name: 'roots_list',
  description: 'The allowed directories, where each came from, and whether it is writable and available.',
  effect: 'read',
  arguments: { cursor: common.cursor },
  run(_, { workspace, page }) {
    page.answer(JSON.stringify({ roots: describeRoots(workspace) }));
    if (workspace.roots.length === 0) page.note(workspace.outside('').resolution);
  },
});
