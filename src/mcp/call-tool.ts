import type { ServerContext } from '@modelcontextprotocol/server';
import type { Reply } from '../tools/dispatcher.js';
import type { Tool } from '../tools/tool.js';
import type { RootsRequest } from './client-roots.js';

/** Runs a tool for one request, or gives the request for roots that the client must answer first. */
export type CallTool = (tool: Tool, args: unknown, context: ServerContext) => Promise<Reply | RootsRequest>;

export function isReply(answer: Reply | RootsRequest): answer is Reply {
  return 'content' in answer;
}
