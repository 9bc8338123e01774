import { createEngine } from '../../src/config/engine.ts';
import { assignAll, mergeConfig } from '../../src/config/load.ts';
import { platform } from '../../src/fence/platform/current.ts';
import type { Platform } from '../../src/fence/platform/platform.ts';
import { findTool } from '../../src/tools/catalog.ts';
import { type Arguments, parseResult, scratch } from '../support/harness.ts';

/** The tools on a real folder, with some of this platform's answers replaced by those of another. */
export function simulated(root: string, answers: Partial<Platform>) {
  const config = mergeConfig([assignAll({ allowed_paths: [root], state_dir: scratch() })], undefined);
  const { dispatcher, operatorWorkspace } = createEngine(config, { ...platform, ...answers });
  return async (name: string, args: Arguments = {}) =>
    parseResult(
      await dispatcher.call({ tool: findTool(name), args, workspace: operatorWorkspace(), caller: {}, quiet: true }),
    );
}
