import type { Readable, Writable } from 'node:stream';
import {
  type JSONRPCMessage,
  type JSONRPCRequest,
  METHOD_NOT_FOUND,
  type RequestId,
  type Transport,
} from '@modelcontextprotocol/server';
import { log } from '../../log.js';
import { MAX_MESSAGE_BYTES } from '../../tools/dispatcher.js';
import { withValidId } from '../error-shapes.js';
import { Batches } from './batches.js';
import { LineSplitter } from './line-splitter.js';
import { type Line, openBatch, parseLine, type Received, refuseOversized } from './parse.js';
import { completed, forScript, isHandshake } from './plain.js';

const MAX_QUEUED = 256;

/**
 * JSON-RPC over a pipe. Unlike the SDK's transport, it answers bad lines, survives huge ones, answers everything
 * before it closes, and reads no faster than the client takes its replies.
 */
export class Wire implements Transport {
  onmessage?: ((message: JSONRPCMessage) => void) | undefined;
  onclose?: (() => void) | undefined;
  onerror?: ((error: Error) => void) | undefined;
  /** Sees each message just before the SDK does. */
  observe: ((message: JSONRPCMessage) => void) | undefined;
  /** True until a client has shown that it speaks MCP. Until then, requests run one at a time. */
  isPlain = true;
  readonly closed: Promise<void>;
  private readonly unanswered = new Set<RequestId>();
  private readonly queue: Line[] = [];
  private readonly batches = new Batches((replies) => this.write(replies));
  /** What a legacy handshake asked for. */
  private version: unknown;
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
      (line) => this.enqueue(parseLine(line)),
      (head, tail) => this.enqueue(refuseOversized(head, tail)),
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
    if ('error' in message && message.error.code === METHOD_NOT_FOUND)
      log(`request ${message.id}: ${message.error.message}`);
    if ('method' in message || !this.batches.settle(message.id, message))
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

  private enqueue(item: Line | undefined): void {
    if (!item) return;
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
      const line = this.queue.shift() as Line;
      const item = 'batch' in line ? openBatch(line.batch, this.version) : line;
      if (Array.isArray(item)) this.deliverBatch(item);
      else if ('refusal' in item) this.write(this.refusalOf(item));
      else this.deliver(item.message);
    }
    // A script's requests may queue up while one runs. Otherwise a queue means that the client is not reading.
    const queueLimit = this.isPlain && !this.output.writableNeedDrain ? MAX_QUEUED : 0;
    if (this.hasEnded && this.queue.length === 0 && this.unanswered.size === 0) void this.close();
    else if (this.queue.length > queueLimit) this.input.pause();
    else if (!this.isClosed && this.input.isPaused()) this.input.resume();
  }

  private refusalOf({ refusal }: Extract<Received, { refusal: unknown }>): object {
    log(refusal.error.message);
    return this.isPlain ? refusal : withValidId(refusal);
  }

  private deliverBatch(members: Received[]): void {
    const messages = members.flatMap((member) => ('message' in member ? [member.message] : []));
    this.batches.begin(
      messages.flatMap((message) => ('method' in message && 'id' in message ? [message.id] : [])),
      members.flatMap((member) => ('refusal' in member ? [this.refusalOf(member)] : [])),
    );
    for (const message of messages) this.deliver(message);
  }

  private deliver(message: JSONRPCMessage): void {
    const request = 'method' in message && 'id' in message ? (message as JSONRPCRequest) : undefined;
    if (request && this.isPlain && isHandshake(request)) this.isPlain = false;
    if (request?.method === 'initialize') this.version = request.params?.protocolVersion;
    // A subscription stays open, and a cancelled request gets no answer.
    if (request && (this.isPlain || request.method !== 'subscriptions/listen')) this.unanswered.add(request.id);
    if ('method' in message && message.method === 'notifications/cancelled') {
      this.unanswered.delete(message.params?.requestId as RequestId);
      this.batches.settle(message.params?.requestId);
    }
    const whole = request ? completed(request) : message;
    this.observe?.(whole);
    this.onmessage?.(whole);
  }
}
