import type * as z from 'zod';
import { createEngine } from '../config/engine.js';
import { assignAll, type Config, mergeConfig } from '../config/load.js';
import type { Settings } from '../config/settings.js';
import { badConfig } from '../config/values.js';
import { readVariables } from '../config/variables.js';
import { invalid } from '../errors.js';
import type { Workspace } from '../fence/workspace.js';
import { Job } from '../job.js';
import type { Engine } from '../mcp/engine.js';
import { AccessPolicy, type AccessPolicyOptions } from '../policy/access-policy.js';
import { parseArguments } from '../tools/arguments.js';
import type { Tool } from '../tools/tool.js';

/** A policy, some settings, or what `loadConfig` gave. `allowed_paths` are the roots. */
export type Access = AccessPolicy | Config | Partial<Settings> | AccessPolicyOptions;

export interface CallOptions {
  signal?: AbortSignal;
}

/** Checks a method's arguments as those of its tool. `given` are the positional ones, by the tool's names for them. */
export function callOf<Shape extends z.ZodRawShape>(
  tool: Tool<Shape>,
  given: object,
  options: object | undefined,
): { args: z.output<z.ZodObject<Shape>>; job: Job } {
  if (typeof (options ?? {}) !== 'object')
    throw invalid(`The options of ${tool.name} must be an object.`, 'Pass {name: value}.');
  const { signal, ...rest }: CallOptions = options ?? {};
  if (signal != null && !(signal instanceof EventTarget))
    throw invalid('signal must be an AbortSignal.', 'Pass controller.signal.');
  return { args: parseArguments(tool, { ...rest, ...given }), job: new Job({ signal }) };
}

export function engineFor(access: Access, more: Partial<Settings> = {}): Engine {
  if (typeof access !== 'object' || access === null)
    throw badConfig('The settings must be an object.', 'Pass {allowed_paths: [DIR]}.');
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
