import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { join, parse } from 'node:path';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { parse as parseToml } from 'smol-toml';
import { describe, expect, onTestFinished, test } from 'vitest';
import { PATIENCE } from '../http/listener.js';
import { BIN, environment, newClient, run, scratch, toolCaller } from '../support/harness.ts';
import { needs } from '../support/needs.ts';

describe('setup', () => {
  const home = () => ({ HOME: scratch(), USERPROFILE: scratch() });

  test.each([
    ['vscode', JSON.parse, 'servers'],
    ['claude-desktop', JSON.parse, 'mcpServers'],
    ['claude-code', JSON.parse, 'mcpServers'],
    ['cursor', JSON.parse, 'mcpServers'],
    ['codex', parseToml, 'mcp_servers'],
    ['Gemini CLI', JSON.parse, 'mcpServers'],
  ])('the settings for %s start a server from anywhere', async (name, read, key) => {
    const cwd = scratch({
      "my é's/a.txt": 'A',
      "my é's/.dot": '',
      "my é's/b.md": '',
      'docs/': '',
      'c.json': '{"server":{"name":"Mine"}}',
    });
    const flags = ['--read-only-root=docs', '--no-allow-hidden-files', '--denied-extensions=md,sh', '--config=c.json'];
    const { command, args } = read(run(['setup', name, "my é's", ...flags], { cwd, env: home() }).stdout)[key].filejack;
    const client = newClient();
    onTestFinished(() => client.close());
    const env = environment({ PATH: '' });
    await client.connect(new StdioClientTransport({ command, args, env, cwd: parse(cwd).root, stderr: 'ignore' }));
    const { ok, call } = toolCaller(client);
    expect(client.getServerVersion().name).toBe('Mine');
    expect((await ok('read_file', { path: 'a.txt' })).text).toBe('A');
    for (const path of ['.dot', 'b.md', join(cwd, 'docs/new.txt')])
      expect((await call('write_file', { path, content: '' })).error.code).toBe('PERMISSION_DENIED');
  });

  test('it says what is wrong or left out', () => {
    const cwd = scratch();
    expect(run(['setup', 'emacs', cwd])).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('codex'),
    });
    expect(run(['setup']).stderr).toContain('Usage: filejack setup CLIENT');
    expect(run(['setup', 'cursor', 'later'], { cwd, env: home() }).stderr).toContain('does not exist yet');
    expect(run(['setup', 'cursor'], { cwd, env: home() }).stderr).toContain("client's own roots");
    const { stderr } = run(['setup', 'cursor', '--root', cwd], { env: { ...home(), FILEJACK_READ_ONLY: '1' } });
    expect(stderr).toContain('FILEJACK_READ_ONLY applies here, but is not in these settings');
    expect(stderr).not.toContain("client's own roots");
  });
});

describe('doctor', () => {
  test('it shows the roots, the fence, and each setting with its source', () => {
    const cwd = scratch({ 'a/': '', 'filejack.json': '{"access_policy":{"denied_extensions":["sh"]}}' });
    const env = { FILEJACK_MAX_REPLY_BYTES: '4096', FILEJACK_TOKEN: 'hush-hush' };
    const { status, stdout } = run(['doctor', 'a', '--read-only-root=gone'], { cwd, env });
    expect(status).toBe(0);
    expect(stdout).toMatch(process.platform === 'linux' ? /fence +race-free/ : /fence +\S/);
    expect(stdout).toMatch(/search +ripgrep runs/);
    expect(stdout).toMatch(/[\\/]a +operator +writable +available/);
    expect(stdout).toMatch(/gone +operator +read-only +unavailable/);
    expect(stdout).toMatch(/max_reply_bytes +4096 +\(FILEJACK_MAX_REPLY_BYTES\)/);
    expect(stdout).toMatch(/denied_extensions +sh +\(.*filejack\.json:1:/);
    expect(stdout).toMatch(/port +8765 +\(default\)/);
    expect(stdout).not.toContain('hush-hush');
    expect(run(['doctor', '--portable-fence'], { cwd }).stdout).toContain('not race-free');
  });

  test('it fails if the undo store cannot be made', () => {
    const cwd = scratch({ file: '' });
    const { status, stdout } = run(['doctor'], { cwd, env: { FILEJACK_STATE_DIR: join(cwd, 'file/state') } });
    expect([status, stdout]).toEqual([1, expect.stringMatching(/undo store +FAILED/)]);
  });
});

test.each([
  [['a.txt'], 0, /read: +allowed.*working directory.*\n +write: allowed/],
  [['new.txt'], 0, /write: allowed.*does not exist yet/],
  [['a.txt', '--read-only'], 0, /read: +allowed.*\n +write: denied.*read-only mode/],
  [['.git/HEAD'], 0, /read: +allowed.*\n +write: denied.*run code/],
  [['.env'], 1, /read: +denied.*secret/],
  [['a.txt', '--max-file-size=1'], 1, /read: +denied.*max_file_size/],
  [['../other'], 1, /read: +denied.*outside allowed roots/],
])('check %j names the rule', (args, status, text) => {
  const result = run(['check', ...args], { cwd: scratch({ 'a.txt': 'AA', '.git/HEAD': '' }) });
  expect([result.status, result.stdout]).toEqual([status, expect.stringMatching(text)]);
});

describe('call', () => {
  test('the payload goes to stdout, exactly, and notes to stderr', () => {
    const options = { cwd: scratch(), env: { FILEJACK_STATE_DIR: scratch() } };
    const call = (...args) => run(['call', ...args], options);
    const [, id] = /change id: (\S+)/.exec(call('write_file', 'path=a.txt', 'content=x=1\r\ny=2').stderr);
    expect(call('read_file', 'path=a.txt')).toMatchObject({ status: 0, stdout: 'x=1\r\ny=2', stderr: '' });
    expect(call('read_lines', 'path=a.txt', 'tail=1').stdout).toBe('y=2\n');
    expect(call('edit_file', 'path=a.txt', 'edits=[{"old_text":"y","new_text":"z"}]', 'dry_run=true').stdout).toContain(
      '+z=2',
    );
    expect(call('undo_change', `id=${id}`).status).toBe(0);
    expect(fs.readdirSync(options.cwd)).toEqual([]);
  });

  test.each([
    [['read_file', 'path=missing'], 'NOT_FOUND: File not found: missing'],
    [['read_file'], "missing field 'path'"],
    [['read_file', 'a.txt'], 'is not key=value'],
    [['read_fil'], 'Did you mean read_file?'],
  ])('%j fails with a reason', (args, text) => {
    const result = run(['call', ...args], { cwd: scratch() });
    expect(result).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining(text) });
  });
});

// util-linux's `script` gives a program a terminal.
describe('on a terminal', needs("util-linux's script"), () => {
  function inTerminal(args, cwd) {
    const command = `exec '${process.execPath}' '${BIN}' ${args}`;
    const child = spawn('script', ['-qefc', command, '/dev/null'], { cwd, env: environment() });
    onTestFinished(() => child.kill());
    let screen = '';
    child.stdout.on('data', (chunk) => (screen += chunk));
    return { child, shows: (text) => expect.poll(() => screen, PATIENCE).toMatch(text) };
  }

  test('the server says what it waits for, and Ctrl-C ends it', async () => {
    const { child, shows } = inTerminal('.', scratch());
    await shows('waiting for an MCP client');
    child.stdin.write('\x03');
    await expect.poll(() => child.exitCode, PATIENCE).toBe(0);
    expect(run([scratch()]).stderr).toBe('');
  });

  test('long work shows progress, and Ctrl-C cancels it', async () => {
    const cwd = scratch({ zeros: '' });
    fs.truncateSync(join(cwd, 'zeros'), 2 ** 38);
    const { child, shows } = inTerminal('call get_metadata path=zeros hash=true', cwd);
    await shows(/\r.*read .* of 256/);
    child.stdin.write('\x03');
    await shows('CANCELLED');
  });

  test("a file's control characters are spelled out", async () => {
    await inTerminal('call read_file path=a', scratch({ a: 'some text and \x1b[2J more' })).shows('\\u001b[2J');
  });
});
