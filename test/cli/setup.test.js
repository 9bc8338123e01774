import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { parse as parseJsonc } from 'jsonc-parser';
import { describe, expect, test } from 'vitest';
import { BIN, connect, environment, run, scratch, snapshot } from '../support/harness.ts';
import { has, needs } from '../support/needs.ts';

const APP_DATA = { darwin: 'Library/Application Support', win32: 'AppData/Roaming' }[process.platform] ?? '.config';
const CURSOR = '.cursor/mcp.json';

function user(files) {
  const home = scratch(files);
  const env = { HOME: home, USERPROFILE: home, FILEJACK_STATE_DIR: scratch() };
  const read = (path) => fs.readFileSync(join(home, path), 'utf8');
  return { home, env, read, dir: scratch(), cli: (...args) => run(args, { env }) };
}

test.each([
  ['vscode', `${APP_DATA}/Code/User/mcp.json`],
  ['claude-desktop', `${APP_DATA}/Claude/claude_desktop_config.json`],
  ['claude-code', '.claude.json'],
  ['codex', '.codex/config.toml'],
  ['gemini', '.gemini/settings.json'],
  ['opencode', '.config/opencode/opencode.json'],
])('--write for %s makes %s with what is printed, and undo removes it', (name, file) => {
  const { home, dir, cli, read } = user();
  expect(cli('setup', name, dir, '--write', '--read-only').stdout).toContain(join(home, file));
  expect(read(file)).toBe(cli('setup', name, dir, '--read-only').stdout);
  if (has('modes and owners')) expect(fs.statSync(join(home, file)).mode & 0o777).toBe(0o600);
  expect(cli('undo').status).toBe(0);
  expect(fs.readdirSync(home)).toEqual([]);
});

test(
  'a linked file keeps its link, mark, line endings and the rest, and is written once',
  needs('symbolic links'),
  () => {
    const before = '\ufeff{\r\n  // mine\r\n  "mcpServers": {\r\n    "filejack": { "env": { "A": "1" } },\r\n  },\r\n}';
    const { home, dir, cli, read } = user({ 'dotfiles/cursor.json': before, '.cursor/': '' });
    fs.symlinkSync('../dotfiles/cursor.json', join(home, CURSOR));
    const [, id] = /undo (\w+)/.exec(cli('setup', 'cursor', dir, '--write').stdout);
    const after = read('dotfiles/cursor.json');
    expect(after).toMatch(/^\ufeff\{\r\n {2}\/\/ mine\r\n/);
    expect(after).not.toMatch(/[^\r]\n/);
    expect(parseJsonc(after.slice(1)).mcpServers.filejack).toMatchObject({ env: { A: '1' }, args: [BIN, dir] });
    expect(cli('setup', 'cursor', dir, '--write').stdout).toContain('already');
    expect(cli('show', id).stdout).toMatch(/^\+ +"command"/m);
    const [, redo] = /undo (\w+)\n$/.exec(cli('undo', id).stdout);
    expect(read(CURSOR)).toBe(before);
    cli('undo', redo);
    expect([read(CURSOR), fs.lstatSync(join(home, CURSOR)).isSymbolicLink()]).toEqual([after, true]);
  },
);

test.each([
  ['cursor', CURSOR, '{"token": hush}', /mcp\.json:1:11: not valid JSON/],
  ['cursor', CURSOR, '{"mcpServers": []}', /mcpServers must be an object/],
  ['cursor', CURSOR, Buffer.from('{}', 'utf16le'), /not UTF-8/],
  ['codex', '.codex/config.toml', 'token = hush', /config\.toml:1:9: not valid TOML/],
])('%s: %s is left alone if it holds %s', (name, file, content, message) => {
  const { home, dir, cli } = user({ [file]: content });
  const before = snapshot(home);
  const { status, stderr } = cli('setup', name, dir, '--write');
  expect([status, stderr, snapshot(home)]).toEqual([2, expect.stringMatching(message), before]);
  expect(stderr).not.toContain('hush');
});

test('the person sees a setup change among the others, and no tool does, whatever the rules', async () => {
  const { home, env, dir, cli, read } = user({ [CURSOR]: '{}' });
  const { ok, call } = await connect([join(home, '.cursor'), `--unprotected-paths=${home}`], { env });
  const earlier = (await ok('write_file', { path: 'earlier', content: '' })).id;
  const [, id] = /undo (\w+)/.exec(cli('setup', 'cursor', dir, '--write').stdout);
  const written = (await ok('read_file', { path: 'mcp.json' })).text;
  for (const args of [{}, { since: '1h' }]) expect((await ok('list_changes', args)).text).not.toContain('mcp.json');
  for (const name of ['list_changes', 'undo_change']) expect((await call(name, { id })).error.code).toBe('NOT_FOUND');
  expect(read(CURSOR)).toBe(written);
  expect(cli('history').stdout).toMatch(new RegExp(`${id}.*setup[^]*${earlier}`));
  expect(cli('history', dir).stdout).not.toContain(id);
  cli('undo');
  expect([read(CURSOR), read('.cursor/earlier')]).toEqual(['{}', '']);
});

test.each([
  ['claude-code', '.claude.json', (text) => JSON.stringify({ ...JSON.parse(text), theirs: 1 })],
  ['codex', '.codex/config.toml', (text) => `${text.replaceAll('"', "'")}[theirs]\n`],
])('a setup of %s is undone after the client rewrote the file, unless the entry changed', (name, file, rewrite) => {
  const { home, dir, cli, read } = user();
  const change = (edit) => fs.writeFileSync(join(home, file), edit(read(file)));
  cli('setup', name, dir, '--write');
  cli('setup', name, '--http', '--write');
  change((text) => rewrite(text).replace('8765', '9999'));
  expect(cli('undo').stderr).toContain('has changed since');
  change((text) => text.replace('9999', '8765'));
  expect(cli('undo').stdout).toContain('Undid setup');
  expect(read(file)).toMatch(/^(?![\s\S]*8765)[\s\S]*command/);
  expect(cli('undo').stdout).toContain('Undid setup');
  expect(read(file)).toMatch(/^(?![\s\S]*filejack)[\s\S]*theirs/);
});

describe('for HTTP', () => {
  test.each(['vscode', 'claude-code', 'cursor', 'codex', 'gemini', 'opencode'])('%s gets no token', (name) => {
    const { stdout, stderr } = user().cli('setup', name, '--http', '--port=9000', '--token=hush');
    expect(stdout).toMatch(/"http:\/\/127\.0\.0\.1:9000\/mcp"[\s\S]*FILEJACK_TOKEN/);
    expect(stdout + stderr).not.toContain('hush');
  });

  test('the address is one that a client can call', () => {
    const { cli } = user();
    const proxied = ['setup', 'cursor', '--http', '--host=0.0.0.0', '--behind-proxy'];
    expect(cli(...proxied, '--allowed-hosts=files.example.com').stdout).toContain('"https://files.example.com/mcp"');
    expect(cli(...proxied).stderr).toContain('--allowed-hosts');
    expect(cli('setup', 'cursor', '--http', '--port=0').stderr).toContain('fixed');
    expect(cli('setup', 'claude-desktop', '--http').stderr).toContain('not name a URL');
  });
});

test('an argument that the client would expand is refused, and a token is left out', () => {
  const { cli, dir } = user();
  expect(cli('setup', 'gemini', join(dir, '$HOME'))).toMatchObject({ status: 2, stdout: '' });
  expect(JSON.parse(cli('setup', 'gemini', dir, '--token=hush').stdout).mcpServers.filejack.args).toEqual([BIN, dir]);
});

describe('paths that will not last', () => {
  const entryFrom = (node, bin, { env, dir }, more) => {
    const { stdout, stderr } = spawnSync(node, [bin, 'setup', 'cursor', dir], {
      env: environment({ ...env, ...more }),
    });
    return stdout.length > 0 ? JSON.parse(stdout).mcpServers.filejack : String(stderr);
  };

  test(
    "a FileJack in npx's cache is copied, and searches once the cache is gone",
    needs('links to folders'),
    async () => {
      const person = user();
      const modules = join(person.home, '.npm/_npx/1a2b/node_modules');
      fs.cpSync(dirname(BIN), join(modules, 'filejack/dist'), { recursive: true });
      fs.symlinkSync(join(BIN, '../../node_modules/@vscode'), join(modules, '@vscode'), 'junction');
      const { args } = entryFrom(process.execPath, join(modules, 'filejack/dist/filejack.cjs'), person);
      fs.rmSync(join(person.home, '.npm'), { recursive: true });
      fs.writeFileSync(join(person.dir, 'a.txt'), 'a needle');
      const { ok } = await connect(args.slice(1), { bin: args[0] });
      expect((await ok('grep_file', { path: '.', pattern: 'ne+dle' })).text).toContain('a needle');
    },
  );

  test('Node is named by the link that outlives an upgrade, or refused', needs('symbolic links'), () => {
    const person = user({ 'brew/Cellar/node/22.1.0/bin/': '', 'brew/opt/': '', 'bin/': '' });
    const at = (path) => join(person.home, path);
    const node = at('brew/Cellar/node/22.1.0/bin/node');
    fs.copyFileSync(process.execPath, node);
    // Some builds of Node load their library from beside them.
    fs.symlinkSync(join(process.execPath, '../../lib'), join(node, '../../lib'));
    expect(entryFrom(node, BIN, person)).toContain('would stop working');
    fs.symlinkSync(node, at('bin/node'));
    expect(entryFrom(node, BIN, person, { PATH: at('bin') }).command).toBe(at('bin/node'));
    fs.symlinkSync('../Cellar/node/22.1.0', at('brew/opt/node'));
    expect(entryFrom(node, BIN, person).command).toBe(at('brew/opt/node/bin/node'));
  });
});
