import {
  type JSONRPCMessage,
  type JSONRPCRequest,
  LATEST_PROTOCOL_VERSION,
  PROTOCOL_VERSION_META_KEY,
} from '@modelcontextprotocol/server';

// Scripts pipe in JSON-RPC with no MCP handshake. These functions translate between them and the SDK.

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

/** Each tool's schema gets its older name too. */
export function forScript(response: JSONRPCMessage): JSONRPCMessage {
  if (!('result' in response) || !Array.isArray(response.result.tools)) return response;
  const tools = response.result.tools.map((tool) => ({ ...tool, input_schema: tool.inputSchema }));
  return { ...response, result: { ...response.result, tools } };
}
