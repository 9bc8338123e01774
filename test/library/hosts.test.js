import { once } from 'node:events';
import http from 'node:http';
import { join, parse } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { McpServer as McpServerV1 } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler, InMemoryTransport, inputRequired, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import {
  AccessPolicy,
  createPlugin,
  createServer,
  createServerFactory,
  guardPaths,
  loadPlugins,
  RootsManager,
} from '../../dist/index.js';
import { connectTo, ERAS } from '../http/listener.js';
import { newClient, scratch, toolCaller } from '../support/harness.ts';
import { needs } from '../support/needs.ts';

const SDKS = { v1: McpServerV1, v2: McpServer };
const HOSTS = [
  ['v1', 'legacy'],
  ['v2', 'legacy'],
  ['v2', 'modern'],
];
const rootAt = (path) => ({ uri: pathToFileURL(path).href });
const reply = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] });

afterEach(() => vi.unstubAllEnvs());

async function buildHost(sdk, manager = new RootsManager()) {
  const server = new SDKS[sdk]({ name: 'host', version: '1' });
  await loadPlugins(server, [createPlugin(manager)]);
  const inputSchema = z.object({ path: z.string().optional(), paths: z.array(z.string()).optional() });
  server.registerTool('look', { inputSchema }, guardPaths(['path', 'paths'], reply, { manager }));
  server.registerTool('save', { inputSchema }, guardPaths(['path'], reply, { manager, intent: 'write' }));
  server.registerTool('validate', { inputSchema }, async ({ path }) => reply(await manager.validatePath(path)));
  return server;
}

async function link(server, client, era) {
  const [near, far] = InMemoryTransport.createLinkedPair();
  if (era === 'modern') serveStdio(() => server, { transport: far });
  else await server.connect(far);
  await client.connect(near);
  onTestFinished(() => client.close());
  return toolCaller(client);
}

async function serveHttp(handler) {
  const server = http.createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/mcp`;
}

describe.each(HOSTS)('SDK %s, %s era', (sdk, era) => {
  const open = async (roots, manager) => link(await buildHost(sdk, manager), newClient({ era, roots }), era);

  test("the guard follows the client's roots", async () => {
    const [first, second] = [scratch({ 'a.txt': '' }), scratch()];
    let roots = [rootAt(first)];
    const { client, call, ok } = await open(() => roots);
    const json = async (...args) => JSON.parse((await ok(...args)).text);
    expect(client.getNegotiatedProtocolVersion() >= '2026').toBe(era === 'modern');
    expect(await json('look', { paths: ['a.txt', first] })).toEqual({ paths: [join(first, 'a.txt'), first] });
    expect((await json('roots_list')).roots).toMatchObject([{ path: first, source: 'client' }]);
    expect(await json('validate', { path: 'a.txt' })).toMatchObject({
      allowed: true,
      matchedRoot: { ...roots[0], path: first },
      resolvedPath: join(first, 'a.txt'),
    });
    expect((await call('look', { paths: ['a.txt', second] })).error).toEqual({
      code: 'PERMISSION_DENIED',
      message: `Access denied: Path "${second}" is outside allowed roots. Allowed roots: ${first}`,
      resolution: expect.stringContaining('--root'),
    });
    await ok('look', { path: '.git/HEAD' });
    expect((await call('save', { path: '.git/HEAD' })).error.code).toBe('PERMISSION_DENIED');

    roots = [rootAt(second)];
    if (era === 'legacy') await client.sendRootsListChanged();
    expect((await call('look', { path: first })).error.code).toBe('PERMISSION_DENIED');
    expect(await json('look', { path: '.' })).toEqual({ path: second });
  });

  test("the operator's directories shut the client's out, even unusable ones", async () => {
    const [named, offered] = [scratch(), scratch()];
    const manager = new RootsManager();
    const { call, ok } = await open(() => [rootAt(offered)], manager);
    vi.stubEnv('SWI_MCP_ALLOWED_ROOTS', named);
    await ok('look', { path: named });
    expect((await call('look', { path: offered })).error.code).toBe('PERMISSION_DENIED');
    vi.stubEnv('SWI_MCP_ALLOWED_ROOTS', process.platform === 'win32' ? `${parse(named).root}Windows` : '/etc');
    expect(await manager.discoverRoots(true)).toEqual([]);
    expect((await call('look', { path: offered })).error.code).toBe('PERMISSION_DENIED');
  });

  test('the working directory is never a root', async () => {
    const { call } = await open(undefined);
    expect((await call('look', { path: process.cwd() })).error.code).toBe('PERMISSION_DENIED');
  });

  test("over HTTP a client's roots grant nothing", needs('loopback connections'), async () => {
    const dir = scratch();
    const withSession = async () => {
      const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: () => 'session' });
      await (await buildHost(sdk)).connect(transport);
      return (request, response) => transport.handleRequest(request, response);
    };
    const url = await serveHttp(
      sdk === 'v1' ? await withSession() : toNodeHandler(createMcpHandler(() => buildHost(sdk))),
    );
    const roots = vi.fn(() => [rootAt(dir)]);
    const { call, ok } = await connectTo(url, { era, roots });
    expect((await call('look', { path: dir })).error.code).toBe('PERMISSION_DENIED');
    expect(JSON.parse((await ok('validate', { path: dir })).text).allowed).toBe(false);
    expect((await ok('roots_list')).text).toBe('{"roots":[]}');
    expect(roots).not.toHaveBeenCalled();
  });
});

test.each(Object.keys(SDKS))('on SDK %s each manager caches the roots of its own connection', async (sdk) => {
  const connections = [scratch(), scratch()].map((dir) => ({
    dir,
    manager: new RootsManager(),
    roots: vi.fn(() => [{ uri: dir, name: 'mine' }]),
  }));
  for (const { manager, roots } of connections) {
    const { server } = new SDKS[sdk]({ name: 'host', version: '1' });
    manager.setServerInstance(server);
    await link(server, newClient({ roots: () => roots().map((root) => ({ ...root, ...rootAt(root.uri) })) }));
  }
  for (const { dir, manager, roots } of connections) {
    expect(await manager.discoverRoots()).toEqual([{ ...rootAt(dir), path: dir, name: 'mine' }]);
    await manager.getRoots();
    expect(roots).toHaveBeenCalledTimes(1);
    await manager.discoverRoots(true);
    manager.invalidateCache();
    await manager.validatePath(dir);
    expect(roots).toHaveBeenCalledTimes(3);
  }
  expect(RootsManager.getInstance()).toBe(RootsManager.getInstance());
});

test("a manager's policy applies, and the state folder stays out of reach", async () => {
  const dir = scratch();
  vi.stubEnv('FILEJACK_STATE_DIR', join(dir, 'state'));
  const manager = new RootsManager(new AccessPolicy({ allowed_paths: [dir], read_only: true }));
  expect((await manager.validatePath('a')).allowed).toBe(true);
  expect(await manager.validatePath('a', 'write')).toEqual({
    allowed: false,
    error: expect.stringContaining('read-only'),
  });
  expect((await manager.validatePath('state/a')).allowed).toBe(false);
});

test('a guarded handler can ask a modern client a question of its own', async () => {
  const dir = scratch();
  const manager = new RootsManager();
  const server = await buildHost('v2', manager);
  const sure = inputRequired.elicit({ message: 'Sure?', requestedSchema: { type: 'object', properties: {} } });
  const handler = (args, { mcpReq }) =>
    mcpReq.inputResponses?.sure ? reply(args) : inputRequired({ inputRequests: { sure } });
  server.registerTool(
    'ask',
    { inputSchema: z.object({ path: z.string() }) },
    guardPaths(['path'], handler, { manager }),
  );
  const client = new Client(
    { name: 'test', version: '1' },
    { capabilities: { roots: {}, elicitation: { form: {} } }, versionNegotiation: { mode: 'auto' } },
  );
  client.setRequestHandler('roots/list', () => ({ roots: [rootAt(dir)] }));
  client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: {} }));
  const { ok } = await link(server, client, 'modern');
  expect(JSON.parse((await ok('ask', { path: '.' })).text)).toEqual({ path: dir });
});

describe.each(ERAS)('an embedded server, %s era', (era) => {
  test('createServer serves one connection', async () => {
    const server = createServer({ allowed_paths: [scratch()], state_dir: scratch() });
    const { ok } = await link(server, newClient({ era }), era);
    await ok('write_file', { path: 'a', content: 'A' });
    expect((await ok('read_file', { path: 'a' })).text).toBe('A');
    await ok('undo_change');
    expect((await ok('file_exists', { path: 'a' })).text).toBe('false');
  });

  test("under createMcpHandler only the operator's directories count", needs('loopback connections'), async () => {
    const [named, offered, state_dir] = [scratch({ a: 'A' }), scratch(), scratch()];
    const open = async (factory) =>
      connectTo(await serveHttp(toNodeHandler(createMcpHandler(factory))), { era, roots: () => [rootAt(offered)] });
    const shared = await open(createServerFactory({ allowed_paths: [named], client_roots: true, state_dir }));
    expect((await shared.ok('read_file', { path: 'a' })).text).toBe('A');
    expect(shared.client.getServerCapabilities().resources.subscribe).toBe(false);
    for (const { call } of [shared, await open(() => createServer({ state_dir }))])
      for (const path of [offered, process.cwd()])
        expect((await call('file_exists', { path })).error.code).toBe('PERMISSION_DENIED');
  });
});
