// Bare clients: they add as little time of their own as they can, and treat every server alike.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { fileURLToPath } from 'node:url';

export const BIN = fileURLToPath(new URL('../dist/filejack.cjs', import.meta.url));

export type Era = 'legacy' | 'modern';
export type Arguments = Record<string, unknown>;

export interface Result {
  content: { type: string; text?: string; data?: string }[];
  isError?: boolean;
  tools?: unknown[];
  _meta?: Record<string, unknown>;
}

interface Reply {
  result?: Result;
  error?: { message: string };
}

/** How to start a server on stdio. */
export interface Launch {
  command?: string;
  args: string[];
  env?: Record<string, string>;
  era?: Era;
}

const VERSIONS = { legacy: '2025-11-25', modern: '2026-07-28' };
const CLIENT_INFO = { name: 'bench', version: '1' };
const MODERN_META = {
  'io.modelcontextprotocol/protocolVersion': VERSIONS.modern,
  'io.modelcontextprotocol/clientCapabilities': {},
  'io.modelcontextprotocol/clientInfo': CLIENT_INFO,
};
const TOKEN = 'bench-token';
const KEPT_LOG_CHARS = 100_000;

export abstract class Client {
  /** Reply bytes so far. */
  received = 0;
  lastId = 0;
  readonly child: ChildProcessWithoutNullStreams;
  readonly exited: Promise<unknown>;
  private readonly era: Era;
  private log = '';

  constructor({ command = process.execPath, args, env, era = 'legacy' }: Launch) {
    this.era = era;
    this.child = spawn(command, args, { env: { PATH: process.env.PATH, HOME: process.env.HOME, ...env } });
    this.exited = once(this.child, 'exit');
    this.child.stdin.on('error', () => {});
    this.child.stderr.on('data', (text) => (this.log = (this.log + text).slice(-KEPT_LOG_CHARS)));
  }

  protected abstract send(body: string, era: Era, method: string, params: Arguments): Promise<Reply>;

  request(method: string, params: Arguments = {}): Promise<Reply> {
    const whole = this.era === 'modern' ? { ...params, _meta: MODERN_META } : params;
    const body = JSON.stringify({ jsonrpc: '2.0', id: ++this.lastId, method, params: whole });
    return this.send(body, this.era, method, params);
  }

  /** The whole response, be it a result or an error. */
  attempt(name: string, args: Arguments): Promise<Reply> {
    return this.request('tools/call', { name, arguments: args });
  }

  async call(name: string, args: Arguments): Promise<Result> {
    const { result, error } = await this.attempt(name, args);
    if (!result || result.isError) throw new Error(`${name}: ${error?.message ?? result?.content[0]?.text}`);
    return result;
  }

  async text(name: string, args: Arguments): Promise<string> {
    return (await this.call(name, args)).content[0]?.text ?? '';
  }

  /** Follows FileJack's cursors to the end. */
  async pages(name: string, args: Arguments): Promise<Result[]> {
    const pages: Result[] = [];
    let cursor: string | undefined;
    do {
      const page = await this.call(name, cursor ? { ...args, cursor } : args);
      pages.push(page);
      cursor = /^next cursor: (\S+)$/m.exec(page.content[1]?.text ?? '')?.[1];
    } while (cursor);
    return pages;
  }

  async whole(name: string, args: Arguments): Promise<string> {
    return (await this.pages(name, args)).map(({ content }) => content[0]?.text).join('');
  }

  /** Waits until the server's log has a match. */
  async logged(pattern: RegExp, timeoutMs = 180_000): Promise<RegExpExecArray> {
    const signal = AbortSignal.timeout(timeoutMs);
    for (;;) {
      const match = pattern.exec(this.log);
      if (match) return match;
      await once(this.child.stderr, 'data', { signal }).catch(() => {
        throw new Error(`The server did not log ${pattern}, but: ${this.log.slice(-300)}`);
      });
    }
  }

  /** `VmRSS` now, or `VmHWM` for the peak, in MB. It needs Linux. */
  memory(field: 'VmRSS' | 'VmHWM' = 'VmRSS'): number {
    const status = fs.readFileSync(`/proc/${this.child.pid}/status`, 'utf8');
    return (Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) * 1024) / 1e6;
  }

  /** The ids of the processes that the server has started. It needs Linux. */
  children(): string[] {
    const isChild = (id: string): boolean => {
      try {
        const parent = fs.readFileSync(`/proc/${id}/stat`, 'utf8').split(') ').at(-1)?.split(' ')[1];
        return parent === String(this.child.pid);
      } catch {
        return false;
      }
    };
    return fs.readdirSync('/proc').filter((name) => /^\d+$/.test(name) && isChild(name));
  }

  async close(): Promise<void> {
    this.child.kill();
    await this.exited;
  }

  /** Closes the server once `action` has ended. */
  async use<Value>(action: (client: this) => Promise<Value>): Promise<Value> {
    try {
      return await action(this);
    } finally {
      await this.close();
    }
  }
}

export class StdioClient extends Client {
  tools: unknown[] | undefined;
  private readonly waiting = new Map<unknown, (reply: Reply) => void>();

  constructor(launch: Launch) {
    super(launch);
    let parts: Buffer[] = [];
    this.child.stdout.on('data', (chunk: Buffer) => {
      this.received += chunk.length;
      let start = 0;
      for (let end = chunk.indexOf(10); end >= 0; start = end + 1, end = chunk.indexOf(10, start)) {
        const last = chunk.subarray(start, end);
        const message = JSON.parse((parts.length === 0 ? last : Buffer.concat([...parts, last])).toString());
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

  static async start(launch: Launch): Promise<StdioClient> {
    const client = new StdioClient(launch);
    if (launch.era === 'modern') await client.request('server/discover');
    else {
      await client.request('initialize', {
        protocolVersion: VERSIONS.legacy,
        capabilities: {},
        clientInfo: CLIENT_INFO,
      });
      client.notify('notifications/initialized');
    }
    client.tools = (await client.request('tools/list')).result?.tools;
    return client;
  }

  protected send(body: string): Promise<Reply> {
    this.child.stdin.write(`${body}\n`);
    return this.answerTo(this.lastId);
  }

  answerTo(id: unknown): Promise<Reply> {
    return new Promise((resolve) => this.waiting.set(id, resolve));
  }

  notify(method: string, params?: Arguments): void {
    this.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', method, params })}\n`);
  }
}

/** FileJack over HTTP on loopback. */
export class HttpClient extends Client {
  private readonly agent = new http.Agent({ keepAlive: true });
  private url = '';

  static async start(args: string[], env: Record<string, string>, era: Era = 'modern'): Promise<HttpClient> {
    const launch = { args: [BIN, '--http', '--port=0', ...args], env: { ...env, FILEJACK_TOKEN: TOKEN }, era };
    const client = new HttpClient(launch);
    client.url = (await client.logged(/listening on (\S+)\n/))[1] as string;
    return client;
  }

  protected send(body: string, era: Era, method: string, params: Arguments): Promise<Reply> {
    const headers = {
      authorization: `Bearer ${TOKEN}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': VERSIONS[era],
      ...(era === 'modern' && { 'mcp-method': method, 'mcp-name': String(params.name) }),
    };
    return new Promise((resolve, reject) => {
      const request = http.request(this.url, { method: 'POST', agent: this.agent, headers }, (response) => {
        const chunks: Buffer[] = [];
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

  override async close(): Promise<void> {
    this.agent.destroy();
    await super.close();
  }
}

export function startFileJack(
  args: string[],
  stateDir: string,
  { era, env }: Partial<Launch> = {},
): Promise<StdioClient> {
  return StdioClient.start({ args: [BIN, ...args], env: { ...env, FILEJACK_STATE_DIR: stateDir }, era });
}
