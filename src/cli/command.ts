import { createEngine } from '../config/engine.js';
import type { CommandFlag, Flags } from '../config/flags.js';
import { type Config, resolveConfig } from '../config/load.js';
import { assign, badConfig } from '../config/values.js';
import type { FileJackError } from '../errors.js';
import type { Workspace } from '../fence/workspace.js';
import type { Engine } from '../mcp/engine.js';
import { RootSource } from '../mcp/root-source.js';

export interface Command {
  readonly name: string;
  readonly operands: string;
  readonly summary: string;
  readonly flags?: readonly CommandFlag[];
  /** Gives the exit status. */
  run(operands: string[], flags: Flags): number | Promise<number>;
}

export function misuse({ name, operands }: Command): FileJackError {
  return badConfig(`Usage: filejack ${name} ${operands}`, 'Run "filejack --help" for more.');
}

export function configFrom(flags: Flags, directories: string[] = []): Config {
  const given = assign('allowed_paths', directories, 'command line', process.cwd());
  return resolveConfig([given, ...flags.assignments], { file: flags.config });
}

/** What a server with these settings would give a client that has no roots of its own. */
export function startFrom(
  flags: Flags,
  directories?: string[],
): { config: Config; engine: Engine; workspace: Workspace } {
  const config = configFrom(flags, directories);
  const engine = createEngine(config);
  const workspace =
    config.settings.transport === 'http' ? engine.operatorWorkspace() : new RootSource(engine, undefined).known();
  return { config, engine, workspace };
}
