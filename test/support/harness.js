import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';
import { populate, SCRATCH_PARENT } from './trees.js';

export { populate, snapshot } from './trees.js';

export const BIN = fileURLToPath(new URL('../../dist/filejack.cjs', import.meta.url));

/** A real folder that is removed when the test ends. */
export function scratch(files = {}, parent = SCRATCH_PARENT) {
  const dir = fs.realpathSync.native(fs.mkdtempSync(join(parent, 'filejack-')));
  onTestFinished(() => fs.rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return populate(dir, files);
}

/** A clean environment with a state folder of its own, unless `env` names one. */
export function environment(env = {}) {
  const inherited = ['PATH', 'HOME', 'USERPROFILE', 'SystemRoot', 'TEMP', 'TMPDIR'].filter((name) => process.env[name]);
  const base = Object.fromEntries(inherited.map((name) => [name, process.env[name]]));
  return { ...base, FILEJACK_STATE_DIR: env.FILEJACK_STATE_DIR ?? scratch(), ...env };
}

/** Takes a tool result apart. */
export function parseResult({ content, isError }) {
  const text = content[0].text;
  const notes = content[1]?.text ?? '';
  return {
    content,
    text,
    notes,
    cursor: /^next cursor: (\S+)$/m.exec(notes)?.[1],
    id: /^change id: (\S+)$/m.exec(notes)?.[1],
    error: isError ? JSON.parse(text).error : undefined,
  };
}

/** Helpers around a connected client. */
export function toolCaller(client) {
  const call = async (name, args = {}, options = undefined) =>
    parseResult(await client.callTool({ name, arguments: args }, options));
  const ok = async (name, args, options) => {
    const result = await call(name, args, options);
    if (result.error) throw new Error(`${name} failed: ${result.text}`);
    return result;
  };
  const pages = async (name, args) => {
    const all = [await ok(name, args)];
    while (all.at(-1).cursor) all.push(await ok(name, { ...args, cursor: all.at(-1).cursor }));
    return all;
  };
  const whole = async (name, args) => (await pages(name, args)).map(({ text }) => text).join('');
  return { client, call, ok, pages, whole };
}

/** `roots` is a function that gives the client's roots; with none, the client has no such capability. */
export function newClient({ era = 'legacy', roots } = {}) {
  const client = new Client(
    { name: 'test', version: '1' },
    {
      capabilities: roots ? { roots: { listChanged: true } } : {},
      ...(era === 'modern' && { versionNegotiation: { mode: 'auto' } }),
    },
  );
  if (roots) client.setRequestHandler('roots/list', async () => ({ roots: await roots() }));
  return client;
}

/** Starts the built binary and connects the official client. Options: `env`, `cwd`, `era`, `roots`, `bin`. */
export async function connect(args, options = {}) {
  const env = environment(options.env);
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [options.bin ?? BIN, ...args],
    env,
    cwd: options.cwd ?? tmpdir(),
    stderr: 'pipe',
  });
  let stderr = '';
  transport.stderr.on('data', (chunk) => {
    stderr += chunk;
  });
  const client = newClient(options);
  await client.connect(transport);
  onTestFinished(() => client.close());
  return { ...toolCaller(client), pid: transport.pid, stateDir: env.FILEJACK_STATE_DIR, stderr: () => stderr };
}

/** Runs the binary to its end. Options: `env`, `cwd`, `input`. */
export function run(args, { env, cwd = tmpdir(), input = '' } = {}) {
  return spawnSync(process.execPath, [BIN, ...args], {
    env: environment(env),
    cwd,
    input,
    encoding: 'utf8',
    maxBuffer: 1 << 28,
  });
}

/** Starts the binary with raw pipes. It is killed when the test ends. */
export function start(args, { env, cwd = tmpdir() } = {}) {
  const child = spawn(process.execPath, [BIN, ...args], { env: environment(env), cwd });
  onTestFinished(() => child.kill('SIGKILL'));
  return child;
}
