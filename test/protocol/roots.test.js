import fs from 'node:fs';
import { join, parse } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ClientRoots } from '../../src/mcp/client-roots.ts';
import { PathRules } from '../../src/policy/paths.ts';
import { link } from '../fence/doors.ts';
import { connect, populate, scratch } from '../support/harness.ts';
import { has, needs } from '../support/needs.ts';
import { rawSession, request, toolCall } from './raw.js';

const asRoots = (...paths) => paths.map((path) => ({ uri: pathToFileURL(path).href }));
const rootsOf = async ({ ok }) => JSON.parse((await ok('roots_list')).text).roots;
const sourcesOf = async (server) => (await rootsOf(server)).map(({ path, source }) => [path, source]);
const read = async ({ call }, path) => {
  const { error, text } = await call('read_file', { path });
  return error?.code ?? text;
};

describe.each(['legacy', 'modern'])('in the %s era', (era) => {
  test("the first call waits for the client's roots, and withdrawing them ends access", async () => {
    const [a, b] = [join(scratch({ 'é #%/f': 'a' }), 'é #%'), scratch({ f: 'b' })];
    let given = [a, b];
    let asked = 0;
    const roots = async () => {
      asked++;
      await new Promise((resolve) => setTimeout(resolve, 20));
      return asRoots(...given);
    };
    const server = await connect([], { era, roots, cwd: scratch({ f: 'cwd' }), env: { DEBUG: 'mcp-roots' } });
    const offer = async (...paths) => {
      given = paths;
      if (era === 'legacy') await server.client.sendRootsListChanged();
    };
    expect(await Promise.all([read(server, 'f'), read(server, join(b, 'f'))])).toEqual(['a', 'b']);
    expect(await sourcesOf(server)).toEqual([
      [a, 'client'],
      [b, 'client'],
    ]);
    expect(asked).toBe(era === 'legacy' ? 1 : 3);
    await offer(b);
    expect([await read(server, join(a, 'f')), await read(server, 'f')]).toEqual(['PERMISSION_DENIED', 'b']);
    await offer();
    expect(await read(server, 'f')).toBe('PERMISSION_DENIED');
    expect(server.stderr()).toContain(`[mcp-roots] the client's roots are: ${a}, ${b}`);
  });

  test("the operator's directories stay, and --client-roots adds to them", async () => {
    const [mine, theirs] = [scratch(), scratch({ f: 'theirs' })];
    const options = { era, roots: () => asRoots(theirs, mine) };
    const alone = await connect([mine], options);
    expect(await sourcesOf(alone)).toEqual([[mine, 'operator']]);
    expect(await read(alone, join(theirs, 'f'))).toBe('PERMISSION_DENIED');
    expect(alone.stderr()).not.toContain('mcp-roots');
    expect(await sourcesOf(await connect([mine, '--client-roots'], options))).toEqual([
      [mine, 'operator'],
      [theirs, 'client'],
    ]);
  });

  test('a client with no roots gets the working directory', async () => {
    const cwd = scratch();
    expect(await sourcesOf(await connect([], { era, cwd }))).toEqual([[cwd, 'working directory']]);
  });
});

describe('a client that answers by hand', () => {
  const capabilities = { roots: { listChanged: true } };
  const changed = { jsonrpc: '2.0', method: 'notifications/roots/list_changed' };
  const answer = ({ id }, roots) => ({ jsonrpc: '2.0', id, result: { roots } });
  const names = ({ result }) => result.roots.map(({ name }) => name);

  test('loses only its bad entries, in either era', async () => {
    const top = scratch({ 'bare/': '', 'a b/': '' });
    const bad = [
      'https://example.com/x',
      'relative',
      '~',
      // On Windows this names a network share.
      ...(process.platform === 'win32' ? [] : ['file://host/x']),
      'file:///%zz',
      ...(has('Unix system folders') ? ['/etc', 'file:///etc/ssl'] : []),
      5,
    ];
    const roots = [
      null,
      ...bad.map((uri) => ({ uri })),
      { uri: `${top}/bare/` },
      { uri: `${pathToFileURL(top)}/a%20b`, name: 'B' },
    ];
    const legacy = await rawSession([], { capabilities });
    expect(names(await legacy.ask(answer(await legacy.ask(request(1, 'roots/list')), roots)))).toEqual(['bare', 'B']);
    const { ask } = await rawSession([]);
    const call = toolCall(
      1,
      'roots_list',
      {},
      {
        'io.modelcontextprotocol/protocolVersion': '2026-07-28',
        'io.modelcontextprotocol/clientCapabilities': { roots: {} },
        'io.modelcontextprotocol/clientInfo': { name: 'raw', version: '1' },
      },
    );
    expect((await ask(call)).result.resultType).toBe('input_required');
    const { result } = await ask({ ...call, id: 2, params: { ...call.params, inputResponses: { roots: { roots } } } });
    expect(names({ result: JSON.parse(result.content[0].text) })).toEqual(['bare', 'B']);
  });

  test('has no access after a failed refresh, nor from an answer that a change overtook', async () => {
    const roots = asRoots(scratch());
    const { ask, send } = await rawSession([], { capabilities, cwd: scratch() });
    expect(names(await ask(answer(await ask(request(1, 'roots/list')), roots)))).toHaveLength(1);
    const overtaken = await ask(changed);
    const { id } = await ask(changed);
    send(answer(overtaken, roots), request(2, 'roots/list'));
    let reply = await ask({ jsonrpc: '2.0', id, error: { code: -1, message: 'no' } });
    if (reply.method) reply = await ask({ jsonrpc: '2.0', id: reply.id, error: { code: -1, message: 'no' } });
    expect(names(reply)).toEqual([]);
  });

  test('is refused when it never answers', async () => {
    const { ask, next } = await rawSession([], { capabilities, cwd: scratch({ f: 'cwd' }) });
    let reply = await ask(toolCall(1, 'read_file', { path: 'f' }));
    while (reply.method) reply = await next();
    expect(reply.result.content[0].text).toMatch(/PERMISSION_DENIED.*--root/);
  });

  test('changes nothing with a call that it cancelled while the call waited', async () => {
    const root = scratch();
    const { ask, send, child, exited } = await rawSession([], { capabilities });
    const question = await ask(toolCall(1, 'create_directory', { path: 'made' }));
    send({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } });
    await ask(request(2, 'ping'));
    send(answer(question, asRoots(root)));
    await ask(request(3, 'roots/list'));
    child.stdin.end();
    await exited;
    expect(fs.readdirSync(root)).toEqual([]);
  });
});

test("a client's roots are asked for again after 5 minutes", async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
  let asked = 0;
  const peer = { request: async () => ({ roots: [{ uri: `/work${++asked}` }] }) };
  const roots = new ClientRoots(peer, new PathRules('linux', '/home/me'));
  const after = async (ms) => {
    vi.advanceTimersByTime(ms);
    return (await roots.get())[0].path;
  };
  expect([await after(0), await after(299_000), await after(2000)]).toEqual(['/work1', '/work1', '/work2']);
});

test('a working directory that is too wide, or --require-roots, leaves no access', async () => {
  const top = scratch({ 'me/': '' });
  const home = join(top, 'me');
  const wide = [home, top, parse(top).root, ...(has('Unix system folders') ? ['/etc', '/usr', '/usr/bin'] : [])];
  for (const [args, cwd] of [...wide.map((cwd) => [[], cwd]), [['--require-roots'], scratch()]]) {
    const { call } = await connect(args, { cwd, env: { HOME: home, USERPROFILE: home } });
    const { error } = await call('file_exists', { path: 'none' });
    expect(error, cwd).toMatchObject({ code: 'PERMISSION_DENIED', resolution: expect.stringContaining('--root') });
  }
});

test('a missing root leaves the others served, and works once it appears', async () => {
  const [a, b, late] = [scratch({ f: 'a' }), scratch({ f: 'b' }), join(scratch(), 'late')];
  const server = await connect([a, late, b]);
  const available = async () => (await rootsOf(server)).map((root) => root.available);
  expect(await available()).toEqual([true, false, true]);
  expect([await read(server, 'f'), await read(server, join(b, 'f'))]).toEqual(['a', 'b']);
  expect((await server.call('write_file', { path: join(late, 'f'), content: '' })).error.message).toContain(
    'unavailable',
  );
  for (const content of ['first', 'cloned again']) {
    fs.rmSync(late, { recursive: true, force: true });
    populate(late, { f: content });
    expect(await read(server, join(late, 'f'))).toBe(content);
  }
  expect(await available()).toEqual([true, true, true]);
});

test('a root and its rules work under every spelling', needs('symbolic links'), async () => {
  const top = scratch({ 'real/a b': 'text', 'real/no': '' });
  link(top, { given: 'real' });
  const server = await connect(['~/given/', '--denied-paths', '~/given/no'], { env: { HOME: top } });
  for (const path of [
    'a b',
    './a b',
    '~/given/a b',
    `${top}/real/a b`,
    `${top}//given/x/../a b`,
    `file://${top}/real/a%20b`,
  ])
    expect(await read(server, path), path).toBe('text');
  for (const path of ['no', '~/given/no', '~/real/no'])
    expect(await read(server, path), path).toBe('PERMISSION_DENIED');
});
