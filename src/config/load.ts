import { dirname } from 'node:path';
import { operatorFileExists, reallyHolds, realSpelling } from '../fence/operator-files.js';
import { rootProblem } from '../policy/protected.js';
import { nearest } from '../text/names.js';
import { readConfigFile } from './file.js';
import { type Merge, SETTING_NAMES, SETTINGS, type SettingName, type Settings } from './settings.js';
import { type Assignment, assign, badConfig, localPaths } from './values.js';
import { type Environment, readVariables, refuseMisspelt } from './variables.js';

export interface Config {
  readonly settings: Settings;
  /** Where each setting came from. It is empty for a default. */
  readonly sources: Readonly<Record<SettingName, string[]>>;
  /** The config file that was read, if any. */
  readonly file: string | undefined;
  /** True if `allowed_paths` came from a `filejack.json` that nobody named. On stdio they then only narrow. */
  readonly rootsWereFound?: boolean;
}

export interface ConfigSources {
  /** The config file. By default `FILEJACK_CONFIG`, or else `filejack.json` in `cwd`, which may only restrict. */
  file?: string | undefined;
  env?: Environment;
  cwd?: string;
}

const MERGES: Record<Exclude<Merge, 'first'>, (values: never[]) => unknown> = {
  union: (lists: string[][]) => [...new Set(lists.flat())],
  intersection: (lists: string[][]) => lists.reduce((kept, list) => kept.filter((item) => list.includes(item))),
  any: (values: boolean[]) => values.includes(true),
  all: (values: boolean[]) => !values.includes(false),
  smallest: (sizes: number[]) => (sizes.some(Boolean) ? Math.min(...sizes.filter(Boolean)) : 0),
};

/** Reads the variables and the config file. `given` comes before both. */
export function resolveConfig(
  given: Assignment[],
  { file, env = process.env, cwd = process.cwd() }: ConfigSources,
): Config {
  const paths = localPaths();
  refuseMisspelt(env);
  const variables = readVariables(env);
  const named = file ?? (env.FILEJACK_CONFIG || undefined);
  const path = paths.resolve(cwd, paths.expand(named ?? 'filejack.json'));
  if (named === undefined && !operatorFileExists(path)) return mergeConfig([given, variables], undefined);
  const fromFile = readConfigFile(path);
  const config = mergeConfig([given, variables, fromFile], path);
  if (named !== undefined) return config;
  const others = mergeConfig([given, variables], undefined).settings;
  expectOnlyRestrictions(fromFile, path, others);
  return { ...config, rootsWereFound: others.allowed_paths.length === 0 && config.settings.allowed_paths.length > 0 };
}

/** Settings passed in code. */
export function assignAll(values: Partial<Settings>): Assignment[] {
  return Object.entries(values).flatMap(([key, value]) => {
    const name = SETTING_NAMES.find((known) => known === key);
    if (!name)
      throw badConfig(
        `Unknown option "${key}". ${nearest(key, SETTING_NAMES).map((near) => `Did you mean "${near}"?`)[0] ?? ''}`,
      );
    return value === undefined ? [] : assign(name, value, `option ${key}`, process.cwd());
  });
}

/** `layers` are in order of precedence. Within a layer, lists add up and the last of anything else wins. */
export function mergeConfig(layers: Assignment[][], file: string | undefined): Config {
  const settings: Record<string, unknown> = {};
  const sources = {} as Record<SettingName, string[]>;
  for (const name of SETTING_NAMES) {
    const { merge = 'first', default: fallback } = SETTINGS[name];
    const isSet = (assignment: Assignment): boolean =>
      assignment.name === name && !(Array.isArray(assignment.value) && assignment.value.length === 0);
    const used = layers
      .map((layer) => layer.filter(isSet))
      .filter((layer) => layer.length > 0)
      .slice(0, merge === 'first' ? 1 : undefined);
    const values = used.map((layer) =>
      Array.isArray(fallback) ? [...new Set(layer.flatMap(({ value }) => value))] : layer.at(-1)?.value,
    );
    sources[name] = [...new Set(used.flat().map(({ source }) => source))];
    const value = values.length === 0 ? fallback : merge === 'first' ? values[0] : MERGES[merge](values as never[]);
    // An empty allow list would mean no limit at all.
    if (values.length > 0 && Array.isArray(value) && value.length === 0)
      throw badConfig(`${name} has nothing in common between ${sources[name].join(' and ')}.`);
    settings[name] = Array.isArray(value) ? [...value] : value;
  }
  const config = { settings: settings as unknown as Settings, sources, file };
  checkRoots(config);
  return config;
}

function checkRoots({ settings, sources }: Config): void {
  const paths = localPaths();
  for (const name of ['allowed_paths', 'read_only_roots'] as const) {
    for (const root of settings[name]) {
      const problem = rootProblem(paths.key(root), true) ?? rootProblem(paths.key(realSpelling(root)), true);
      if (problem)
        throw badConfig(
          `${sources[name].join(', ')}: "${root}" ${problem}, so it cannot be a root.`,
          'Name a folder of your own, such as a project folder.',
        );
    }
  }
}

/** A file that nobody named may have come with a cloned repository. */
function expectOnlyRestrictions(assignments: Assignment[], path: string, others: Settings): void {
  const paths = localPaths();
  const isWithin = (folders: string[], root: string): boolean =>
    folders.some((folder) => reallyHolds(paths, folder, root));
  const given = [...others.allowed_paths, ...others.read_only_roots];
  const widens = (root: string): boolean =>
    !isWithin([dirname(path)], root) || (given.length > 0 && !isWithin(given, root));
  for (const { name, value, source } of assignments) {
    const isDefault = JSON.stringify(value) === JSON.stringify(SETTINGS[name].default);
    const wider = name === 'allowed_paths' ? (value as string[]).find(widens) : undefined;
    if (wider === undefined && (SETTINGS[name].local || isDefault)) continue;
    const attempt = wider === undefined ? 'set this' : `allow "${wider}"`;
    throw badConfig(
      `${source}: a filejack.json that was found in the working directory can only restrict, so it cannot ${attempt}.`,
      `If you trust the file, pass it with --config "${path}".`,
    );
  }
}
