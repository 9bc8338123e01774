import { createEngine } from '../config/engine.js';
import { assignAll, mergeConfig } from '../config/load.js';
import type { Settings } from '../config/settings.js';
import type { Workspace } from '../fence/workspace.js';
import type { Engine } from '../mcp/engine.js';
import { AccessPolicy, type AccessPolicyOptions } from '../policy/access-policy.js';

/** A policy, or any of the settings that `loadConfig` gives. `allowed_paths` are the roots. */
export type Access = AccessPolicy | Partial<Settings> | AccessPolicyOptions;

export interface CallOptions {
  signal?: AbortSignal;
}

export function engineFor(access: Access, more: Partial<Settings> = {}): Engine {
  const settings = { ...(access instanceof AccessPolicy ? access.options : access), ...more } as Partial<Settings>;
  return createEngine(mergeConfig([assignAll(settings)], undefined));
}

export async function readyWorkspace(engine: Engine): Promise<Workspace> {
  const workspace = engine.operatorWorkspace();
  await workspace.mounts.probe();
  return workspace;
}
