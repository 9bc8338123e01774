import { inputRequired, isInputRequiredResult } from '@modelcontextprotocol/server';
import { invalid } from '../errors.js';
import { Workspace } from '../fence/workspace.js';
import { type RequestContext, wasAskedAgain } from '../mcp/client-roots.js';
import type { Intent } from '../policy/access-policy.js';
import { errorReply, resultOf } from '../tools/dispatcher.js';
import { admit } from './paths.js';
import { RootsManager } from './roots-manager.js';

export interface GuardOptions {
  /** By default the shared one. */
  manager?: RootsManager;
  /** `write` applies the rules for writing too. */
  intent?: Intent;
}

export interface DeniedResult {
  [key: string]: unknown;
  content: { type: 'text'; text: string }[];
  isError: true;
}

/**
 * Wraps a tool's handler. Each named argument, a path or a list of paths, must pass the fence, and reaches the handler
 * absolute and with its links resolved. Otherwise the caller gets FileJack's error result.
 */
export function guardPaths<Args extends object, Context, Result>(
  names: readonly (keyof Args & string)[],
  handler: (args: Args, context: Context) => Result | Promise<Result>,
  { manager = RootsManager.getInstance(), intent = 'read' }: GuardOptions = {},
): (args: Args, context: Context) => Promise<Result | DeniedResult> {
  return async (args, context) => {
    const workspace = await manager.resolve(context as RequestContext | undefined);
    // A modern client is asked for its roots, and calls again.
    if (!(workspace instanceof Workspace)) return workspace as Result;
    const guarded: Record<keyof Args, unknown> = { ...args };
    for (const name of names.filter((key) => args[key] !== undefined && args[key] !== null)) {
      const check = (path: unknown) =>
        typeof path === 'string'
          ? admit(workspace, path, intent)
          : invalid(`'${name}' must be a path.`, 'Give it as a string.');
      const results = [args[name]].flat().map(check);
      const refusal = results.find((result) => typeof result !== 'string');
      if (refusal) return resultOf(errorReply(refusal)) as DeniedResult;
      guarded[name] = Array.isArray(args[name]) ? results : results[0];
    }
    const result = await handler(guarded as Args, withoutOurState(context));
    return askingForRootsAgain(result, context as RequestContext | undefined);
  };
}

/** A handler would take the state of our second asking for its own. */
function withoutOurState<Context>(context: Context): Context {
  const request = context as RequestContext | undefined;
  return wasAskedAgain(request)
    ? { ...context, mcpReq: { ...request?.mcpReq, requestState: () => undefined } }
    : context;
}

/** A modern client answers only the latest questions, so a handler's own must not crowd out the one for roots. */
function askingForRootsAgain<Result>(result: Result, context: RequestContext | undefined): Result {
  if (!isInputRequiredResult(result) || !context?.mcpReq?.inputResponses?.roots) return result;
  return { ...result, inputRequests: { roots: inputRequired.listRoots(), ...result.inputRequests } };
}
