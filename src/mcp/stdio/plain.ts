import {
  INVALID_PARAMS,
  type JSONRPCMessage,
  type JSONRPCRequest,
  LATEST_PROTOCOL_VERSION,
  PROTOCOL_VERSION_META_KEY,
} from '@modelcontextprotocol/server';
import { errorOf, type ToolResult } from '../../tools/dispatcher.js';

// Scripts pipe in JSON-RPC with no MCP handshake. These functions translate between them and the SDK.

const SERVER_ERROR = -32_000;

export function isHandshake({ method, params }: JSONRPCRequest): boolean {
  return (
    (method === 'initialize' && params?.protocolVersion !== undefined) ||
    params?._meta?.[PROTOCOL_VERSION_META_KEY] !== undefined
  );
}

/** Fills in what an `initialize` leaves out, and takes a call's arguments as null or as JSON text. */
export function completed(request: JSONRPCRequest): JSONRPCRequest {
  const args = request.params?.arguments;
  if (args === null || typeof args === 'string')
    return { ...request, params: { ...request.params, arguments: fromJson(args) ?? {} } };
  if (request.method !== 'initialize') return request;
  const defaults = {
    protocolVersion: LATEST_PROTOCOL_VERSION,
    capabilities: {},
    clientInfo: { name: 'script', version: '0' },
  };
  return { ...request, params: { ...defaults, ...request.params } };
}

function fromJson(text: string | null): unknown {
  try {
    return text && JSON.parse(text);
  } catch {
    return text;
  }
}

/** A failed call becomes a JSON-RPC error, and each tool's schema gets its older name too. */
export function forScript(response: JSONRPCMessage): JSONRPCMessage {
  if (!('result' in response)) return response;
  const { id, result } = response;
  if (Array.isArray(result.tools)) {
    return {
      ...response,
      result: { ...result, tools: result.tools.map((tool) => ({ ...tool, input_schema: tool.inputSchema })) },
    };
  }
  if (!result.isError) return response;
  const data = errorOf(result as ToolResult);
  return {
    jsonrpc: '2.0',
    id,
    error: { code: data.code === 'INVALID_PARAMS' ? INVALID_PARAMS : SERVER_ERROR, message: data.message, data },
  };
}
