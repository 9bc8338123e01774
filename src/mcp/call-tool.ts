import type { ServerContext } from '@modelcontextprotocol/server';
import type { ToolResult } from '../tools/dispatcher.js';
import type { Tool } from '../tools/tool.js';
import type { RootsRequest } from './client-roots.js';

/** Runs a tool for one request, or gives the request for roots that the client must answer first. */
export type CallTool = (tool: Tool, args: unknown, context: ServerContext) => Promise<ToolResult | RootsRequest>;
