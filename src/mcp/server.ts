import {
  CLIENT_INFO_META_KEY,
  type ListToolsResult,
  ProtocolError,
  ProtocolErrorCode,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import * as z from 'zod';
import { OwnChanges } from '../changes/own-changes.js';
import { SeenFiles } from '../changes/seen-files.js';
import type { FileJackError } from '../errors.js';
import { Workspace } from '../fence/workspace.js';
import { log } from '../log.js';
import { findTool, TOOLS } from '../tools/catalog.js';
import { resultOf } from '../tools/dispatcher.js';
import { describeRoots } from '../tools/roots.js';
import { listingOf } from '../tools/schema.js';
import type { Tool } from '../tools/tool.js';
import { type CallTool, isReply } from './call-tool.js';
import { clientName } from './client-name.js';
import { ClientRoots, isOverHttp, type RootsPeer } from './client-roots.js';
import type { Engine } from './engine.js';
import { EraAwareServer, scriptError, shownOnce } from './error-shapes.js';
import { expectNoCursor } from './lists.js';
import { Progress } from './progress.js';
import { serveResources } from './resources.js';
import { RootSource } from './root-source.js';
import { Subscriptions } from './subscriptions.js';

export interface ConnectionOptions {
  /** Whether the caller is a script that did no handshake. */
  isPlain?: () => boolean;
  /** False where there is no stream to send updates on. */
  subscribes?: boolean;
  /** Calls wait for this. */
  ready?: Promise<void>;
  /** The client's name, for a server that sees neither its handshake nor a modern request. */
  clientName?: string | undefined;
}

/** One connection's server, and the parts of it that its transport needs. */
export interface Connection {
  readonly server: Server;
  readonly roots: RootSource;
  readonly subscriptions: Subscriptions;
}

const INSTRUCTIONS =
  'File access inside the directories that roots_list shows. A relative path starts at the first one. ' +
  'A long reply ends with "next cursor"; repeat the call with it, or narrow the call. Every change can be taken back with undo_change.';

const LIST_TTL = { ttlMs: 60_000, cacheScope: 'private' } as const;
/** FileJack asks clients nothing that needs a JSON Schema check, so the SDK need not build its validator. */
const NO_VALIDATOR = {
  getValidator(): never {
    throw new Error('FileJack validates no JSON Schema');
  },
};

/** The list cannot depend on a client's roots: it must be the same for every connection. */
function isAnythingWritable(engine: Engine): boolean {
  const workspace = engine.operatorWorkspace();
  if (workspace.policy.options.read_only) return false;
  return engine.addsClientRoots || !workspace.readOnlyRule;
}

/** Builds a server for one connection, or over HTTP for one request, so it must stay cheap. */
export function connect(engine: Engine, options: ConnectionOptions = {}): Connection {
  const { isPlain, subscribes = true, ready } = options;
  const server = new EraAwareServer(engine.info, {
    capabilities: { tools: {}, resources: { subscribe: subscribes }, completions: {} },
    instructions: INSTRUCTIONS,
    jsonSchemaValidator: NO_VALIDATOR,
    cacheHints: { 'tools/list': LIST_TTL, 'resources/templates/list': LIST_TTL },
  });
  const client = new ClientRoots(server as RootsPeer, engine.operatorWorkspace().paths);
  const roots = new RootSource(engine, client);
  const own = new OwnChanges(engine.store);
  const seen = new SeenFiles();
  const subscriptions = new Subscriptions((uri) => server.sendResourceUpdated({ uri }));
  server.onclose = () => subscriptions.clear();
  server.onerror = (error) => log(`protocol: ${error.message}`);

  const nameOfClient = (context: ServerContext): string | undefined =>
    clientNameOf(server, context) ?? options.clientName;

  const call: CallTool = async (tool, args, context) => {
    if (ready) await ready;
    const workspace = await roots.resolve(context);
    if (!(workspace instanceof Workspace)) return workspace;
    const { signal, notify, _meta } = context.mcpReq;
    const progress = _meta?.progressToken === undefined ? undefined : new Progress(_meta.progressToken, notify);
    const result = await engine.dispatcher.call({
      tool,
      args,
      workspace,
      signal,
      own: isOverHttp(context) ? undefined : own,
      caller: { client: nameOfClient(context), seen: isOverHttp(context) || isPlain?.() ? undefined : seen },
      onProgress: progress?.report,
      whole: isPlain?.(),
    });
    progress?.stop();
    return result;
  };

  server.setRequestHandler('tools/list', (request) => {
    expectNoCursor(request);
    const tools = isAnythingWritable(engine) ? TOOLS : TOOLS.filter(({ effect }) => effect === 'read');
    return { tools: tools.map(listingOf) } as ListToolsResult;
  });
  server.setRequestHandler('tools/call', async ({ params }, context) => {
    const reply = await call(toolOrRefusal(engine, params.name), params.arguments, context);
    if (!isReply(reply)) return reply;
    if (reply.error && isPlain?.()) throw scriptError(reply.error);
    return shownOnce(resultOf(reply), nameOfClient(context));
  });
  server.setRequestHandler('roots/list', { params: z.looseObject({}).optional() }, async (_, context) => {
    const workspace = await roots.resolve(context);
    return {
      roots: describeRoots(workspace instanceof Workspace ? workspace : roots.known(context)).map(({ uri, name }) => ({
        uri,
        name,
      })),
    };
  });
  server.setNotificationHandler('notifications/roots/list_changed', () => {
    client.invalidate();
    roots.dropIndex();
    if (subscribes && roots.asksClient()) void client.fetch();
  });
  serveResources(server, roots, subscribes ? subscriptions : undefined, call);
  return { server, roots, subscriptions };
}

/** A modern client names itself in each request, and a legacy one in its handshake. */
function clientNameOf(server: Server, { mcpReq }: ServerContext): string | undefined {
  const envelope = mcpReq.envelope as Record<string, unknown> | undefined;
  return clientName(envelope?.[CLIENT_INFO_META_KEY] ?? server.getClientVersion());
}

function toolOrRefusal(engine: Engine, name: string): Tool {
  try {
    return findTool(name);
  } catch (failure) {
    const error = failure as FileJackError;
    log(error.message);
    engine.dispatcher.audit?.record({ tool: name.slice(0, 100), error });
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, `${error.message}. ${error.resolution}`, error.toJSON());
  }
}
