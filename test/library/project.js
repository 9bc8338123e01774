import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { onTestFinished } from 'vitest';
import { environment, newClient, scratch, toolCaller } from '../support/harness.ts';

export const PROJECT = fileURLToPath(new URL('../..', import.meta.url));

/** Someone else's project, with links to `packages` and to FileJack. */
export function consumer(files, packages = ['@modelcontextprotocol', 'zod', 'filejack']) {
  const dir = scratch({ 'package.json': '{"type":"module"}', ...files });
  for (const name of packages) {
    const link = join(dir, 'node_modules', name);
    fs.mkdirSync(dirname(link), { recursive: true });
    fs.symlinkSync(name === 'filejack' ? PROJECT : join(PROJECT, 'node_modules', name), link, 'junction');
  }
  return dir;
}

/** Starts a host's script and connects to it over stdio. Options: `env`, `cwd`, `era`, `roots`. */
export async function connectToHost(script, { env, cwd, ...options } = {}) {
  const client = newClient(options);
  onTestFinished(() => client.close());
  const launch = { command: process.execPath, args: [script], env: environment(env), cwd, stderr: 'ignore' };
  await client.connect(new StdioClientTransport(launch));
  return toolCaller(client);
}
