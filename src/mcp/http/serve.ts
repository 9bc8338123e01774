import { isUtf8 } from 'node:buffer';
import { once } from 'node:events';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, INVALID_REQUEST, PARSE_ERROR } from '@modelcontextprotocol/server';
import { log } from '../../log.js';
import { toReportable } from '../../tools/dispatcher.js';
import type { Engine } from '../engine.js';
import { withValidId } from '../error-shapes.js';
import { connect } from '../server.js';
import type { Running } from '../stdio/serve.js';
import { Subscriptions } from '../subscriptions.js';
import { Admission, Refusal } from './admission.js';
import { BodyReader } from './body.js';
import { shareWithOrigin } from './cors.js';
import { type HttpOptions, inUrl } from './options.js';
import { clientNameIn, SESSION_HEADER, sessionIdFor } from './session-id.js';

const SERVER_ERROR = -32_000;
/** Longer than the idle time of common load balancers, so that they close first. */
const KEEP_ALIVE_MS = 75_000;
const DRAIN_MS = 30_000;
const RPC_CODES: Record<number, number> = { 400: PARSE_ERROR, 413: INVALID_REQUEST };

/** Streamable HTTP at `/mcp`, for both eras. No request depends on an earlier one, so replicas can share the load. */
export async function serveOverHttp(engine: Engine, options: HttpOptions): Promise<Running & { url: string }> {
  const endpoint = new Endpoint(engine, options);
  const listener = (request: IncomingMessage, response: ServerResponse): void =>
    void endpoint.handle(request, response);
  const server = options.tls
    ? (await import('node:https')).createServer(options.tls, listener)
    : http.createServer(listener);
  server.keepAliveTimeout = KEEP_ALIVE_MS;
  await once(server.listen(options.port, options.host.replace(/^\[|\]$/g, '')), 'listening');
  const url = `${options.tls ? 'https' : 'http'}://${inUrl(options.host)}:${(server.address() as AddressInfo).port}/mcp`;
  const stop = (): void => {
    server.close();
    setTimeout(() => server.closeAllConnections(), DRAIN_MS).unref();
    void endpoint.drain().then(() => server.closeAllConnections());
  };
  return { url, stop, done: once(server, 'close').then(() => engine.dispatcher.idle()) };
}

class Endpoint {
  private readonly admission: Admission;
  private readonly bodies: BodyReader;
  private readonly mcp: ReturnType<typeof createMcpHandler>;
  private readonly forward: Record<'client' | 'script', ReturnType<typeof toNodeHandler>>;
  private readonly subscriptions: Subscriptions;
  /** Open subscriptions are not among these: they would never end. */
  private readonly inFlight = new Set<ServerResponse>();
  private onDrained: (() => void) | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly options: HttpOptions,
  ) {
    const limits = {
      maxRequestBodySize: options.maxBodyBytes,
      onerror: (error: Error): void => log(`protocol: ${error.message}`),
    };
    this.admission = new Admission(options);
    this.bodies = new BodyReader(options.maxBodyBytes);
    // A legacy subscription needs state that outlives its request, and we keep none.
    this.mcp = createMcpHandler(
      ({ era, requestInfo }) =>
        connect(engine, { subscribes: era === 'modern', clientName: clientNameIn(requestInfo) }).server,
      limits,
    );
    this.forward = {
      script: toNodeHandler(this.mcp, limits),
      client: toNodeHandler({ fetch: (...request) => this.mcp.fetch(...request).then(withValidErrorId) }, limits),
    };
    this.subscriptions = new Subscriptions((uri) => this.mcp.notify.resourceUpdated(uri));
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = request.url?.split('?', 1)[0];
    const caller = speaksMcp(request) ? 'client' : 'script';
    const forward = (message?: unknown): Promise<void> => this.forward[caller](request, response, message);
    try {
      if (this.onDrained) throw new Refusal(503, 'BUSY', 'The server is shutting down.', 'Call again.');
      if (path === '/health') return respond(response, 200, { status: 'ok' });
      this.admission.checkSource(request);
      if (shareWithOrigin(request, response)) return;
      this.admission.checkCaller(request);
      if (path !== '/mcp') throw new Refusal(404, 'NOT_FOUND', 'Nothing is served at this path.', 'Use /mcp.');
      if (this.inFlight.size >= this.options.maxInFlight) {
        throw new Refusal(
          503,
          'BUSY',
          `${this.options.maxInFlight} calls are in flight (max_calls_in_flight).`,
          'Wait a second, then call again.',
        );
      }
      this.inFlight.add(response);
      response.on('close', () => this.finished(response));
      await (request.method === 'POST'
        ? this.bodies.with(request, (body) => forward(this.prepare(request, response, body)))
        : forward());
    } catch (error) {
      if (!request.socket.destroyed) this.refuse(request, response, error, caller === 'client');
    }
  }

  /** Lets the calls in flight finish, then ends the subscriptions. */
  async drain(): Promise<void> {
    await new Promise<void>((resolve) => {
      this.onDrained = resolve;
      if (this.inFlight.size === 0) resolve();
    });
    this.subscriptions.clear();
    await this.mcp.close();
  }

  /** Gives the message for the SDK. */
  private prepare(request: IncomingMessage, response: ServerResponse, body: Buffer): unknown {
    const message = parse(body);
    const sessionId = message?.method === 'initialize' && sessionIdFor(message.params);
    if (sessionId) response.setHeader(SESSION_HEADER, sessionId);
    if (message?.method === 'subscriptions/listen') {
      this.finished(response);
      this.subscriptions.listen(response, message.params, () => this.engine.operatorWorkspace());
      response.on('close', () => this.subscriptions.remove(response));
    }
    // The SDK wants both types spelled out, though "anything" includes them.
    if ((request.headers.accept ?? '*/*') === '*/*') request.headers.accept = 'application/json, text/event-stream';
    return message;
  }

  private finished(response: ServerResponse): void {
    if (this.inFlight.delete(response) && this.inFlight.size === 0) this.onDrained?.();
  }

  private refuse(request: IncomingMessage, response: ServerResponse, failure: unknown, isClient: boolean): void {
    const error = toReportable(failure);
    const status = error instanceof Refusal ? error.status : 500;
    log(`http ${status} to ${request.socket.remoteAddress}: ${error.message}`);
    this.engine.dispatcher.audit?.record({ tool: 'http', error });
    if (response.headersSent) return void response.destroy();
    if (status === 401) response.setHeader('WWW-Authenticate', 'Bearer');
    if (error.code === 'BUSY') response.setHeader('Retry-After', '1');
    if (this.onDrained) response.setHeader('Connection', 'close');
    const message = `${error.message} ${error.resolution}`;
    const reply = {
      jsonrpc: '2.0',
      id: null,
      error: { code: RPC_CODES[status] ?? SERVER_ERROR, message, data: error },
    };
    respond(response, status, isClient ? withValidId(reply) : reply);
  }
}

/** A client must accept event streams, and names its version after the handshake. A script does neither. */
function speaksMcp({ headers }: IncomingMessage): boolean {
  return 'mcp-protocol-version' in headers || /text\/event-stream/i.test(headers.accept ?? '');
}

/** The SDK's own refusals have a null id. */
async function withValidErrorId(response: Response): Promise<Response> {
  if (response.ok || !response.headers.get('content-type')?.startsWith('application/json')) return response;
  return Response.json(withValidId((await response.json()) as { id?: unknown }), response);
}

function parse(body: Buffer): { method?: unknown; params?: unknown } | null {
  try {
    if (isUtf8(body)) return JSON.parse(body.toString());
  } catch {}
  throw new Refusal(
    400,
    'INVALID_PARAMS',
    'Parse error: the body is not valid JSON in UTF-8.',
    'Send one JSON-RPC message.',
  );
}

function respond(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(body));
}
