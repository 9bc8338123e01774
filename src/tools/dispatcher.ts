import type { Caller } from '../changes/committer.js';
import { OwnChanges } from '../changes/own-changes.js';
import type { Store } from '../changes/store/store.js';
import { type ErrorBody, FileJackError } from '../errors.js';
import { locate } from '../fence/locate.js';
import type { Workspace } from '../fence/workspace.js';
import { Job, type JobOptions } from '../job.js';
import { log } from '../log.js';
import { nothingWritable } from '../policy/denial.js';
import { cursorPaths } from '../search/archive-listing.js';
import { clip } from '../text/format.js';
import { parseArguments } from './arguments.js';
import type { AuditLog } from './audit.js';
import { continueReport } from './change-report.js';
import { limitOf, type ReplyLimit, sizeWithin } from './client-limits.js';
import type { ToolContext, ToolPlace } from './context.js';
import { Gate } from './gate.js';
import { type ContentBlock, Page } from './page.js';
import type { Tool } from './tool.js';

export interface Call extends Omit<JobOptions, 'timeoutMs'> {
  tool: Tool;
  args: unknown;
  workspace: Workspace;
  /** Unset for a caller that makes this one call. */
  own?: OwnChanges | undefined;
  caller: Caller;
  /** True for a script, which gets the whole answer at once, with no deadline. */
  whole?: boolean | undefined;
  /** True when the caller itself shows a failure on stderr. */
  quiet?: boolean;
}

/** What a client is sent. */
export type ToolResult = { content: ContentBlock[]; isError?: true };

/** A result, and as data what its text says of a failure or a further page. */
export interface Reply extends ToolResult {
  error?: ErrorBody;
  cursor?: string | undefined;
}

export interface Limits {
  replyBytes: number;
  /** False if the operator set `replyBytes`, which then holds for every client. */
  fitsClients: boolean;
  searchMs: number;
  callsInFlight: number;
}

export const MAX_MESSAGE_BYTES = 64 << 20;
const PARALLEL_SEARCHES = 8;

/** The way of every call: check the arguments, run the tool, cut the page, and log the outcome. It never throws. */
export class Dispatcher {
  private readonly searches = new Gate(PARALLEL_SEARCHES);
  private inFlight = 0;
  private onIdle: (() => void)[] = [];

  constructor(
    private readonly store: Store,
    private readonly limits: Limits,
    readonly audit: AuditLog | undefined,
  ) {}

  async call(call: Call): Promise<Reply> {
    const started = performance.now();
    let page: Page | undefined;
    let error: FileJackError | undefined;
    let given = call.args;
    const limit = (this.limits.fitsClients && limitOf(call.caller.client)) || { bytes: this.limits.replyBytes };
    this.inFlight++;
    try {
      if (this.inFlight > this.limits.callsInFlight) {
        throw new FileJackError(
          'BUSY',
          `More than ${this.limits.callsInFlight} calls are in flight.`,
          'Wait for some to finish, then call again.',
        );
      }
      const args = parseArguments(call.tool, call.args);
      given = args;
      const { readOnlyRule } = call.workspace;
      if (readOnlyRule && call.tool.effect !== 'read') throw nothingWritable(readOnlyRule, call.tool.name);
      const opened = this.openPage(call, args, limit);
      page = opened;
      const probe = call.workspace.mounts.probe();
      if (probe) await probe;
      const run = (): unknown => runTool(call.tool, args, this.contextFor(call, opened));
      await (call.tool.searches ? this.searches.run(run) : run());
      return page.finish();
    } catch (failure) {
      error = toReportable(failure);
      if (!call.quiet) logFailure(call.tool, error);
      return errorReply(error, limit);
    } finally {
      this.audit?.record({
        tool: call.tool.name,
        args: given,
        error,
        changeId: page?.changeId,
        ms: Math.round(performance.now() - started),
      });
      if (--this.inFlight === 0) for (const resolve of this.onIdle.splice(0)) resolve();
    }
  }

  /** Settles once no call is in flight. */
  idle(): Promise<void> {
    return this.inFlight === 0 ? Promise.resolve() : new Promise((resolve) => this.onIdle.push(resolve));
  }

  private openPage(
    { tool, whole, caller }: Call,
    { cursor, ...args }: Record<string, unknown>,
    limit: ReplyLimit,
  ): Page {
    let call: string | undefined;
    return new Page({
      limit: whole ? { bytes: MAX_MESSAGE_BYTES } : limit,
      overflow: !('cursor' in tool.arguments) ? 'clip' : whole && tool.effect === 'read' ? 'refuse' : 'cursor',
      call: () => (call ??= tool.name + JSON.stringify(args)),
      cursor: typeof cursor === 'string' ? cursor.trim() : undefined,
      witness: caller.seen?.witness,
    });
  }

  private contextFor(call: Call, page: Page): ToolContext {
    const { store } = this;
    const { tool, workspace, own = new OwnChanges(store, false), caller, signal, onProgress, whole } = call;
    const job = new Job({
      signal,
      onProgress,
      timeoutMs: whole || tool.effect !== 'read' ? undefined : this.limits.searchMs,
    });
    return {
      workspace: workspace as ToolContext['workspace'],
      store: store as ToolContext['store'],
      own: own as ToolContext['own'],
      caller: caller as ToolContext['caller'],
      job,
      page,
      locate(path) {
        const place = locate(workspace, path);
        page.note(place.note);
        return place as ToolPlace;
      },
      reportFailure: (error, path) => {
        logFailure(tool, error);
        this.audit?.record({ tool: tool.name, args: { path }, error });
      },
      async change(request) {
        const outcome = await own.commit(workspace, { ...request, tool: tool.name, caller }, job);
        page.note(...outcome.notes);
        page.changeId = outcome.id;
        return outcome;
      },
    };
  }
}

/** Does what following a cursor takes, so that no tool has to. */
function runTool(tool: Tool, args: Record<string, unknown>, context: ToolContext): unknown {
  const { page, job } = context;
  // The call may have waited for roots, a mount or its turn.
  job.throwIfCancelled();
  // The change has been made, and running the tool would make it again.
  if (!page.isFirst && tool.effect !== 'read' && !args.dry_run) return continueReport(context);
  if (!page.lacksPath) return tool.run(args, context);
  return page.restorePath(cursorPaths(context.locate(String(args.path)), job)).then(() => tool.run(args, context));
}

/** Only the first line is logged, as later ones can quote a file. */
function logFailure({ name }: Tool, { code, message }: FileJackError): void {
  log(`${name}: ${code}: ${message.split('\n', 1)[0]}`);
}

/** An unexpected error may show our internals, so the caller gets none of it. */
export function toReportable(error: unknown): FileJackError {
  if (error instanceof FileJackError) return error;
  log(`internal error: ${error instanceof Error ? error.stack : String(error)}`);
  return new FileJackError(
    'INTERNAL',
    'FileJack met an internal error. The details are in its log.',
    'Call again; if it fails again, report it.',
  );
}

export function errorReply({ code, message, resolution }: FileJackError, limit: ReplyLimit = { bytes: 32_768 }): Reply {
  for (let room = limit.bytes; ; room = Math.floor(room * 0.8)) {
    const error = { code, message: clip(message, room), resolution: clip(resolution, room) };
    const text = JSON.stringify({ success: false, error });
    if (room <= 16 || sizeWithin(limit, text) <= limit.bytes)
      return { content: [{ type: 'text', text }], isError: true, error };
  }
}

export function resultOf({ content, isError }: Reply): ToolResult {
  return isError ? { content, isError } : { content };
}
