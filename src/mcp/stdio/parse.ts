import { isUtf8 } from 'node:buffer';
import {
  INVALID_REQUEST,
  isJSONRPCRequest,
  type JSONRPCMessage,
  PARSE_ERROR,
  type RequestId,
} from '@modelcontextprotocol/server';
import { formatSize } from '../../text/format.js';
import { MAX_MESSAGE_BYTES } from '../../tools/dispatcher.js';

/** A message, or our own answer to a line that is none. */
export type Received = { message: JSONRPCMessage } | { refusal: Unparsed };

/** What one line holds. The members of a batch are yet to be checked. */
export type Line = Received | { batch: unknown[] };

/** The one version of MCP that has batches. */
const BATCH_VERSION = '2025-03-26';
/** The SDK's limit over HTTP. */
const MAX_BATCH = 100;

interface Unparsed {
  jsonrpc: '2.0';
  id: RequestId | null;
  error: { code: number; message: string };
}

function refusal(id: RequestId | null, code: number, message: string): Received {
  return { refusal: { jsonrpc: '2.0', id, error: { code, message } } };
}

/** Undefined for a blank line. */
export function parseLine(line: Buffer): Line | undefined {
  if (!isUtf8(line)) return refusal(null, PARSE_ERROR, 'Parse error: the line is not valid UTF-8.');
  const text = line.toString().trim();
  if (text === '') return undefined;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    // The parser's own message can quote the line, and with it a file's content.
    return refusal(
      null,
      PARSE_ERROR,
      'Parse error: the line is not valid JSON. Send one JSON-RPC message on each line.',
    );
  }
  return Array.isArray(value) ? { batch: value } : check(value);
}

/** Gives the members of a batch, or one refusal for all of it. `version` is that of the handshake. */
export function openBatch(batch: unknown[], version: unknown): Received[] | Received {
  const refuse = (reason: string): Received => refusal(null, INVALID_REQUEST, `Invalid request: ${reason}.`);
  if (version !== BATCH_VERSION) return refuse(`only MCP ${BATCH_VERSION} has batches. Send one message on each line`);
  if (batch.length === 0 || batch.length > MAX_BATCH) return refuse(`a batch holds 1 to ${MAX_BATCH} messages`);
  if (batch.some((member) => (member as { method?: unknown } | null)?.method === 'initialize'))
    return refuse('"initialize" cannot be part of a batch');
  return batch.map(check);
}

function check(value: unknown): Received {
  const message = (typeof value === 'object' && value !== null ? value : {}) as Record<string, unknown>;
  if (message.params === null) delete message.params;
  const isRequest = 'id' in message && 'method' in message;
  const isOther =
    message.jsonrpc === '2.0' && (typeof message.method === 'string' || 'result' in message || 'error' in message);
  if (isRequest ? isJSONRPCRequest(message) : isOther) return { message: message as JSONRPCMessage };
  const id = typeof message.id === 'string' || typeof message.id === 'number' ? message.id : null;
  const expected = 'one object with "jsonrpc": "2.0", a string or integer "id", "method", and "params" as an object';
  return refusal(id, INVALID_REQUEST, `Invalid request: expected ${expected}.`);
}

/** Only the two ends of the line were kept. Its id is in one of them, and lets the client match the answer. */
export function refuseOversized(head: string, tail: string): Received {
  const id =
    /^\{(?:\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*,)*\s*"id"\s*:\s*(?:(\d+)|"([^"\\]*)")/.exec(head) ??
    /"id"\s*:\s*(?:(\d+)|"([^"\\]*)")[^{}]*\}\s*$/.exec(tail);
  const message = `Invalid request: the message is larger than ${formatSize(MAX_MESSAGE_BYTES)}. Send a large file in parts, with append_file.`;
  return refusal(id ? (id[2] ?? Number(id[1])) : null, INVALID_REQUEST, message);
}
