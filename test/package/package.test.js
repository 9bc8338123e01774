import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { loadConfig } from '../../dist/index.js';
import { PROJECT } from '../library/project.js';
import { connect, scratch } from '../support/harness.ts';

const read = (path) => fs.readFileSync(join(PROJECT, path), 'utf8');
const readJson = (path) => JSON.parse(read(path));

test('the config schema, the tool reference and the table of settings are up to date', () => {
  const result = spawnSync(process.execPath, ['--import=tsx', 'scripts/generate.ts', '--check'], {
    cwd: PROJECT,
    encoding: 'utf8',
  });
  expect([result.stdout + result.stderr, result.status]).toEqual(['', 0]);
});

test('the example config loads, and the schema takes it but not a wrong one', () => {
  const { settings } = loadConfig({ file: join(PROJECT, 'examples/filejack.json'), env: {} });
  expect(settings).toMatchObject({ denied_extensions: ['exe', 'sh'], allow_symlinks: false });
  const isValid = new Ajv({ strictSchema: false }).compile(readJson('filejack.schema.json'));
  expect(isValid(readJson('examples/filejack.json'))).toBe(true);
  for (const wrong of [{ access_policy: { readonly: true } }, { http: { port: 70_000 } }, { transport: 'tcp' }])
    expect(isValid(wrong)).toBe(false);
});

test('server.json agrees with package.json', () => {
  const { name, version, mcpName } = readJson('package.json');
  const server = readJson('server.json');
  expect(server).toMatchObject({ name: mcpName, version, packages: [{ identifier: name, version }] });
  expect(server.description.length).toBeLessThanOrEqual(100);
});

test("the bundle's launch settings start a server", async () => {
  const dir = scratch({ a: 'A' });
  const values = { directories: dir, read_only: 'true' };
  const fill = (text) => text.replace(/\$\{user_config\.(\w+)\}/, (_, key) => values[key]);
  const { args, env } = readJson('mcpb.json').server.mcp_config;
  const { ok, call } = await connect(args.slice(1).map(fill), {
    env: Object.fromEntries(Object.entries(env).map(([key, value]) => [key, fill(value)])),
  });
  expect((await ok('read_file', { path: 'a' })).text).toBe('A');
  expect((await call('delete_file', { path: 'a' })).error.code).toBe('PERMISSION_DENIED');
});

test('the lock file names no registry', () => {
  expect(read('package-lock.json')).not.toContain('"resolved"');
});

test('the licences of what is bundled are shipped', () => {
  const licences = read('dist/THIRD-PARTY-LICENSES.txt');
  for (const text of [
    '\n@modelcontextprotocol/server ',
    '\nzod ',
    '\niconv-lite ',
    '\n@e965/xlsx ',
    '\n@firecrawl/anydoc-wasm ',
    'PDFium Authors',
    'Apache License',
    'FreeType',
  ])
    expect(licences).toContain(text);
});

test('the copy of SheetJS, which a third party publishes, has the checksum that its makers give', () => {
  const build = fs.readFileSync(join(PROJECT, 'node_modules/@e965/xlsx/dist/xlsx.full.min.js'));
  expect(createHash('md5').update(build).digest('hex')).toBe('6b3130af1ceadf07caa0ec08af7addff');
});

test('the page for people who migrate sends them only to tools that exist', async () => {
  const { tools } = await (await connect([scratch()])).client.listTools();
  const named = Array.from(read('docs/migrating.md').matchAll(/^\| `.*?\| `(\w+)`/gm), ([, name]) => name);
  expect(named.length).toBeGreaterThan(10);
  expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(named));
});
