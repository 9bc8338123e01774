import { parseFlags } from '../config/flags.js';
import { badConfig } from '../config/values.js';
import { toReportable } from '../tools/dispatcher.js';
import { VERSION } from '../version.js';
import { call } from './call.js';
import { check } from './check.js';
import type { Command } from './command.js';
import { doctor } from './doctor.js';
import { helpText } from './help.js';
import { diff, history, show } from './history.js';
import { prune } from './prune.js';
import { serve } from './serve.js';
import { setup } from './setup.js';
import { print, warn } from './terminal.js';
import { undoCommand } from './undo.js';

const COMMANDS: readonly Command[] = [setup, doctor, check, call, history, show, diff, undoCommand, prune];

async function main(argv: string[]): Promise<number> {
  const flags = parseFlags(argv, process.cwd());
  const [first, ...operands] = flags.positionals;
  if (flags.help || flags.version) {
    print(flags.help ? helpText(COMMANDS) : `filejack ${VERSION}`);
    return 0;
  }
  const command = COMMANDS.find(({ name }) => name === first);
  const stray = Object.keys(flags.options).find((flag) => !command?.flags?.some((known) => known === flag));
  if (stray)
    throw badConfig(
      `--${stray} is not a flag of ${command ? `"filejack ${command.name}"` : 'the server'}.`,
      'Run "filejack --help" for more.',
    );
  // A reader such as `head` may stop early.
  if (command) process.stdout.on('error', () => process.exit(0));
  return command ? command.run(operands, flags) : serve(flags);
}

// A closed stderr must not take the server with it.
process.stderr.on('error', () => {});
main(process.argv.slice(2))
  .catch((failure: unknown) => {
    const { code, message, resolution } = toReportable(failure);
    warn(`filejack: ${message}\n${resolution}`);
    return code === 'INVALID_CONFIG' ? 2 : 1;
  })
  .then((status) => {
    process.exitCode = status;
  });
