import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { BIN, run, scratch } from '../support/harness.ts';
import { needs } from '../support/needs.ts';
import { asLines, fromLines, rawSession, request, toolCall } from './raw.js';

const script = (root, messages) => fromLines(run([root], { input: asLines(messages) }).stdout);
const textOf = ({ result }) => result.content[0].text;

describe.each([
  ['a script', undefined],
  ['an MCP client', {}],
])('%s', (_, capabilities) => {
  test('gets the protocol error codes, and is served after each', async () => {
    const { child, next, ask } = await rawSession([scratch({ a: 'text' })], { capabilities });
    for (const [line, id, code] of [
      ['{"jsonrpc": "2.0", "id": 1,', null, -32700],
      [Buffer.from([0x22, 0xff, 0x22]), null, -32700],
      ['null', null, -32600],
      ['[]', null, -32600],
      ['{"id": 1, "method": "ping"}', 1, -32600],
      ['{"jsonrpc": "2.0", "id": 2}', 2, -32600],
      [asLines([request(3, 'ping', 'text')]), 3, -32600],
      [asLines([request('four', 'no/such')]), 'four', -32601],
      [asLines([toolCall(5, 'no_such', {})]), 5, -32602],
      [asLines([request(6, 'tools/call')]), 6, -32602],
    ]) {
      child.stdin.write(line);
      child.stdin.write('\r\n\n');
      const reply = await next();
      expect(reply, String(line)).toMatchObject({ jsonrpc: '2.0', error: { code } });
      expect(reply.id, String(line)).toBe(id ?? (capabilities ? undefined : null));
      expect(textOf(await ask(toolCall(0, 'read_file', { path: 'a' })))).toBe('text');
    }
  });

  test('may send arguments as null or as a JSON string', async () => {
    const { ask } = await rawSession([scratch({ a: 'text' })], { capabilities });
    expect(textOf(await ask(toolCall(1, 'roots_list', null)))).toContain('operator');
    expect(textOf(await ask(toolCall(2, 'read_file', '{"path": "a"}')))).toBe('text');
  });

  test('can ask for the roots', async () => {
    const root = join(scratch({ 'my app/': '' }), 'my app');
    const { ask } = await rawSession([root], { capabilities });
    expect((await ask(request(1, 'roots/list'))).result).toEqual({
      roots: [{ uri: pathToFileURL(root).href, name: 'my app' }],
    });
  });

  test('has every call answered after its input ends', async () => {
    const root = scratch();
    const { child, send, next, exited } = await rawSession([root], { capabilities });
    const ids = Array.from({ length: 20 }, (_, id) => id);
    send(...ids.map((id) => toolCall(id, 'write_file', { path: `${id}`, content: 'x' })));
    child.stdin.end();
    const answered = [];
    for (let reply = await next(); reply; reply = await next()) answered.push(reply.id);
    expect(answered.sort((a, b) => a - b)).toEqual(ids);
    expect(await exited).toEqual([0, null]);
    expect(fs.readdirSync(root)).toHaveLength(20);
  });
});

test('a line of up to 64 MiB is served, and a longer one is refused under its id', async () => {
  const root = scratch();
  const { child, ask, next } = await rawSession([root], { capabilities: {} });
  child.stdin.write(`${asLines([request(1, 'ping')]).padEnd(64 << 20)}\n`);
  expect(await next()).toMatchObject({ id: 1, result: {} });
  const { id, ...call } = toolCall(2, 'write_file', { path: 'a', content: 'x'.repeat(64 << 20) });
  for (const message of [
    { id, ...call },
    { ...call, id },
  ])
    expect(await ask(message)).toMatchObject({ id, error: { code: -32600, message: expect.stringContaining('64') } });
  expect(textOf(await ask(toolCall(3, 'file_exists', { path: 'a' })))).toBe('false');
});

describe('plain JSON-RPC', () => {
  test.each([[[]], [[request('i', 'initialize')]]])(
    'runs in order after %j, up to a last line with no line feed',
    (opening) => {
      const ids = Array.from({ length: 40 }, (_, id) => id);
      const appends = ids.map((id) => toolCall(id, 'append_file', { path: 'a', content: `${id},` }));
      const messages = [...opening, ...appends, toolCall('last', 'read_file', { path: 'a' })];
      const replies = script(scratch(), messages);
      expect(replies.map(({ id }) => id)).toEqual(messages.map(({ id }) => id));
      expect(replies.filter(({ error }) => error)).toEqual([]);
      expect(textOf(replies.at(-1))).toBe(`${ids},`);
    },
  );

  test('has JSON-RPC errors, whole replies and input_schema', () => {
    const long = 'a line of text\n'.repeat(100_000);
    const root = scratch({ long, huge: Buffer.alloc(65 << 20, 'x\n'.padStart(64)) });
    const [bad, missing, whole, huge, list] = script(root, [
      toolCall(1, 'read_file', {}),
      toolCall(2, 'read_file', { path: 'none' }),
      toolCall(3, 'read_file', { path: 'long' }),
      toolCall(4, 'read_file', { path: 'huge' }),
      request(5, 'tools/list'),
    ]);
    expect(bad.error).toMatchObject({ code: -32602, data: { code: 'INVALID_PARAMS' } });
    const message = 'File not found: none';
    expect(missing.error).toEqual({
      code: -32000,
      message,
      data: { code: 'NOT_FOUND', message, resolution: expect.any(String) },
    });
    expect(textOf(whole) === long).toBe(true);
    expect(huge.error).toMatchObject({ code: -32000, data: { code: 'TOO_LARGE' } });
    for (const tool of list.result.tools) expect(tool.input_schema).toEqual(tool.inputSchema);
  });

  test('can answer the request for its roots while its call waits', async () => {
    const uri = scratch({ a: 'text' });
    const { ask } = await rawSession([]);
    await ask(request(1, 'initialize', { capabilities: { roots: {} } }));
    const { id } = await ask(toolCall(2, 'read_file', { path: 'a' }));
    expect(textOf(await ask({ jsonrpc: '2.0', id, result: { roots: [{ uri }] } }))).toBe('text');
  });
});

test(
  'what the system will not let this user read gets a clear error',
  needs('modes and owners', 'a Node that any user can run'),
  () => {
    const root = scratch({ closed: 'text', 'shut/a': 'text', open: 'text', 'state/': '' });
    // The bundle is copied, since an unprivileged user may not be able to read the checkout.
    const bin = join(scratch(), 'filejack.cjs');
    for (const name of ['filejack.cjs', 'main.cjs']) fs.copyFileSync(join(BIN, '..', name), join(bin, '..', name));
    for (const path of [root, join(bin, '..'), join(root, 'state')]) fs.chmodSync(path, 0o777);
    for (const name of ['closed', 'shut']) fs.chmodSync(join(root, name), 0);
    const calls = [
      ['read_file', 'closed'],
      ['list_directory', 'shut'],
      ['read_file', 'shut/a'],
      ['read_file', 'open'],
    ];
    const { stdout, stderr } = spawnSync(process.execPath, [bin, root], {
      ...(process.getuid() === 0 && { uid: 65534, gid: 65534 }),
      cwd: root,
      env: { FILEJACK_STATE_DIR: join(root, 'state') },
      input: asLines(calls.map(([name, path], id) => toolCall(id, name, { path }))),
      encoding: 'utf8',
    });
    fs.chmodSync(join(root, 'shut'), 0o700);
    expect(stdout, stderr).toBeTruthy();
    const replies = fromLines(stdout);
    expect(textOf(replies.pop())).toBe('text');
    for (const { error } of replies) {
      expect(error.data).toMatchObject({
        code: 'PERMISSION_DENIED',
        message: expect.stringContaining('operating system'),
      });
      expect(error.message).not.toContain('/proc');
    }
  },
);

describe('long work', needs('files with holes'), () => {
  /** Hashing a sparse terabyte takes no space, and does not end while a test runs. */
  async function startEndlessCall() {
    const root = scratch({ a: 'text', sparse: '' });
    fs.truncateSync(join(root, 'sparse'), 2 ** 40);
    const session = await rawSession([root], { capabilities: {} });
    const first = await session.ask(
      toolCall(1, 'get_metadata', { path: 'sparse', hash: true }, { progressToken: 'p' }),
    );
    expect(first).toMatchObject({ method: 'notifications/progress', params: { progressToken: 'p', progress: 1 } });
    const nextReply = async () => {
      const message = await session.next();
      return message?.method ? nextReply() : message;
    };
    return { ...session, nextReply };
  }

  test('reports progress, holds up no other call, and stops when cancelled', async () => {
    const { child, send, next, nextReply, exited } = await startEndlessCall();
    expect((await next()).params.progress).toBe(2);
    send(toolCall(2, 'read_file', { path: 'a' }));
    expect(textOf(await nextReply())).toBe('text');
    send({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } });
    child.stdin.end();
    expect(await nextReply()).toBeUndefined();
    expect(await exited).toEqual([0, null]);
  });

  test.each(['SIGTERM', 'SIGINT'])('ends cleanly on %s', needs('signals'), async (signal) => {
    const { child, exited } = await startEndlessCall();
    child.kill(signal);
    expect(await exited).toEqual([0, null]);
  });

  test('ends cleanly when the client closes its pipes', async () => {
    const { child, exited } = await startEndlessCall();
    child.stdout.destroy();
    child.stderr.destroy();
    expect(await exited).toEqual([0, null]);
  });
});

test('calls past the limit are refused, not queued', async () => {
  const { send, next } = await rawSession([scratch(), '--max-calls-in-flight', '1'], { capabilities: {} });
  send(...[1, 2].map((id) => toolCall(id, 'write_file', { path: `${id}`, content: 'x' })));
  expect(textOf(await next())).toContain('BUSY');
  expect(textOf(await next())).toContain('Successfully');
});
