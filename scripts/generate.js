// Rewrites the files that come from the tool catalog and the settings table. With --check, it only names stale ones.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { PROJECT, run, temporaryFolder } from './programs.js';

const EFFECTS = {
  read: 'Reads only.',
  add: 'Writes, but only adds.',
  replace: 'Writes, and may overwrite or remove. Repeating it changes nothing more.',
  change: 'Writes, and may overwrite or remove.',
};

function loadDeclarations() {
  const outfile = join(temporaryFolder(), 'declarations.cjs');
  const files = ['tools/catalog', 'tools/schema', 'config/settings', 'config/json-schema'];
  buildSync({
    stdin: { contents: files.map((file) => `export * from './src/${file}.ts';`).join(''), resolveDir: PROJECT },
    bundle: true,
    external: ['*.wasm'],
    platform: 'node',
    mainFields: ['module', 'main'],
    define: { FILEJACK_VERSION: '""', 'import.meta.url': '""' },
    outfile,
  });
  return createRequire(import.meta.url)(outfile);
}

const { TOOLS, listingOf, SETTINGS, flagOf, variableOf, keysOf, configSchema } = loadDeclarations();
const code = (text) => `\`${text}\``;
const prose = (text) => text.replace(/[*|<]/g, '\\$&');
const table = (heading, rows) =>
  [heading, heading.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

function typeOf({ type, items, enum: choices }) {
  return choices?.map(code).join(', ') ?? (items ? `list of ${typeOf(items)}s` : type);
}

function argumentRows({ properties = {}, required = [] }, prefix = '') {
  return Object.entries(properties).flatMap(([name, schema]) => [
    [code(prefix + name), typeOf(schema), required.includes(name) ? 'yes' : '', prose(schema.description ?? '')],
    ...argumentRows(schema.items ?? {}, `${prefix}${name}[].`),
  ]);
}

function toolSection(tool) {
  const rows = argumentRows(listingOf(tool).inputSchema);
  const parts = [`### ${tool.name}`, prose(tool.description), EFFECTS[tool.effect]];
  return [...parts, table(['Argument', 'Type', 'Required', 'Meaning'], rows)].join('\n\n');
}

function settingRow([name, { default: fallback, help }]) {
  const flag = `--${fallback === true ? '[no-]' : ''}${flagOf(name)}`;
  const shown = fallback === undefined || Array.isArray(fallback) ? '' : code(fallback);
  return [code(flag), code(variableOf(name)), code(keysOf(name).join('.')), shown, prose(help)];
}

/** Replaces what stands between `<!-- name -->` and `<!-- /name -->`. */
const between = (name, body) => (text) => {
  const region = new RegExp(`(<!-- ${name} -->)[^]*(<!-- /${name} -->)`);
  if (!region.test(text)) throw new Error(`The markers <!-- ${name} --> and <!-- /${name} --> are missing.`);
  return text.replace(region, (_, open, close) => `${open}\n${body}\n${close}`);
};

/** As the linter wants it. */
function formatted(name, input) {
  const biome = join(PROJECT, 'node_modules/@biomejs/biome/bin/biome');
  return run(process.execPath, [biome, 'format', `--stdin-file-path=${name}`], { cwd: PROJECT, input });
}

const FILES = {
  'filejack.schema.json': () => `${JSON.stringify(configSchema(), null, 2)}\n`,
  'docs/tools.md': between('tools', TOOLS.map(toolSection).join('\n\n')),
  'docs/configuration.md': between(
    'settings',
    table(['Flag', 'Variable', 'Config key', 'Default', 'Meaning'], Object.entries(SETTINGS).map(settingRow)),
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
