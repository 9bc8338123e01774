import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type CallToolResult, Client, type RequestOptions, type Root } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';
import { type Files, populate, SCRATCH_PARENT } from './trees.ts';

export { type Files, populate, snapshot } from './trees.ts';

export const BIN = fileURLToPath(new URL('../../dist/filejack.cjs', import.meta.url));

export type Environment = Record<string, string>;
export type Arguments = Record<string, unknown>;

export interface ProcessOptions {
  env?: Environment;
  cwd?: string;
}

export interface ClientOptions {
  era?: 'legacy' | 'modern';
  /** Gives the client's roots. Without it, the client has no such capability. */
  roots?: () => Root[] | Promise<Root[]>;
}

/** A tool's result, taken apart. */
export interface Reply {
  content: CallToolResult['content'];
  text: string;
  notes: string;
  cursor?: string;
  /** The id of the change that the call made. */
  id?: string;
  error?: { code: string; message: string; [detail: string]: unknown };
}

/** A real folder that is removed when the test ends. */
export function scratch(files: Files = {}, parent = SCRATCH_PARENT): string {
  const dir = fs.realpathSync.native(fs.mkdtempSync(join(parent, 'filejack-')));
  onTestFinished(() => fs.rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return populate(dir, files);
}

/** A clean environment with a state folder of its own, unless `env` names one. */
export function environment(env: Environment = {}): Environment & { FILEJACK_STATE_DIR: string } {
  const inherited = ['PATH', 'HOME', 'USERPROFILE', 'SystemRoot', 'TEMP', 'TMPDIR'].filter((name) => process.env[name]);
  const base = Object.fromEntries(inherited.map((name) => [name, process.env[name]]));
  return { ...base, FILEJACK_STATE_DIR: env.FILEJACK_STATE_DIR ?? scratch(), ...env };
}

export function parseResult({ content, isError }: Pick<CallToolResult, 'content' | 'isError'>): Reply {
  const [text = '', notes = ''] = content.map((block) => (block.type === 'text' ? block.text : ''));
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
export function toolCaller(client: Client) {
  const call = async (name: string, args: Arguments = {}, options?: RequestOptions) =>
    parseResult(await client.callTool({ name, arguments: args }, options));
  const ok = async (name: string, args?: Arguments, options?: RequestOptions) => {
    const result = await call(name, args, options);
    if (result.error) throw new Error(`${name} failed: ${result.text}`);
    return result;
  };
  const pages = async (name: string, args?: Arguments) => {
    const all = [await ok(name, args)];
    while (all.at(-1)?.cursor) all.push(await ok(name, { ...args, cursor: all.at(-1)?.cursor }));
    return all;
  };
  const whole = async (name: string, args?: Arguments) => (await pages(name, args)).map(({ text }) => text).join('');
  return { client, call, ok, pages, whole };
}

export type ToolCaller = ReturnType<typeof toolCaller>;

export function newClient({ era = 'legacy', roots }: ClientOptions = {}): Client {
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

/** Starts the built binary and connects the official client. */
export async function connect(args: string[], options: ProcessOptions & ClientOptions & { bin?: string } = {}) {
  const env = environment(options.env);
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [options.bin ?? BIN, ...args],
    env,
    cwd: options.cwd ?? tmpdir(),
    stderr: 'pipe',
  });
  let stderr = '';
  transport.stderr?.on('data', (chunk) => {
    stderr += chunk;
  });
  const client = newClient(options);
  await client.connect(transport);
  onTestFinished(() => client.close());
  return { ...toolCaller(client), pid: transport.pid, stateDir: env.FILEJACK_STATE_DIR, stderr: () => stderr };
}

/** Runs the binary to its end. */
export function run(args: string[], { env, cwd = tmpdir(), input = '' }: ProcessOptions & { input?: string } = {}) {
  return spawnSync(process.execPath, [BIN, ...args], {
    env: environment(env),
    cwd,
    input,
    encoding: 'utf8',
    maxBuffer: 1 << 28,
  });
}

/** Starts the binary with raw pipes. It is killed when the test ends. */
export function start(args: string[], { env, cwd = tmpdir() }: ProcessOptions = {}) {
  const child = spawn(process.execPath, [BIN, ...args], { env: environment(env), cwd });
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}
