import fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { connectTo, ERAS, listen, PATIENCE } from '../http/listener.js';
import { connect, scratch } from '../support/harness.ts';
import { needs } from '../support/needs.ts';

const uriOf = (...parts) => pathToFileURL(join(...parts)).href;
const fixture = (name) => fs.readFileSync(new URL(`../documents/fixtures/${name}`, import.meta.url));
const BINARY = Buffer.from([0, 1, 2, 255, 0, 0, 7, 0, 0, 0, 200]);
const CONNECT = { stdio: connect, http: async (args, options) => connectTo((await listen(args)).url, options) };
const WAYS = ERAS.flatMap((era) => Object.keys(CONNECT).map((transport) => [transport, era]));

for (const [transport, era] of WAYS)
  describe(`${transport}, ${era} era`, transport === 'http' ? needs('loopback connections') : {}, () => {
    test('list and completion show only what policy allows', async () => {
      const dir = scratch({ 'a b#.txt': '', '.env': '', 'sub/é.md': '', 'private/x': '' });
      const { client } = await CONNECT[transport]([dir, '--denied-paths', join(dir, 'private')], { era });
      expect((await client.listResources()).resources.map(({ uri }) => uri)).toEqual([
        uriOf(dir),
        uriOf(dir, 'a b#.txt'),
      ]);
      const [{ uriTemplate }] = (await client.listResourceTemplates()).resourceTemplates;
      expect(uriTemplate).toBe('file:///{+path}');
      const complete = async (value) =>
        (await client.complete({ ref: { type: 'ref/resource', uri: uriTemplate }, argument: { name: 'path', value } }))
          .completion.values;
      const base = `${uriOf(dir).slice('file:///'.length)}/`;
      expect(await complete('')).toEqual([base]);
      expect(await complete(base)).toEqual([`${base}sub/`, `${base}a%20b%23.txt`]);
      expect(await complete(`${base}A%20`)).toEqual([`${base}a%20b%23.txt`]);
      expect(await complete(`${base}sub/é`)).toEqual([`${base}sub/%C3%A9.md`]);
      expect(await complete(`${base}private/`)).toEqual([]);
      expect(await complete(`${base}../`)).toEqual([]);
    });

    test('a list refuses a cursor that it never gave', async () => {
      const { client } = await CONNECT[transport]([scratch()], { era });
      for (const list of ['listResources', 'listResourceTemplates', 'listTools'])
        await expect(client[list]({ cursor: 'made-up' }), list).rejects.toMatchObject({ code: -32602 });
    });

    if (era === 'modern')
      test('only what will be watched is acknowledged', async () => {
        const dir = scratch({ 'a.txt': '', '.env': '' });
        const { client } = await CONNECT[transport]([dir], { era });
        const asked = [uriOf(dir, '..', 'other'), uriOf(dir, 'a.txt'), uriOf(dir, '.env'), 'a.txt', 'test:a'];
        const { honoredFilter } = await client.listen({ resourceSubscriptions: asked });
        expect(honoredFilter).toEqual({ resourceSubscriptions: [uriOf(dir, 'a.txt')] });
      });

    test('each kind of resource is read, cut or refused', async () => {
      const long = 'a line of text\n'.repeat(3000);
      const dir = scratch({
        'a b#.txt': 'héllo\r\n',
        empty: '',
        'long.txt': long,
        'photo.jpg': fixture('sideways.jpg'),
        'data.bin': BINARY,
        'big.bin': Buffer.alloc(1 << 20, BINARY),
        '.env': 'SECRET',
        'sub/inner.md': '',
      });
      const { client, ok } = await CONNECT[transport]([dir], { era });
      const read = async (name) => (await client.readResource({ uri: uriOf(dir, name) })).contents;
      expect(await read('a b#.txt')).toEqual([
        { uri: uriOf(dir, 'a b#.txt'), mimeType: 'text/plain', text: 'héllo\r\n' },
      ]);
      expect(await read('empty')).toMatchObject([{ text: '' }]);
      expect(await read('photo.jpg')).toMatchObject([
        { mimeType: 'image/jpeg', blob: expect.stringMatching(/^\/9j\//) },
      ]);
      expect(await read('data.bin')).toMatchObject([
        { mimeType: 'application/octet-stream', blob: BINARY.toString('base64') },
      ]);
      expect(await read('sub')).toMatchObject([{ text: expect.stringContaining('inner.md') }]);

      const [start, rest] = await read('long.txt');
      const [, cursor] = /^next cursor: (\S+)/m.exec(rest.text);
      expect(start.text + (await ok('read_file', { path: start.uri, cursor })).text).toBe(long);
      expect(Buffer.byteLength(start.text + rest.text)).toBeLessThanOrEqual(32_768);

      await expect(read('big.bin')).rejects.toMatchObject({ data: { code: 'TOO_LARGE' } });
      for (const name of ['.env', '..'])
        await expect(read(name)).rejects.toMatchObject({ data: { code: 'PERMISSION_DENIED' } });
      await expect(read('missing')).rejects.toMatchObject({ data: { uri: uriOf(dir, 'missing') } });
      await expect(client.readResource({ uri: 'test:empty' })).rejects.toMatchObject({ data: { uri: 'test:empty' } });
    });

    if (transport === 'stdio' || era === 'modern')
      test('a subscriber hears of changes until it leaves', async () => {
        const dir = scratch({ 'a.txt': '', 'marker.txt': '', '.env': '', 'sub/': '' });
        const { client, ok } = await CONNECT[transport]([dir], { era });
        const heard = [];
        client.setNotificationHandler('notifications/resources/updated', ({ params }) => void heard.push(params.uri));
        const subscribe = async (name) => {
          const uri = uriOf(dir, name);
          if (era === 'legacy')
            return client.subscribeResource({ uri }).then(() => () => client.unsubscribeResource({ uri }));
          const subscription = await client.listen({ resourceSubscriptions: [uri] });
          return () => subscription.close();
        };
        const hears = async (name, change) => {
          heard.length = 0;
          await change();
          await expect.poll(() => heard, PATIENCE).toContain(uriOf(dir, name));
        };
        const write = (name) => () => fs.writeFileSync(join(dir, name), 'new');
        const leave = await subscribe('a.txt');
        for (const name of ['marker.txt', 'sub', 'later.txt']) await subscribe(name);
        if (era === 'legacy') await expect(subscribe('.env')).rejects.toThrow('protected secret');
        else await subscribe('.env');

        await hears('a.txt', () => ok('write_file', { path: 'a.txt', content: 'saved by rename' }));
        await hears('a.txt', write('a.txt'));
        await hears('sub', write('sub/new.txt'));
        await hears('later.txt', write('later.txt'));
        await leave();
        await ok('roots_list');
        await hears('marker.txt', () => ['a.txt', '.env', 'sub/.env', 'marker.txt'].map((name) => write(name)()));
        expect(heard.filter((uri) => !/marker|later/.test(uri))).toEqual([]);
      });
  });

test.each(ERAS)("a %s client's roots hold resources too", async (era) => {
  const dir = scratch({ 'sub/a.txt': 'A' });
  const { client } = await connect([], { era, roots: () => [{ uri: uriOf(dir) }] });
  expect((await client.readResource({ uri: uriOf(dir, 'sub') })).contents[0].text).toContain('a.txt');
  expect((await client.readResource({ uri: uriOf(dir, 'sub/a.txt') })).contents[0].text).toBe('A');
  expect((await client.listResources()).resources.map(({ uri }) => uri)).toEqual(era === 'legacy' ? [uriOf(dir)] : []);
});

test('legacy HTTP offers no subscriptions', needs('loopback connections'), async () => {
  const { client } = await CONNECT.http([scratch()]);
  expect(client.getServerCapabilities().resources.subscribe).toBe(false);
});

test(
  'a subscription takes no place in flight, and ends at shutdown',
  needs('loopback connections', 'signals'),
  async () => {
    const dir = scratch();
    const { url, child, exited } = await listen([dir, '--max-calls-in-flight=1']);
    const { client, ok } = await connectTo(url, { era: 'modern' });
    const subscription = await client.listen({ resourceSubscriptions: [uriOf(dir)] });
    await ok('roots_list');
    child.kill('SIGTERM');
    expect(await subscription.closed).toBe('graceful');
    expect(await exited).toEqual([0, null]);
  },
);
