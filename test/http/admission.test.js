import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { run, scratch } from '../support/harness.ts';
import { needs } from '../support/needs.ts';
import { connectTo, listen, open, PATIENCE, rpc, send, TOKEN } from './listener.js';

const errorOf = ({ text }) => JSON.parse(text).error;

test('a request needs the token, a known Host and a known Origin', needs('loopback connections'), async () => {
  const dir = scratch();
  const audit = join(scratch(), 'audit.jsonl');
  const allow = ['--allowed-hosts=files.example.com', '--allowed-origins=https://app.example.com'];
  const { url, log } = await listen([dir, ...allow, '--audit-log', audit]);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
  const cases = [
    [{ authorization: null }, 401],
    [{ authorization: 'Bearer wrong' }, 401],
    [{ authorization: `Bearer ${TOKEN}x` }, 401],
    [{ authorization: `Basic ${TOKEN}` }, 401],
    [{ host: 'other.example.com' }, 403],
    [{ host: 'localhost.example.com' }, 403],
    [{ origin: 'https://other.example.com' }, 403],
    [{ origin: 'http://app.example.com' }, 403],
    [{ origin: 'null' }, 403],
    [{ authorization: `bearer ${TOKEN}` }, 200],
    [{ host: 'FILES.example.com:8443' }, 200],
    [{ origin: 'https://app.example.com' }, 200],
    [{ origin: 'http://localhost:3000' }, 200],
  ];
  for (const [index, [headers, status]] of cases.entries()) {
    const reply = await send(url, { headers, body: rpc('write_file', { path: `${index}`, content: '' }) });
    expect([headers, reply.status, fs.existsSync(join(dir, `${index}`))]).toEqual([headers, status, status === 200]);
    if (status !== 200) expect(errorOf(reply).data.code).toBe('PERMISSION_DENIED');
    if (status === 401) expect(reply.headers['www-authenticate']).toBe('Bearer');
  }
  expect(fs.readFileSync(audit, 'utf8').match(/PERMISSION_DENIED/g)).toHaveLength(9);
  expect(log() + fs.readFileSync(audit, 'utf8')).not.toContain(TOKEN);
});

test('only an allowed origin gets an answer to its preflight', needs('loopback connections'), async () => {
  const origin = 'https://app.example.com';
  const { url } = await listen([scratch(), '--allowed-origins', origin]);
  const preflight = (from) =>
    send(url, {
      method: 'OPTIONS',
      headers: { origin: from, authorization: null, 'access-control-request-headers': 'authorization' },
    });
  expect(await preflight(origin)).toMatchObject({
    status: 204,
    headers: { 'access-control-allow-origin': origin, 'access-control-allow-headers': 'authorization' },
  });
  expect((await send(url, { headers: { origin } })).headers['access-control-allow-origin']).toBe(origin);
  const foreign = await preflight('https://other.example.com');
  expect([foreign.status, foreign.headers['access-control-allow-origin']]).toEqual([403, undefined]);
});

test('with no token set, one is made and printed once', needs('loopback connections'), async () => {
  const { url, log } = await listen([scratch({ a: 'A' })], { env: { FILEJACK_TOKEN: '' } });
  const [, token] = /token is: ([\w-]{43})\n/.exec(log());
  expect((await send(url, { headers: { authorization: 'Bearer ' } })).status).toBe(401);
  expect((await (await connectTo(url, { token })).ok('read_file', { path: 'a' })).text).toBe('A');
  expect(log().split(token)).toHaveLength(2);
});

test('health is open, and bad requests get a clear answer', needs('loopback connections'), async () => {
  const { url } = await listen([scratch({ a: 'A' }), '--max-body-bytes=2048']);
  const health = await send(url.replace('/mcp', '/health'), { method: 'GET', headers: { authorization: null } });
  expect(health).toMatchObject({ status: 200, text: '{"status":"ok"}' });
  expect((await send(url.replace('/mcp', '/other'))).status).toBe(404);
  expect((await send(url, { method: 'GET' })).status).toBe(405);
  for (const body of ['{', '', Buffer.from('"\xff"', 'latin1')])
    expect(errorOf(await send(url, { body })).code).toBe(-32700);
  for (const body of ['null', '5', '{}', '[]']) expect(errorOf(await send(url, { body })).code).toBe(-32600);
  const body = rpc('write_file', { path: 'a', content: 'x'.repeat(4096) });
  for (const headers of [{}, { 'transfer-encoding': 'chunked' }]) {
    const reply = await send(url, { body, headers });
    expect([reply.status, errorOf(reply).code]).toEqual([413, -32600]);
    expect(errorOf(reply).message).toContain('max_body_bytes');
  }
  expect((await send(url, { body: rpc('read_file', { path: 'a' }) })).text).toContain('"text":"A"');
});

test('the rate is limited, and recovers', needs('loopback connections'), async () => {
  const { url } = await listen([scratch(), '--rate-limit=2']);
  const replies = await Promise.all(Array.from({ length: 30 }, () => send(url)));
  const refused = replies.find(({ status }) => status === 429);
  expect([errorOf(refused).data.code, refused.headers['retry-after']]).toEqual(['BUSY', '1']);
  await expect.poll(async () => (await send(url)).status, PATIENCE).toBe(200);
});

test('calls in flight are limited, and a dropped one frees its place', needs('loopback connections'), async () => {
  const { url } = await listen([scratch(), '--max-calls-in-flight=1']);
  const held = open(url, { headers: { expect: '100-continue' } });
  await once(held.request, 'continue');
  const refused = await send(url);
  expect([refused.status, errorOf(refused).message]).toEqual([503, expect.stringContaining('max_calls_in_flight')]);
  held.request.destroy();
  await expect(held.reply).rejects.toThrow();
  await expect.poll(async () => (await send(url)).status, PATIENCE).toBe(200);
});

test('HTTPS works, and the key is out of reach', needs('loopback connections', 'openssl'), async () => {
  const dir = scratch({ a: 'A' });
  const [cert, key] = [join(dir, 'cert.txt'), join(dir, 'tls.txt')];
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  spawnSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert]);
  const { url } = await listen([dir, '--tls-cert', cert, '--tls-key', key]);
  const read = async (path) => (await send(url, { ca: fs.readFileSync(cert), body: rpc('read_file', { path }) })).text;
  expect(url).toMatch(/^https:/);
  expect(await read('a')).toContain('"text":"A"');
  expect(await read(key)).toContain('PERMISSION_DENIED');
  expect(run([dir, '--http', '--port=0', '--tls-cert', cert, '--tls-key', cert]).status).toBe(2);
});

// doctor checks the same settings as the start does, and never listens.
test.each([
  [['--host=0.0.0.0'], 1, '--behind-proxy'],
  [['--host=0.0.0.0', '--behind-proxy'], 0, 'plain HTTP on 0.0.0.0'],
  [['--tls-cert=cert.pem'], 1, 'both tls_cert and tls_key'],
  [['--tls-cert=missing.pem', '--tls-key=missing.pem'], 1, 'cannot be read'],
  [['--token=a b'], 1, 'no spaces'],
  [['--allowed-hosts=https://example.com'], 1, 'not a host name'],
  [['--allowed-origins=example.com'], 1, 'not an origin'],
])('the listener settings %j are checked', (flags, status, text) => {
  const { stdout, status: actual } = run(['doctor', '--http', ...flags], { cwd: scratch() });
  expect([actual, stdout]).toEqual([status, expect.stringContaining(text)]);
});

test('a bad listener or a port in use stops the start', async () => {
  const { port } = new URL((await listen([scratch()])).url);
  const taken = run([scratch(), '--port', port], { env: { FILEJACK_TRANSPORT: 'http' } });
  expect([taken.status, taken.stderr]).toEqual([2, expect.stringContaining('EADDRINUSE')]);
  expect(run([scratch(), '--http', '--port', port, '--tls-key=key.pem']).stderr).toContain('both tls_cert and tls_key');
});
