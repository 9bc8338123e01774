// Rewrites the files that come from the tool catalog and the settings table. With --check, it only names stale ones.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { configSchema } from '../src/config/json-schema.ts';
import {
  flagOf,
  keysOf,
  SETTING_NAMES,
  SETTINGS,
  type Setting,
  type SettingName,
  variableOf,
} from '../src/config/settings.ts';
import { PACKAGE, PROJECT, run } from './programs.js';

/** As much of JSON Schema as the tools use. */
interface Schema {
  type?: string;
  description?: string;
  enum?: string[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

const EFFECTS = {
  read: 'Reads only.',
  add: 'Writes, but only adds.',
  replace: 'Writes, and may overwrite or remove. Repeating it changes nothing more.',
  change: 'Writes, and may overwrite or remove.',
};

// The build defines this name, so the source can be loaded only once it is set.
Object.assign(globalThis, { FILEJACK_VERSION: PACKAGE.version });
const { TOOLS } = await import('../src/tools/catalog.ts');
const { listingOf } = await import('../src/tools/schema.ts');

const code = (text: unknown): string => `\`${text}\``;
const prose = (text: string): string => text.replace(/[*|<]/g, '\\$&');
const table = (heading: string[], rows: string[][]): string =>
  [heading, heading.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

function typeOf({ type = '', items, enum: choices }: Schema): string {
  return choices?.map(code).join(', ') ?? (items ? `list of ${typeOf(items)}s` : type);
}

function argumentRows({ properties = {}, required = [] }: Schema, prefix = ''): string[][] {
  return Object.entries(properties).flatMap(([name, schema]) => [
    [code(prefix + name), typeOf(schema), required.includes(name) ? 'yes' : '', prose(schema.description ?? '')],
    ...argumentRows(schema.items ?? {}, `${prefix}${name}[].`),
  ]);
}

function toolSection(tool: (typeof TOOLS)[number]): string {
  const rows = argumentRows(listingOf(tool).inputSchema as Schema);
  const parts = [`### ${tool.name}`, prose(tool.description), EFFECTS[tool.effect]];
  return [...parts, table(['Argument', 'Type', 'Required', 'Meaning'], rows)].join('\n\n');
}

function settingRow(name: SettingName): string[] {
  const { default: fallback, help }: Setting = SETTINGS[name];
  const flag = `--${fallback === true ? '[no-]' : ''}${flagOf(name)}`;
  const shown = fallback === undefined || Array.isArray(fallback) ? '' : code(fallback);
  return [code(flag), code(variableOf(name)), code(keysOf(name).join('.')), shown, prose(help)];
}

/** Replaces what stands between `<!-- name -->` and `<!-- /name -->`. */
const between =
  (name: string, body: string) =>
  (text: string): string => {
    const region = new RegExp(`(<!-- ${name} -->)[^]*(<!-- /${name} -->)`);
    if (!region.test(text)) throw new Error(`The markers <!-- ${name} --> and <!-- /${name} --> are missing.`);
    return text.replace(region, (_, open, close) => `${open}\n${body}\n${close}`);
  };

/** As the linter wants it. */
function formatted(name: string, input: string): string {
  const biome = join(PROJECT, 'node_modules/@biomejs/biome/bin/biome');
  return run(process.execPath, [biome, 'format', `--stdin-file-path=${name}`], { cwd: PROJECT, input });
}

const FILES = {
  'filejack.schema.json': () => `${JSON.stringify(configSchema(), null, 2)}\n`,
  'docs/tools.md': between('tools', TOOLS.map(toolSection).join('\n\n')),
  'docs/configuration.md': between(
    'settings',
    table(['Flag', 'Variable', 'Config key', 'Default', 'Meaning'], SETTING_NAMES.map(settingRow)),
  ),
};

for (const [name, rewrite] of Object.entries(FILES)) {
  const path = join(PROJECT, name);
  const current = existsSync(path) ? readFileSync(path, 'utf8') : '';
  const wanted = formatted(name, rewrite(current));
  if (wanted === current) continue;
  if (process.argv.includes('--check')) process.exitCode = 1;
  else writeFileSync(path, wanted);
  console.log(process.exitCode ? `${name} is stale; run "npm run generate"` : `wrote ${name}`);
}
