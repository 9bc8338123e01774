import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { RootStatus, Workspace } from '../fence/workspace.js';

export function describeRoots(workspace: Workspace): (RootStatus & { uri: string; name: string })[] {
  return workspace.status().map((root) => ({
    ...root,
    uri: pathToFileURL(root.path).href,
    name: root.name ?? (basename(root.path) || root.path),
  }));
}
