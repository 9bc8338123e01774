import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { RootStatus, Workspace } from '../../fence/workspace.js';
import { common, defineTool } from '../tool.js';

export function describeRoots(workspace: Workspace): (RootStatus & { uri: string; name: string })[] {
  return workspace.status().map((root) => ({
    ...root,
    uri: pathToFileURL(root.path).href,
    name: root.name ?? (basename(root.path) || root.path),
  }));
}

export const rootsListTool = defineTool({
  name: 'roots_list',
  description: 'The allowed directories, where each came from, and whether it is writable and available.',
  effect: 'read',
  arguments: { cursor: common.cursor },
  run(_, { workspace, page }) {
    page.add(JSON.stringify({ roots: describeRoots(workspace) }));
    if (workspace.roots.length === 0) page.note(workspace.outside('').resolution);
  },
});
