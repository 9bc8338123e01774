import fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { listen, send } from '../http/listener.js';
import { scratch } from '../support/harness.ts';
import { needs } from '../support/needs.ts';
import { modernMeta, rawSession, request, toolCall } from './raw.js';

const uriOf = (...parts) => pathToFileURL(join(...parts)).href;
const ACCEPT = 'application/json, text/event-stream';
const messagesIn = ({ text }) => [...text.matchAll(/^(?:data: )?(\{.*)$/gm)].map(([, json]) => JSON.parse(json));
const cancel = (requestId) => ({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId } });

test.each([
  ['2025-11-25', -32002],
  ['2026-07-28', -32602],
])(
  'on %s a missing resource is %i, and a refused one is not',
  needs('loopback connections'),
  async (protocolVersion, code) => {
    const dir = scratch({ '.env': '' });
    const _meta = code === -32602 ? modernMeta() : undefined;
    const { ask } = await rawSession([dir], _meta ? {} : { capabilities: {}, protocolVersion });
    const { url } = await listen([dir]);
    for (const [name, expected] of Object.entries({ missing: code, '.env': -32602 })) {
      const uri = uriOf(dir, name);
      const message = request(1, 'resources/read', { uri, _meta });
      const headers = { 'mcp-protocol-version': protocolVersion, 'mcp-method': message.method, 'mcp-name': uri };
      const [overHttp] = messagesIn(await send(url, { headers, body: JSON.stringify(message) }));
      for (const reply of [await ask(message), overHttp])
        expect(reply.error).toMatchObject({ code: expected, data: { uri } });
    }
  },
);

test(
  'over HTTP, an error that answers no request has a null id only for a script',
  needs('loopback connections'),
  async () => {
    const { url } = await listen([scratch()]);
    for (const [accept, id] of [
      [ACCEPT, undefined],
      ['*/*', null],
    ]) {
      for (const { headers, ...options } of [
        { body: '{' },
        { body: '[]' },
        { body: '{"a":1}' },
        { method: 'GET' },
        { headers: { authorization: null } },
        { headers: { 'content-type': 'text/plain' } },
      ]) {
        const [reply] = messagesIn(await send(url, { ...options, headers: { accept, ...headers } }));
        expect([reply.id, typeof reply.error.code], JSON.stringify(options)).toEqual([id, 'number']);
      }
    }
  },
);

test.each([
  ['gemini-cli-mcp-client', {}],
  ['claude-code', undefined],
])('a failed call by %s has the structured content %j, and the usual text', async (name, expected) => {
  const { ask } = await rawSession([scratch({ a: '{}' })], { capabilities: {}, name });
  const { result } = await ask(toolCall(1, 'read_file', { path: 'none' }));
  expect([result.structuredContent, JSON.parse(result.content[0].text).error.code]).toEqual([expected, 'NOT_FOUND']);
  expect((await ask(toolCall(2, 'read_file', { path: 'a' }))).result).not.toHaveProperty('structuredContent');
});

describe('batches', () => {
  const old = { capabilities: {}, protocolVersion: '2025-03-26' };
  const pair = [toolCall(1, 'read_file', { path: 'a' }), request('two', 'ping')];

  test('on 2025-03-26 are answered in one array, with nothing for a notification', async () => {
    const { ask, send, next, child } = await rawSession([scratch({ a: 'text' })], old);
    const replies = await ask([...pair, cancel(9), 7, request(3, 'no/such')]);
    const outcomes = replies.map(({ id, error, result }) => [id, error?.code ?? result.content?.[0].text ?? result]);
    expect(Object.fromEntries(outcomes)).toEqual({ 1: 'text', two: {}, 3: -32601, undefined: -32600 });
    send([cancel(9)]);
    for (const bad of [[], Array(101).fill(cancel(9)), [request(4, 'initialize', {})]])
      expect(await ask(bad)).toEqual({ jsonrpc: '2.0', error: { code: -32600, message: expect.any(String) } });
    send(pair);
    child.stdin.end();
    expect(await next()).toHaveLength(2);
  });

  test('do not wait for a call that was cancelled', needs('files with holes'), async () => {
    const dir = scratch({ sparse: '' });
    fs.truncateSync(join(dir, 'sparse'), 2 ** 40);
    const { ask, send } = await rawSession([dir], old);
    send([toolCall(1, 'get_metadata', { path: 'sparse', hash: true }), request(2, 'ping')]);
    expect(await ask(cancel(1))).toEqual([{ jsonrpc: '2.0', id: 2, result: {} }]);
  });

  test('on 2025-03-26 are answered over HTTP', needs('loopback connections'), async () => {
    const { url } = await listen([scratch({ a: 'text' })]);
    const replies = messagesIn(await send(url, { headers: { accept: ACCEPT }, body: JSON.stringify(pair) }));
    expect(replies.flatMap(({ id, result }) => (result ? [id] : [])).sort()).toEqual([1, 'two']);
  });

  test('are refused by later versions, and nothing in them runs', async () => {
    const dir = scratch();
    const { ask } = await rawSession([dir], { capabilities: {} });
    expect((await ask([toolCall(1, 'write_file', { path: 'a', content: '' })])).error.message).toContain('2025-03-26');
    expect(fs.readdirSync(dir)).toEqual([]);
  });
});

describe('on 2026-07-28', () => {
  const _meta = modernMeta({ roots: {} });
  const read = (more) => request(1, 'tools/call', { name: 'read_file', arguments: { path: 'a' }, _meta, ...more });

  test.each([{}, { other: { action: 'accept' } }, { roots: {} }])(
    'roots are asked for once more after the answer %j',
    async (inputResponses) => {
      const { ask } = await rawSession([]);
      const { resultType, inputRequests, requestState } = (await ask(read({ inputResponses }))).result;
      expect([resultType, inputRequests.roots.method]).toEqual(['input_required', 'roots/list']);
      const roots = { roots: [{ uri: uriOf(scratch({ a: 'text' })) }] };
      expect((await ask(read({ requestState, inputResponses: { roots } }))).result.content[0].text).toBe('text');
      for (const last of [{ requestState, inputResponses }, { requestState }])
        expect((await ask(read(last))).result.content[0].text).toContain('PERMISSION_DENIED');
    },
  );

  test("the list of resources does not follow another request's roots", async () => {
    const [ours, theirs] = [scratch(), scratch({ a: '' })];
    const { ask } = await rawSession([ours, '--client-roots']);
    const list = async () =>
      (await ask(request(2, 'resources/list', { _meta }))).result.resources.map(({ uri }) => uri);
    expect(await list()).toEqual([uriOf(ours)]);
    await ask(read({ inputResponses: { roots: { roots: [{ uri: uriOf(theirs) }] } } }));
    expect(await list()).toEqual([uriOf(ours)]);
  });

  test('a first message that listens outside the roots is acknowledged without that URI', async () => {
    const dir = scratch();
    const { ask } = await rawSession([dir]);
    const notifications = { resourceSubscriptions: [uriOf(dir, '..'), uriOf(dir)] };
    const { params } = await ask(request(1, 'subscriptions/listen', { notifications, _meta }));
    expect(params.notifications).toEqual({ resourceSubscriptions: [uriOf(dir)] });
  });
});
