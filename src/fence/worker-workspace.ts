import { AccessPolicy } from '../policy/access-policy.js';
import { Disk } from './disk.js';
import { type Root, Workspace } from './workspace.js';

/** As much of a workspace as can be sent to a thread. The rules on paths stay behind, so send it only paths that have passed them. */
export interface WorkspaceSetup {
  readonly roots: readonly Root[];
  readonly portable: boolean;
  readonly maxFileSize: number;
}

export function setupOf({ roots, disk, policy }: Workspace): WorkspaceSetup {
  return { roots, portable: !disk.pinning.raceFree, maxFileSize: policy.options.max_file_size ?? 0 };
}

/** It pins folders and follows no links, as the original does, and makes no exception for any private key. */
export function workspaceFrom({ roots, portable, maxFileSize }: WorkspaceSetup): Workspace {
  return new Workspace(new Disk({ portable }), new AccessPolicy({ max_file_size: maxFileSize }), roots);
}
