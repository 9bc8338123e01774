// Runs the scenarios of the official MCP conformance suite that apply to a file server, against the built binary.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { PROJECT, temporaryFolder } from './programs.js';
import { cachedBin, node24 } from './tool-cache.ts';

interface Check {
  id: string;
  status: string;
  description: string;
  errorMessage?: string;
}

/** Each scenario, with its checks that need a tool or prompt of the suite's own test server. */
const SCENARIOS: Record<string, string[]> = {
  'server-initialize': [],
  ping: [],
  'tools-list': [],
  'resources-list': [],
  'dns-rebinding-protection': [],
  'http-header-validation': [],
  'sep-2164-resource-not-found': [],
  'server-sse-multiple-streams': [],
  'input-required-result-unsupported-methods': [],
  'server-stateless': [
    'sep-2575-server-rejects-undeclared-capability',
    'sep-2575-missing-capability-http-400',
    'sep-2575-http-server-no-independent-requests-on-stream',
    'sep-2575-server-no-log-without-loglevel',
  ],
  caching: ['sep-2549-prompts-list-caching-hints'],
};

async function startServer(token: string): Promise<string> {
  const root = temporaryFolder();
  writeFileSync(join(root, 'hello.txt'), 'Hello\n');
  const env = { FILEJACK_TOKEN: token, FILEJACK_STATE_DIR: temporaryFolder() };
  const child = spawn(process.execPath, [join(PROJECT, 'dist/filejack.cjs'), root, '--http', '--port=0'], {
    env,
    cwd: root,
  });
  process.on('exit', () => child.kill());
  let log = '';
  return new Promise((resolve, reject) => {
    child.on('exit', () => reject(new Error(`The server stopped: ${log}`)));
    child.stderr.on('data', (chunk) => {
      const url = /listening on (\S+)\n/.exec((log += chunk))?.[1];
      if (url) resolve(url);
    });
  });
}

/** The suite sends no token. This adds one, and passes on all else as it is, Host and Origin included. */
async function startProxy(target: string, token: string): Promise<string> {
  const proxy = http.createServer((request, response) => {
    const headers = [...request.rawHeaders, 'Authorization', `Bearer ${token}`];
    const upstream = http.request(target, { method: request.method, headers }, (reply) => {
      response.writeHead(reply.statusCode ?? 502, reply.headers).flushHeaders();
      reply.pipe(response);
    });
    request.pipe(upstream).on('error', () => response.destroy());
    response.on('close', () => upstream.destroy());
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/mcp`;
}

async function checksOf(scenario: string, url: string): Promise<Check[]> {
  const results = temporaryFolder();
  const suite = cachedBin('@modelcontextprotocol/conformance', '0.2.0-alpha.12');
  const args = [suite, 'server', '--url', url, '--scenario', scenario, '--output-dir', results];
  // In the legacy era this one checks nothing unless there is a session.
  if (scenario === 'server-sse-multiple-streams') args.push('--spec-version', '2026-07-28');
  await once(spawn(node24(), args, { stdio: ['ignore', 'ignore', 'inherit'] }), 'exit');
  return readdirSync(results).flatMap((name) => JSON.parse(readFileSync(join(results, name, 'checks.json'), 'utf8')));
}

const token = randomUUID();
const url = await startProxy(await startServer(token), token);
let hasFailed = false;
for (const [scenario, excused] of Object.entries(SCENARIOS)) {
  const checks = await checksOf(scenario, url);
  const passed = checks.filter(({ status }) => status === 'SUCCESS').length;
  const others = checks.filter(({ status }) => status === 'FAILURE' || status === 'WARNING');
  const isOk = passed > 0 && others.every(({ id, status }) => status === 'WARNING' || excused.includes(id));
  console.log(`${isOk ? 'ok  ' : 'FAIL'} ${scenario}: ${passed} passed`);
  for (const { id, status, description, errorMessage = description } of others)
    console.log(`       ${excused.includes(id) ? 'does not apply' : status.toLowerCase()}: ${id}: ${errorMessage}`);
  hasFailed ||= !isOk;
}
process.exit(hasFailed ? 1 : 0);
