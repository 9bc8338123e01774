import { isUtf8 } from 'node:buffer';
import type { Readable, Writable } from 'node:stream';
import {
  INVALID_REQUEST,
  isJSONRPCRequest,
  type JSONRPCMessage,
  type JSONRPCRequest,
  PARSE_ERROR,
  type RequestId,
  type Transport,
} from '@modelcontextprotocol/server';
import { log } from '../../log.js';
import { formatSize } from '../../text/format.js';
import { MAX_MESSAGE_BYTES } from '../../tools/dispatcher.js';
import { LineSplitter } from './line-splitter.js';
import { completed, forScript, isHandshake } from './plain.js';

/** A message for the SDK, or our own refusal of a line. */
type Item = { message: JSONRPCMessage } | { refusal: object };

const MAX_QUEUED = 256;

/**
 * JSON-RPC over a pipe. Unlike the SDK's transport, it answers bad lines, survives huge ones, answers everything
 * before it closes, and reads no faster than the client takes its replies.
 */
export class Wire implements Transport {
  onmessage?: ((message: JSONRPCMessage) => void) | undefined;
  onclose?: (() => void) | undefined;
  onerror?: ((error: Error) => void) | undefined;
  /** Sees each message just before the SDK would, and gives true to keep it from the SDK. */
  intercept: ((message: JSONRPCMessage) => boolean) | undefined;
  /** True until a client has shown that it speaks MCP. Until then, requests run one at a time. */
  isPlain = true;
  readonly closed: Promise<void>;
  private readonly unanswered = new Set<RequestId>();
  private readonly queue: Item[] = [];
  private hasEnded = false;
  private isClosed = false;
  private markClosed = (): void => {};

  constructor(
    private readonly input: Readable,
    private readonly output: Writable,
  ) {
    this.closed = new Promise((resolve) => (this.markClosed = resolve));
  }

  async start(): Promise<void> {
    const lines = new LineSplitter(
      MAX_MESSAGE_BYTES,
      (line) => this.receive(line),
      (head, tail) => this.refuseOversized(head, tail),
    );
    const end = (): void => {
      lines.flush();
      this.hasEnded = true;
      this.advance();
    };
    this.input
      .on('data', (chunk: Buffer) => lines.push(chunk))
      .on('end', end)
      .on('error', end);
    this.output.on('drain', () => this.advance()).on('error', () => void this.close());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.write(this.isPlain ? forScript(message) : message);
    if (!('method' in message) && message.id !== undefined && this.unanswered.delete(message.id)) this.advance();
  }

  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    this.input.pause();
    this.onclose?.();
    this.output.write('', () => this.markClosed());
  }

  private write(message: object): void {
    if (!this.isClosed) this.output.write(`${JSON.stringify(message)}\n`);
  }

  private receive(line: Buffer): void {
    let value: unknown;
    try {
      if (!isUtf8(line)) throw new Error('the line is not valid UTF-8');
      const text = line.toString().trim();
      if (text === '') return;
      value = JSON.parse(text);
    } catch (error) {
      // The parser's own message can quote the line, and with it a file's content.
      this.refuse(
        null,
        PARSE_ERROR,
        `Parse error: ${error instanceof SyntaxError ? 'the line is not valid JSON' : 'the line is not valid UTF-8'}. Send one JSON-RPC message on each line.`,
      );
      return;
    }
    const message = (typeof value === 'object' && value !== null ? value : {}) as Record<string, unknown>;
    if (message.params === null) delete message.params;
    const isRequest = 'id' in message && 'method' in message;
    const isOther =
      message.jsonrpc === '2.0' && (typeof message.method === 'string' || 'result' in message || 'error' in message);
    if (isRequest ? isJSONRPCRequest(message) : isOther) {
      this.enqueue({ message: message as JSONRPCMessage });
      return;
    }
    const id = typeof message.id === 'string' || typeof message.id === 'number' ? message.id : null;
    this.refuse(
      id,
      INVALID_REQUEST,
      'Invalid request: expected one object with "jsonrpc": "2.0", a string or integer "id", "method", and "params" as an object.',
    );
  }

  private refuseOversized(head: string, tail: string): void {
    const id =
      /^\{(?:\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*,)*\s*"id"\s*:\s*(?:(\d+)|"([^"\\]*)")/.exec(head) ??
      /"id"\s*:\s*(?:(\d+)|"([^"\\]*)")[^{}]*\}\s*$/.exec(tail);
    const message = `Invalid request: the message is larger than ${formatSize(MAX_MESSAGE_BYTES)}. Send a large file in parts, with append_file.`;
    this.refuse(id ? (id[2] ?? Number(id[1])) : null, INVALID_REQUEST, message);
  }

  private refuse(id: RequestId | null, code: number, message: string): void {
    log(message);
    this.enqueue({ refusal: { jsonrpc: '2.0', id, error: { code, message } } });
  }

  private enqueue(item: Item): void {
    // A script's running call may be waiting for this very answer.
    if (this.isPlain && 'message' in item && !('method' in item.message)) this.deliver(item.message);
    else this.queue.push(item);
    this.advance();
  }

  /** Hands on what may go now, and closes once the input has ended and all is answered. */
  private advance(): void {
    const mayGo = (): boolean =>
      !this.isClosed && !this.output.writableNeedDrain && !(this.isPlain && this.unanswered.size > 0);
    while (this.queue.length > 0 && mayGo()) {
      const item = this.queue.shift() as Item;
      if ('refusal' in item) this.write(item.refusal);
      else this.deliver(item.message);
    }
    if (this.hasEnded && this.queue.length === 0 && this.unanswered.size === 0) void this.close();
    else if (this.queue.length > (this.isPlain && !this.output.writableNeedDrain ? MAX_QUEUED : 0)) this.input.pause();
    else if (!this.isClosed && this.input.isPaused()) this.input.resume();
  }

  private deliver(message: JSONRPCMessage): void {
    const request = 'method' in message && 'id' in message ? (message as JSONRPCRequest) : undefined;
    if (request && this.isPlain && isHandshake(request)) this.isPlain = false;
    // A subscription stays open, and a cancelled request gets no answer.
    if (request && (this.isPlain || request.method !== 'subscriptions/listen')) this.unanswered.add(request.id);
    if ('method' in message && message.method === 'notifications/cancelled')
      this.unanswered.delete(message.params?.requestId as RequestId);
    const whole = request ? completed(request) : message;
    if (!this.intercept?.(whole)) this.onmessage?.(whole);
  }
}
