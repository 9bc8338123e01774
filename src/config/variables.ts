import { nearest } from '../text/names.js';
import { SETTING_NAMES, type SettingName, variableOf } from './settings.js';
import { type Assignment, assign, badConfig, fromText } from './values.js';

export type Environment = Readonly<Record<string, string | undefined>>;

const ONE_ROOT = 'FILEJACK_BASE_PATH';
const VARIABLES = new Map<string, SettingName>([
  [ONE_ROOT, 'allowed_paths'],
  ['FILEJACK_ALLOWED_ROOTS', 'allowed_paths'],
  ['SWI_MCP_ALLOWED_ROOTS', 'allowed_paths'],
  ...SETTING_NAMES.map((name) => [variableOf(name), name] as const),
]);

/** An empty variable counts as unset. */
export function readVariables(env: Environment, only?: SettingName): Assignment[] {
  return [...VARIABLES].flatMap(([variable, name]) => {
    const text = env[variable];
    if (!text?.trim() || (only && name !== only)) return [];
    const isOneRoot = variable === ONE_ROOT;
    return assign(
      name,
      fromText(name, text, { splitPaths: !isOneRoot }),
      variable,
      isOneRoot ? process.cwd() : undefined,
    );
  });
}

/** A misspelt restriction would silently not hold. Other names with our prefix may be someone else's. */
export function refuseMisspelt(env: Environment): void {
  const prefix = 'FILEJACK_';
  const known = [...VARIABLES.keys(), 'FILEJACK_CONFIG']
    .filter((name) => name.startsWith(prefix))
    .map((name) => name.slice(prefix.length));
  for (const variable of Object.keys(env).filter((name) => name.startsWith(prefix))) {
    const name = variable.slice(prefix.length);
    const [near] = known.includes(name) || name.length < 6 ? [] : nearest(name, known);
    if (near) throw badConfig(`Unknown variable ${variable}. Did you mean ${prefix}${near}?`);
  }
}
