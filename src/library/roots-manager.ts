import * as z from 'zod';
import { assignAll } from '../config/load.js';
import type { Settings } from '../config/settings.js';
import { readVariables } from '../config/variables.js';
import { Workspace } from '../fence/workspace.js';
import {
  ClientRoots,
  isOverHttp,
  type RequestContext,
  type RootsPeer,
  type RootsRequest,
} from '../mcp/client-roots.js';
import { RootSource } from '../mcp/root-source.js';
import { AccessPolicy, type Intent } from '../policy/access-policy.js';
import { describeRoots } from '../tools/roots.js';
import { admit, type RootDirectory, workspaceOver } from './paths.js';

export interface PathValidationResult {
  allowed: boolean;
  error?: string;
  matchedRoot?: RootDirectory;
  /** Absolute, with links resolved. Use this, as a relative path starts at the first root. */
  resolvedPath?: string;
}

/** An `McpServer` or `Server` from the host's own copy of the SDK, v1 or v2. */
export type HostServer = object;

interface LowLevelServer extends RootsPeer {
  readonly transport?: object;
  setNotificationHandler(methodOrSchema: unknown, handler: () => void): void;
}

const ROOTS_CHANGED = 'notifications/roots/list_changed';
/** Kept on the global object, so that two copies of this package in one process agree. */
const SHARED = Symbol.for('filejack.RootsManager');

function lowLevel(host: HostServer): object {
  return 'server' in host && typeof host.server === 'object' && host.server !== null ? host.server : host;
}

/** The roots of one connection of a host server: the variables' directories, else the client's. Never the working directory. */
export class RootsManager {
  private server: LowLevelServer | undefined;
  private client: ClientRoots | undefined;
  private source: RootSource | undefined;
  /** A modern client says what it can do only within a request. */
  private latestContext: RequestContext | undefined;
  private readonly policy: AccessPolicy;

  /** A policy's rules apply too, and its `allowed_paths` stand in for the variables. */
  constructor(policy: AccessPolicy = new AccessPolicy()) {
    // A misspelt rule would silently not hold.
    assignAll(policy.options as Partial<Settings>);
    this.policy = policy;
  }

  /** The manager for a host with one connection. */
  static getInstance(): RootsManager {
    const holder = globalThis as { [SHARED]?: RootsManager };
    holder[SHARED] ??= new RootsManager();
    return holder[SHARED];
  }

  /** This takes over the server's handler for changes of roots. */
  setServerInstance(host: HostServer): void {
    const server = lowLevel(host) as LowLevelServer;
    const client = new ClientRoots(server, this.policy.paths);
    const onChange = (): void => {
      client.invalidate();
      if (this.rootSource().asksClient(this.contextOf())) void client.fetch();
    };
    const isV2 = 'getNegotiatedProtocolVersion' in server;
    server.setNotificationHandler(isV2 ? ROOTS_CHANGED : z.looseObject({ method: z.literal(ROOTS_CHANGED) }), onChange);
    this.server = server;
    this.client = client;
    this.latestContext = undefined;
    this.source = undefined;
  }

  async discoverRoots(forceRefresh = false): Promise<RootDirectory[]> {
    if (forceRefresh) this.invalidateCache();
    return rootsOf(await this.current());
  }

  /** The roots, discovered if need be. */
  getRoots(): Promise<RootDirectory[]> {
    return this.discoverRoots();
  }

  async validatePath(path: string, intent: Intent = 'read'): Promise<PathValidationResult> {
    const workspace = await this.current();
    const resolvedPath = admit(workspace, path, intent);
    if (typeof resolvedPath !== 'string') return { allowed: false, error: resolvedPath.message };
    const matched = workspace.rootOf(resolvedPath)?.root.path;
    return { allowed: true, matchedRoot: rootsOf(workspace).find((root) => root.path === matched), resolvedPath };
  }

  /** The variables are read again, and the client is asked again, at the next use. */
  invalidateCache(): void {
    this.client?.invalidate();
    this.source = undefined;
  }

  /** @internal */
  resolve(context: RequestContext | undefined): Workspace | RootsRequest | Promise<Workspace> {
    this.latestContext = context;
    return this.rootSource().resolve(this.contextOf(context));
  }

  /** Outside a request, a modern client cannot be asked; its roots are those that came with the latest guarded call. */
  private async current(): Promise<Workspace> {
    const isModern =
      ((this.server as { getNegotiatedProtocolVersion?(): string } | undefined)?.getNegotiatedProtocolVersion?.() ??
        '') >= '2026';
    const resolved = isModern ? undefined : await this.resolve(undefined);
    return resolved instanceof Workspace ? resolved : this.rootSource().known(this.contextOf(this.latestContext));
  }

  /** A remote client must not choose which of the host's folders it may see. */
  private contextOf(context?: RequestContext): RequestContext | undefined {
    const transport = this.server?.transport ?? {};
    return !isOverHttp(context) && ('handleRequest' in transport || 'handlePostMessage' in transport)
      ? { http: true }
      : context;
  }

  private rootSource(): RootSource {
    if (this.source) return this.source;
    const { allowed_paths: named = [] } = this.policy.options;
    const fromVariables = (): string[] =>
      readVariables(process.env, 'allowed_paths').flatMap(({ value }) => value as string[]);
    const given = [...new Set(named.length > 0 ? named : fromVariables())];
    let workspace = workspaceOver(given, this.policy);
    this.source = new RootSource(
      { operatorWorkspace: () => (workspace = workspace.refreshed()), addsClientRoots: false, requiresRoots: true },
      // Even if none of the operator's directories can be a root, the client's do not take their place.
      given.length > 0 ? undefined : this.client,
    );
    return this.source;
  }
}

function rootsOf(workspace: Workspace): RootDirectory[] {
  return describeRoots(workspace).map(({ uri, path, name }) => ({ uri, path, name }));
}
