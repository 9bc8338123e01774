import { CLIENT_CAPABILITIES_META_KEY, type InputRequiredResult, inputRequired } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { FileJackError, messageOf } from '../errors.js';
import type { RootSpec } from '../fence/workspace.js';
import { log, traceRoots } from '../log.js';
import type { PathRules } from '../policy/paths.js';
import { rootProblem } from '../policy/protected.js';

/** As much of an SDK server, v1 or v2, as roots need. */
export interface RootsPeer {
  getClientCapabilities(): { roots?: unknown } | undefined;
  request(request: { method: string }, schema: z.ZodType, options: { timeout: number }): Promise<unknown>;
}

/** As much of a request's context, v1 or v2, as roots need. */
export interface RequestContext {
  mcpReq?: {
    envelope?: object | undefined;
    inputResponses?: Record<string, unknown> | undefined;
    requestState?: () => unknown;
  };
  http?: unknown;
  requestInfo?: unknown;
}

/** The reply that makes a modern client send its roots and repeat the request. */
export type RootsRequest = InputRequiredResult;

const TIMEOUT_MS = 5000;
const CACHE_MS = 5 * 60_000;
const MAX_ROOTS = 256;

/** The request state of a second asking. It needs no signature: all that it can do is end the asking, with no roots. */
const ASKED_AGAIN = 'filejack: roots asked for again';

export function wasAskedAgain(context: RequestContext | undefined): boolean {
  return context?.mcpReq?.requestState?.() === ASKED_AGAIN;
}

export function isModern(context: RequestContext | undefined): boolean {
  return CLIENT_CAPABILITIES_META_KEY in (context?.mcpReq?.envelope ?? {});
}

export function isOverHttp(context: RequestContext | undefined): boolean {
  return Boolean(context?.http ?? context?.requestInfo);
}

function entriesOf(answer: unknown): unknown[] | undefined {
  const entries = (answer as { roots?: unknown } | null | undefined)?.roots;
  return Array.isArray(entries) ? entries : undefined;
}

/** The roots that a client offers, in either protocol era. A failure means none. */
export class ClientRoots {
  /** The latest answer, for callers that cannot wait for one. */
  latest: RootSpec[] = [];
  private fetching: Promise<RootSpec[]> | undefined;
  private freshUntil = 0;

  constructor(
    private readonly peer: RootsPeer,
    private readonly paths: PathRules,
  ) {}

  isOffered(context?: RequestContext): boolean {
    const modern = (context?.mcpReq?.envelope as Record<string, { roots?: unknown } | undefined> | undefined)?.[
      CLIENT_CAPABILITIES_META_KEY
    ];
    return Boolean((modern ?? this.peer.getClientCapabilities())?.roots);
  }

  /** The modern era has no change notification, so nothing is cached there: each request brings its own roots. */
  get(context?: RequestContext): RootSpec[] | RootsRequest | Promise<RootSpec[]> {
    if (!isModern(context)) return performance.now() < this.freshUntil ? this.latest : this.awaited();
    const responses = context?.mcpReq?.inputResponses;
    if (!entriesOf(responses?.roots) && !wasAskedAgain(context)) {
      const inputRequests = { roots: inputRequired.listRoots() };
      return inputRequired(responses ? { inputRequests, requestState: ASKED_AGAIN } : { inputRequests });
    }
    this.latest = this.parse(responses?.roots);
    return this.latest;
  }

  /** Access ends at once, and an answer that is already on its way is not trusted. */
  invalidate(): void {
    traceRoots('the cached roots were dropped');
    this.latest = [];
    this.freshUntil = 0;
    this.fetching = undefined;
  }

  fetch(): Promise<RootSpec[]> {
    if (this.fetching) return this.fetching;
    const fetching: Promise<RootSpec[]> = this.ask().then((roots) => {
      if (this.fetching !== fetching) return performance.now() < this.freshUntil ? this.latest : this.fetch();
      this.fetching = undefined;
      this.latest = roots ?? [];
      this.freshUntil = roots ? performance.now() + CACHE_MS : 0;
      return this.latest;
    });
    this.fetching = fetching;
    return fetching;
  }

  /** If the roots change while the client is being asked, it is asked again, within the first question's time limit. */
  private async awaited(): Promise<RootSpec[]> {
    let timer: NodeJS.Timeout | undefined;
    const none = new Promise<RootSpec[]>((resolve) => (timer = setTimeout(resolve, TIMEOUT_MS + 1, [])));
    return Promise.race([this.fetch(), none]).finally(() => clearTimeout(timer));
  }

  private async ask(): Promise<RootSpec[] | undefined> {
    traceRoots('asking the client for its roots');
    try {
      // The SDK's own schema would refuse the whole list for one bare path.
      return this.parse(await this.peer.request({ method: 'roots/list' }, z.looseObject({}), { timeout: TIMEOUT_MS }));
    } catch (error) {
      log(`the client did not give its roots, so they grant nothing: ${messageOf(error)}`);
      return undefined;
    }
  }

  private parse(answer: unknown): RootSpec[] {
    const roots = (entriesOf(answer) ?? []).slice(0, MAX_ROOTS).flatMap((entry) => this.parseOne(entry) ?? []);
    traceRoots(`the client's roots are: ${roots.map(({ path }) => path).join(', ') || '(none)'}`);
    return roots;
  }

  private parseOne(entry: unknown): RootSpec | undefined {
    const { uri, name } = (entry ?? {}) as { uri?: unknown; name?: unknown };
    const { paths } = this;
    let problem: string | undefined = 'is not a file URI or an absolute path';
    try {
      const given = typeof uri === 'string' && !uri.startsWith('~') ? paths.expand(uri) : '';
      const path = paths.isAbsolute(given) ? paths.resolve(given, '.') : undefined;
      if (path !== undefined) problem = rootProblem(paths.key(path), false);
      if (path !== undefined && !problem)
        return { path, source: 'client', name: typeof name === 'string' ? name : undefined };
    } catch (error) {
      if (!(error instanceof FileJackError)) throw error;
    }
    log(`ignored the client's root ${JSON.stringify(uri)}, which ${problem}`);
    return undefined;
  }
}
