import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { describe, expect, onTestFinished, test } from 'vitest';
import { scratch, toolCaller } from '../support/harness.ts';
import { needs } from '../support/needs.ts';
import { ERAS, listen, rpc, send, TOKEN } from './listener.js';

const CSV = Array.from({ length: 8000 }, (_, row) => `${row},${row % 97}\n`).join('');

/** A client whose handshake goes to one replica, and all its calls to another. */
async function connectAs(name, era, [first, second]) {
  const client = new Client({ name, version: '1' }, era === 'modern' ? { versionNegotiation: { mode: 'auto' } } : {});
  const transport = new StreamableHTTPClientTransport(new URL(first.url), {
    requestInit: { headers: { Authorization: `Bearer ${TOKEN}` } },
    fetch: (url, request) => fetch(String(request.body).includes('tools/call') ? second.url : url, request),
  });
  await client.connect(transport);
  onTestFinished(() => client.close());
  return toolCaller(client);
}

describe.each(ERAS)('%s era', needs('loopback connections'), (era) => {
  test('pages and errors fit the client that calls, on a replica that never saw its handshake', async () => {
    const dir = scratch({ 'rows.csv': CSV });
    const replicas = await Promise.all([listen([dir]), listen([dir])]);
    const pagesFor = async (name) => {
      const pages = await (await connectAs(name, era, replicas)).pages('read_file', { path: 'rows.csv' });
      expect(pages.map(({ text }) => text).join('')).toBe(CSV);
      return pages.map(({ text }) => text);
    };
    for (const page of await pagesFor('opencode')) expect(page.split('\n').length).toBeLessThan(2000);
    for (const page of await pagesFor('codex-mcp-client')) expect(JSON.stringify(page).length).toBeLessThan(10_000);
    expect(await pagesFor(`другой\r\nX: ${'клиент'.repeat(5000)}`)).toHaveLength(2);

    const { client } = await connectAs('gemini-cli-mcp-client', era, replicas);
    const failed = await client.callTool({ name: 'read_file', arguments: { path: 'missing' } });
    expect(failed).toMatchObject({ isError: true, structuredContent: {} });
  });
});

test(
  'each handshake gets its own session id, which a web page may read and which replaces no token',
  needs('loopback connections'),
  async () => {
    const { url } = await listen([scratch({ a: 'text' })]);
    const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'é b', version: '1' } };
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params });
    const [one, two] = await Promise.all(
      [1, 2].map(() => send(url, { body, headers: { origin: 'http://localhost' } })),
    );
    const id = one.headers['mcp-session-id'];
    expect(id).toMatch(/^[\x21-\x7e]+$/);
    expect(two.headers['mcp-session-id']).not.toBe(id);
    expect(one.headers['access-control-expose-headers']).toBe('Mcp-Session-Id');

    const read = (headers) => send(url, { body: rpc('read_file', { path: 'a' }), headers });
    expect((await read({ 'mcp-session-id': id, authorization: null })).status).toBe(401);
    expect((await read({ 'mcp-session-id': 'from another server' })).text).toContain('"text":"text"');
    expect((await send(url, { method: 'DELETE', headers: { 'mcp-session-id': id } })).status).toBe(405);
  },
);
