import { parseArgs } from 'node:util';
import { nearest } from '../text/names.js';
import { flagOf, SETTING_NAMES, SETTINGS } from './settings.js';
import { type Assignment, assign, badConfig, fromText } from './values.js';

export interface Flags {
  assignments: Assignment[];
  positionals: string[];
  config: string | undefined;
  /** The flags that belong to one command or another. A flag with no value is the empty string. */
  options: Partial<Record<CommandFlag, string>>;
  help: boolean;
  version: boolean;
}

const COMMAND_FLAGS = ['since', 'dry-run', 'yes', 'all', 'write'] as const;
export type CommandFlag = (typeof COMMAND_FLAGS)[number];

const BY_FLAG = new Map(SETTING_NAMES.map((name) => [flagOf(name), name]));

export function parseFlags(argv: readonly string[], cwd: string): Flags {
  const valued = ['config', 'since', ...SETTING_NAMES.filter((name) => SETTINGS[name].kind !== 'boolean').map(flagOf)];
  const options = Object.fromEntries(valued.map((flag) => [flag, { type: 'string' } as const]));
  const flags: Flags = {
    assignments: [],
    positionals: [],
    config: undefined,
    options: {},
    help: false,
    version: false,
  };
  const { tokens } = parseArgs({ args: [...argv], options, strict: false, allowPositionals: true, tokens: true });
  for (const token of tokens) {
    if (token.kind === 'positional') flags.positionals.push(token.value);
    if (token.kind !== 'option') continue;
    const { name: flag, rawName, value } = token;
    if (valued.includes(flag) && (value === undefined || (!token.inlineValue && value.startsWith('--'))))
      throw badConfig(`${rawName} needs a value.`);
    const name = BY_FLAG.get(flag);
    // Taken for a directory, the "false" of "--allow-symlinks false" would leave links allowed.
    const next = argv[token.index + 1] ?? '';
    if (name && value === undefined && typeof fromText(name, next) === 'boolean')
      throw badConfig(`${rawName} takes its value after "=": write ${rawName}=${next}, or ./${next} for a directory.`);
    const commandFlag = COMMAND_FLAGS.find((known) => known === (flag === 'y' ? 'yes' : flag));
    const negated = flag.startsWith('no-') && value === undefined ? BY_FLAG.get(flag.slice(3)) : undefined;
    if (name)
      flags.assignments.push(
        assign(name, value === undefined || fromText(name, value, { splitPaths: false }), rawName, cwd),
      );
    else if (negated) flags.assignments.push(assign(negated, false, rawName, cwd));
    else if (flag === 'http' && value === undefined) flags.assignments.push(assign('transport', 'http', rawName, cwd));
    else if (flag === 'config' && flags.config === undefined) flags.config = value;
    else if (flag === 'config') throw badConfig('--config is given twice.');
    else if (commandFlag && (value === undefined || valued.includes(flag))) flags.options[commandFlag] = value ?? '';
    else if (flag === 'help' || flag === 'h') flags.help = true;
    else if (flag === 'version' || flag === 'v') flags.version = true;
    else {
      const [near] = nearest(flag, [...BY_FLAG.keys(), ...COMMAND_FLAGS, 'config', 'http', 'help', 'version']);
      throw badConfig(`Unknown flag ${rawName}.${near ? ` Did you mean --${near}?` : ''}`);
    }
  }
  return flags;
}
