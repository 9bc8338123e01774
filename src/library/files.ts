import { createEngine } from '../config/engine.js';
import { assignAll, type Config, mergeConfig } from '../config/load.js';
import type { Settings } from '../config/settings.js';
import { readVariables } from '../config/variables.js';
import type { Workspace } from '../fence/workspace.js';
import type { Engine } from '../mcp/engine.js';
import { AccessPolicy, type AccessPolicyOptions } from '../policy/access-policy.js';

/** A policy, some settings, or what `loadConfig` gave. `allowed_paths` are the roots. */
export type Access = AccessPolicy | Config | Partial<Settings> | AccessPolicyOptions;

export interface CallOptions {
  signal?: AbortSignal;
}

export function engineFor(access: Access, more: Partial<Settings> = {}): Engine {
  const { settings, file } =
    'settings' in access ? access : { settings: access instanceof AccessPolicy ? access.options : access };
  // Sharing the server's state folder means sharing its locks and its history.
  const layers = [assignAll(more), assignAll(settings as Partial<Settings>), readVariables(process.env, 'state_dir')];
  return createEngine(mergeConfig(layers, file));
}

export async function readyWorkspace(engine: Engine): Promise<Workspace> {
  const workspace = engine.operatorWorkspace();
  await workspace.mounts.probe();
  return workspace;
}
