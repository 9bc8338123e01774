// Bare clients: they add as little time of their own as they can, and treat every server alike.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { fileURLToPath } from 'node:url';

export const BIN = fileURLToPath(new URL('../dist/filejack.cjs', import.meta.url));
const INITIALIZE = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'bench', version: '1' } };
const TOKEN = 'bench-token';

class Client {
  /** Reply bytes so far. */
  received = 0;
  lastId = 0;

  constructor(child) {
    this.child = child;
    this.exited = once(child, 'exit');
  }

  /** The whole response, be it a result or an error. */
  attempt(name, args) {
    return this.request('tools/call', { name, arguments: args });
  }

  async call(name, args) {
    const { result, error } = await this.attempt(name, args);
    if (error || result.isError) throw new Error(`${name}: ${error?.message ?? result.content[0].text}`);
    return result;
  }

  async text(name, args) {
    return (await this.call(name, args)).content[0].text;
  }

  /** Follows FileJack's cursors to the end. */
  async whole(name, args) {
    let text = '';
    let cursor;
    do {
      const [payload, notes] = (await this.call(name, cursor ? { ...args, cursor } : args)).content;
      text += payload.text;
      cursor = notes && /^next cursor: (\S+)$/m.exec(notes.text)?.[1];
    } while (cursor);
    return text;
  }

  /** `VmRSS` now, or `VmHWM` for the peak, in MB. It needs Linux. */
  memory(field = 'VmRSS') {
    const status = fs.readFileSync(`/proc/${this.child.pid}/status`, 'utf8');
    return (Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)[1]) * 1024) / 1e6;
  }

  /** The ids of the processes that the server has started. It needs Linux. */
  children() {
    const isChild = (name) => {
      try {
        return (
          fs.readFileSync(`/proc/${name}/stat`, 'utf8').split(') ').at(-1).split(' ')[1] === String(this.child.pid)
        );
      } catch {
        return false;
      }
    };
    return fs.readdirSync('/proc').filter((name) => /^\d+$/.test(name) && isChild(name));
  }

  async close() {
    this.child.kill();
    await this.exited;
  }
}

export class StdioClient extends Client {
  waiting = new Map();

  constructor(command, args, env = {}) {
    super(
      spawn(command, args, {
        env: { PATH: process.env.PATH, HOME: process.env.HOME, ...env },
        stdio: ['pipe', 'pipe', 'ignore'],
      }),
    );
    let parts = [];
    this.child.stdin.on('error', () => {});
    this.child.stdout.on('data', (chunk) => {
      this.received += chunk.length;
      let start = 0;
      for (let end = chunk.indexOf(10); end >= 0; start = end + 1, end = chunk.indexOf(10, start)) {
        const message = JSON.parse(
          parts.length === 0
            ? chunk.toString('utf8', start, end)
            : Buffer.concat([...parts, chunk.subarray(start, end)]).toString(),
        );
        parts = [];
        if (message.method) continue;
        this.waiting.get(message.id)?.(message);
        this.waiting.delete(message.id);
      }
      if (start < chunk.length) parts.push(chunk.subarray(start));
    });
    this.exited.then(() => {
      for (const answer of this.waiting.values()) answer({ error: { message: 'the server exited' } });
    });
  }

  static async start(...launch) {
    const client = new StdioClient(...launch);
    await client.request('initialize', INITIALIZE);
    client.notify('notifications/initialized');
    client.tools = (await client.request('tools/list', {})).result.tools;
    return client;
  }

  request(method, params) {
    const id = ++this.lastId;
    this.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`);
    return this.answerTo(id);
  }

  answerTo(id) {
    return new Promise((resolve) => this.waiting.set(id, resolve));
  }

  notify(method, params) {
    this.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', method, params })}\n`);
  }
}

/** FileJack over HTTP on loopback, in the modern era or the legacy one. */
export class HttpClient extends Client {
  agent = new http.Agent({ keepAlive: true });
  era = 'modern';

  static async start(args, env) {
    const child = spawn(process.execPath, [BIN, '--http', '--port=0', ...args], {
      env: { ...env, FILEJACK_TOKEN: TOKEN },
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    const client = new HttpClient(child);
    client.url = await new Promise((resolve, reject) => {
      child.on('exit', () => reject(new Error('the HTTP server did not start')));
      child.stderr.on(
        'data',
        (text) => /listening on/.test(text) && resolve(new URL(/listening on (\S+)/.exec(text)[1])),
      );
    });
    return client;
  }

  request(method, params) {
    const isModern = this.era === 'modern';
    const version = isModern ? '2026-07-28' : INITIALIZE.protocolVersion;
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': version,
      'io.modelcontextprotocol/clientCapabilities': {},
    };
    const body = JSON.stringify({
      jsonrpc: '2.0',
      id: ++this.lastId,
      method,
      params: isModern ? { ...params, _meta } : params,
    });
    const headers = {
      authorization: `Bearer ${TOKEN}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': version,
      ...(isModern && { 'mcp-method': method, 'mcp-name': params.name }),
    };
    return new Promise((resolve, reject) => {
      const request = http.request(this.url, { method: 'POST', agent: this.agent, headers }, (response) => {
        const chunks = [];
        response.on('data', (chunk) => chunks.push(chunk));
        response.on('end', () => {
          const text = Buffer.concat(chunks).toString();
          this.received += text.length;
          resolve(JSON.parse(text[0] === '{' ? text : text.slice(text.lastIndexOf('\ndata: ') + 7)));
        });
      });
      request.on('error', reject).end(body);
    });
  }

  async close() {
    this.agent.destroy();
    await super.close();
  }
}

export function startFileJack(args, stateDir) {
  return StdioClient.start(process.execPath, [BIN, ...args], { FILEJACK_STATE_DIR: stateDir });
}
