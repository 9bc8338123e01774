import {
  type JSONRPCMessage,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type Transport,
} from '@modelcontextprotocol/server';
import type { ErrorBody } from '../errors.js';
import type { ToolResult } from '../tools/dispatcher.js';

// Where the specification or a client wants an error in another shape than JSON-RPC or the SDK gives it.

const SERVER_ERROR = -32_000;

/** A script that did no handshake gets a failed call as a JSON-RPC error. */
export function scriptError(error: ErrorBody): ProtocolError {
  const code = error.code === 'INVALID_PARAMS' ? ProtocolErrorCode.InvalidParams : SERVER_ERROR;
  return new ProtocolError(code, error.message, error);
}

/** JSON-RPC answers an unreadable request with a null id. MCP's schemas allow only a string, an integer or none. */
export function withValidId<Reply extends { id?: unknown }>(reply: Reply): Omit<Reply, 'id'> {
  const { id, ...rest } = reply;
  return typeof id === 'string' || Number.isInteger(id) ? reply : rest;
}

/**
 * Gemini CLI copies a first block that is JSON into `structuredContent` unless there is one, and shows its model the
 * whole of a failed result. Other clients show `structuredContent` in place of the text, so they must get none.
 */
export function shownOnce(
  result: ToolResult,
  client: string | undefined,
): ToolResult & { structuredContent?: Record<string, never> } {
  return result.isError && client === 'gemini-cli-mcp-client' ? { ...result, structuredContent: {} } : result;
}

/** Up to 2025-11-25 a missing resource is -32002, but the SDK sends the later code whatever a handler throws. */
export class EraAwareServer extends Server {
  override connect(transport: Transport): Promise<void> {
    const send = transport.send.bind(transport);
    const isLegacy = (): boolean => (this.getNegotiatedProtocolVersion() ?? '') < '2026';
    transport.send = (message, options) => send(isLegacy() ? withLegacyCode(message) : message, options);
    return super.connect(transport);
  }
}

/** The SDK marks a missing resource by data that holds nothing but its URI. */
function withLegacyCode(message: JSONRPCMessage): JSONRPCMessage {
  if (!('error' in message)) return message;
  const { code, data } = message.error;
  if (code !== ProtocolErrorCode.InvalidParams || Object.keys(data ?? {}).join() !== 'uri') return message;
  return { ...message, error: { ...message.error, code: ProtocolErrorCode.ResourceNotFound } };
}
