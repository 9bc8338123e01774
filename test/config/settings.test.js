import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseFlags } from '../../src/config/flags.ts';
import { resolveConfig } from '../../src/config/load.ts';
import { flagOf, keysOf, SETTING_NAMES, SETTINGS, variableOf } from '../../src/config/settings.ts';
import { link } from '../fence/doors.ts';
import { connect, run, scratch } from '../support/harness.ts';
import { needs } from '../support/needs.ts';

/** The settings for a start in `cwd`, with `config` as a named file. */
function load({ args = [], env = {}, config, cwd = scratch() }) {
  const file = config && join(cwd, 'named.json');
  if (file) fs.writeFileSync(file, typeof config === 'string' ? config : JSON.stringify(config));
  return resolveConfig(parseFlags(args, cwd).assignments, { file, env, cwd }).settings;
}

const policy = (access_policy) => ({ access_policy });

test('every setting is a flag, a variable and a key', () => {
  const cwd = scratch();
  const path = join(cwd, 'x');
  const samples = {
    integer: 2048,
    text: 'http',
    path,
    roots: [path],
    rules: [path],
    extensions: ['a', 'b'],
    texts: ['a', 'b'],
  };
  for (const name of SETTING_NAMES) {
    const value = SETTINGS[name].choices?.at(-1) ?? samples[SETTINGS[name].kind] ?? !SETTINGS[name].default;
    for (const source of [
      { args: [`--${flagOf(name)}=${value}`] },
      { env: { [variableOf(name)]: `${value}` } },
      { config: keysOf(name).reduceRight((inner, key) => ({ [key]: inner }), value) },
    ])
      expect(load({ ...source, cwd })[name], JSON.stringify(source)).toEqual(value);
  }
});

test('flags come before variables, and variables before the file', () => {
  const cwd = scratch();
  const config = { max_reply_bytes: 3000, ...policy({ allowed_paths: ['file'] }) };
  const env = { FILEJACK_MAX_REPLY_BYTES: '2000', FILEJACK_ALLOWED_ROOTS: join(cwd, 'variable') };
  const args = ['--max-reply-bytes', '1000', '--root', 'flag,1', '--root', 'flag2'];
  const expected = (max_reply_bytes, ...roots) => ({
    max_reply_bytes,
    allowed_paths: roots.map((root) => join(cwd, root)),
  });
  expect(load({ cwd, config, env, args })).toMatchObject(expected(1000, 'flag,1', 'flag2'));
  expect(load({ cwd, config, env })).toMatchObject(expected(2000, 'variable'));
  expect(load({ cwd, config })).toMatchObject(expected(3000, 'file'));
  expect(load({ cwd })).toMatchObject(expected(32768));
});

test('restrictions add up', () => {
  const settings = load({
    args: '--no-read-only --allow-symlinks --max-file-size 0 --denied-paths *.a --allowed-extensions md,txt'.split(' '),
    env: { FILEJACK_DENIED_PATHS: '*.{b,c}, *.d', FILEJACK_MAX_FILE_SIZE: '50', FILEJACK_ALLOW_SYMLINKS: 'No' },
    config: policy({ read_only: true, denied_paths: ['*.e'], max_file_size: 90, allowed_extensions: ['*.TXT', 'js'] }),
  });
  expect(settings).toMatchObject({
    read_only: true,
    allow_symlinks: false,
    max_file_size: 50,
    denied_paths: ['*.a', '*.{b,c}', '*.d', '*.e'],
    allowed_extensions: ['txt'],
  });
});

test('the variables for roots and for truth take their documented forms', () => {
  const [a, b, c] = [join(scratch(), 'a,a'), scratch(), scratch()];
  expect(load({ env: { FILEJACK_BASE_PATH: a, SWI_MCP_ALLOWED_ROOTS: `${b}, ${c},` } }).allowed_paths).toEqual([
    a,
    b,
    c,
  ]);
  const truth = (word) => load({ env: { FILEJACK_READ_ONLY: word } }).read_only;
  expect(['true', 'YES', '1', 'False', 'no', '0', ''].map(truth)).toEqual([
    true,
    true,
    true,
    false,
    false,
    false,
    false,
  ]);
});

test.each([
  [{ args: ['--read-onyl'] }, 'Did you mean --read-only?'],
  [{ args: ['--root'] }, '--root needs a value'],
  [{ args: ['--root', '--read-only'] }, '--root needs a value'],
  [{ args: ['--allow-symlinks', 'false'] }, '--allow-symlinks=false'],
  [{ args: ['--port', '70000'] }, /--port: .*65535/],
  [{ args: ['--denied-paths', '!keep'] }, '--denied-paths'],
  [{ args: ['--denied-paths', '*.{a,b'] }, 'not a valid glob'],
  [{ env: { FILEJACK_READ_ONLY: 'on' } }, 'FILEJACK_READ_ONLY: expected true or false'],
  [{ env: { FILEJACK_READONLY: '1' } }, 'Did you mean FILEJACK_READ_ONLY?'],
  [{ env: { FILEJACK_ALLOWED_ROOTS: 'relative' } }, 'not an absolute path'],
  [{ env: { FILEJACK_TRANSPORT: 'sse' } }, 'stdio or http'],
  [{ env: { FILEJACK_CONFIG: 'none.json' } }, /cannot be read.*none\.json/],
  [{ config: '{\n  "access_policy": {\n    "denied_path": []}}' }, /named\.json:3:5: .*"access_policy.denied_paths"/],
  [{ config: { read_only: true } }, 'Did you mean "access_policy.read_only"?'],
  [{ config: '{"access_policy": {\n"read_only" true}}' }, /named\.json:2:13: not valid JSON/],
  [{ config: '{"access_policy": {"read_only": true, "read_only": false}}' }, 'given twice'],
  [{ config: ' ' }, 'is empty'],
  [{ config: '// {}' }, 'only comments'],
  [{ config: 'Here it is:\n```json\n{}\n```' }, /:2:1: .*Markdown/],
  [{ config: '{"rate": -Infinity}' }, 'Infinity is not a JSON value'],
  [{ config: '{"a": NaN}' }, 'NaN is not a JSON value'],
  [{ config: '{"a": True}' }, 'True is not a JSON value'],
  [{ config: '{“a”: 1}' }, 'curly quotes'],
  [{ config: "{'a': 1}" }, 'single quotes'],
  [{ config: '{"a": "C:\\Users"}' }, 'backslash'],
  [{ config: '{a: 1}' }, 'has no quotes'],
  [{ config: '{"a": 10MB}' }, 'number'],
  [{ config: '{\u00a0"a": 1}' }, 'U+00A0'],
  [{ config: '{"a": 1\n"b": 2}' }, /:2:1: .*comma is missing/],
  [{ config: '{"a": [1' }, 'ends before'],
  [{ config: '"a": 1' }, 'more follows'],
  [{ config: [] }, 'must be an object'],
  [{ config: policy({ denied_paths: 'secret' }) }, 'a list of non-empty strings'],
  [{ config: policy({ max_file_size: '10MB' }) }, 'a whole number'],
  [{ config: policy({ denied_extensions: ['sh, exe'] }) }, 'not one extension'],
  [{ config: policy({ allowed_extensions: ['md'] }), args: ['--allowed-extensions', 'js'] }, 'nothing in common'],
])('%j is refused', (source, message) => expect(() => load(source)).toThrow(message));

test('a system directory is no root, under any spelling', needs('Unix system folders', 'symbolic links'), () => {
  const cwd = scratch();
  link(cwd, { alias: '/etc' });
  for (const root of ['/etc', '/usr/', '/proc/self', 'alias'])
    expect(() => load({ cwd, args: ['--root', root] }), root).toThrow('system directory');
});

describe('a filejack.json that is found, not named', () => {
  const found = (config) => scratch({ 'filejack.json': JSON.stringify(config), 'src/': '' });

  test('can restrict, unless another file is named', () => {
    const cwd = found(policy({ allowed_paths: ['src'], read_only: true, unprotected_paths: [] }));
    expect(load({ cwd })).toMatchObject({ allowed_paths: [join(cwd, 'src')], read_only: true });
    expect(load({ cwd, config: {} }).read_only).toBe(false);
    expect(() => load({ cwd, args: ['--read-only-root', scratch()] })).toThrow('can only restrict');
  });

  test.each([
    policy({ allowed_paths: ['..'] }),
    policy({ read_only_roots: ['..'] }),
    policy({ unprotected_paths: ['.env'] }),
    { state_dir: 'state' },
    { audit_log: 'log' },
    { transport: 'http' },
    { http: { host: '0.0.0.0' } },
    { client_roots: true },
    { portable_fence: true },
  ])('cannot say %j', (config) => {
    const cwd = found(config);
    expect(() => load({ cwd })).toThrow('can only restrict');
    expect(() => load({ cwd, env: { FILEJACK_CONFIG: 'filejack.json' } })).not.toThrow();
  });

  test.each(['.', 'not-yet'])('cannot allow a link to %s outside', needs('symbolic links'), (name) => {
    const cwd = found(policy({ allowed_paths: ['way'] }));
    link(cwd, { way: join(scratch(), name) });
    expect(() => load({ cwd })).toThrow('can only restrict');
  });
});

describe('the binary', () => {
  test('reads a config as editors save it, with paths relative to the file', async () => {
    const config = `\ufeff{ // mine\r\n"server": {"name": "Mine", "version": "7"},\r\n"access_policy": {"allowed_paths": ["../app",], /* c */ "denied_paths": ["../app/no"],},}`;
    const top = scratch({ 'conf/a.json': config, 'app/yes': 'text' });
    const { client, ok, call } = await connect([], { env: { FILEJACK_CONFIG: join(top, 'conf/a.json') } });
    expect(client.getServerVersion()).toEqual({ name: 'Mine', version: '7' });
    expect((await ok('read_file', { path: 'yes' })).text).toBe('text');
    expect((await call('read_file', { path: 'no' })).error.code).toBe('PERMISSION_DENIED');
  });

  test.each([
    [['--nope'], '{}', '--nope'],
    [[], '{"access_policy": ', 'filejack.json:1:'],
    [[], '{"state_dir": "x"}', '--config'],
    [['--audit-log', 'no/such/log'], '{}', 'audit log'],
  ])('stops on %j with %s, and serves nothing', (args, config, message) => {
    const input = '{"jsonrpc":"2.0","id":1,"method":"ping"}\n';
    const { status, stdout, stderr } = run(args, { cwd: scratch({ 'filejack.json': config }), input });
    expect([status, stdout]).toEqual([2, '']);
    expect(stderr).toContain(message);
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  test('gives its help and version, whatever the config', () => {
    const cwd = scratch({ 'filejack.json': '{' });
    const help = run(['--help'], { cwd });
    expect(help.status).toBe(0);
    for (const name of SETTING_NAMES) expect(help.stdout.replaceAll('[no-]', '')).toContain(`--${flagOf(name)} `);
    const { version } = JSON.parse(fs.readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
    expect(run(['--version'], { cwd }).stdout).toBe(`filejack ${version}\n`);
  });
});
