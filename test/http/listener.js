import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { onTestFinished } from 'vitest';
import { newClient, start, toolCaller } from '../support/harness.ts';

export const TOKEN = 'test-token';
export const ERAS = ['legacy', 'modern'];
export const PATIENCE = { timeout: 20_000, interval: 20 };

/** Connects the official client. Options: `era`, `roots`, `token`, `fetch`. */
export async function connectTo(url, { token = TOKEN, fetch, ...options } = {}) {
  const client = newClient(options);
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit, fetch }));
  onTestFinished(() => client.close());
  return toolCaller(client);
}

/** Starts the binary on a free loopback port. */
export async function listen(args, { env, cwd } = {}) {
  const child = start([...args, '--http', '--port=0'], { env: { FILEJACK_TOKEN: TOKEN, ...env }, cwd });
  const exited = once(child, 'exit');
  let log = '';
  const url = await new Promise((resolve, reject) => {
    exited.then(() => reject(new Error(log)));
    child.stderr.on('data', (chunk) => {
      const found = /listening on (\S+)\n/.exec((log += chunk));
      if (found) resolve(found[1]);
    });
  });
  return { url, child, exited, log: () => log };
}

export const rpc = (name, args) =>
  JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } });

/** A request whose body is yet to be sent. A header that is `null` is left out. */
export function open(url, { headers, ...options } = {}) {
  const all = Object.entries({ authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json', ...headers });
  const request = (url.startsWith('https') ? https : http).request(url, {
    method: 'POST',
    agent: false,
    headers: Object.fromEntries(all.filter(([, value]) => value !== null)),
    ...options,
  });
  const reply = once(request, 'response').then(async ([response]) => ({
    status: response.statusCode,
    headers: response.headers,
    text: Buffer.concat(await response.toArray()).toString(),
  }));
  return { request, reply };
}

export function send(url, { body = rpc('roots_list', {}), ...options } = {}) {
  const { request, reply } = open(url, options);
  request.end(options.method ? undefined : body);
  return reply;
}
