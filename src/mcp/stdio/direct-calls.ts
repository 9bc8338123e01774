import type { JSONRPCMessage, RequestId } from '@modelcontextprotocol/server';
import { toolNamed } from '../../tools/catalog.js';
import { errorResult, toReportable } from '../../tools/dispatcher.js';
import type { CallContext, CallTool } from '../server.js';

/** Far cheaper to make than an `AbortSignal`, and all that a job needs of one. */
class Cancellation extends EventTarget {
  aborted = false;

  abort(): void {
    this.aborted = true;
    this.dispatchEvent(new Event('abort'));
  }
}

/**
 * A short cut for the tool calls of a legacy connection, on which the SDK's generic checks cost more than reading a
 * small file does. It leads to the same handler. Whatever it does not take goes to the SDK.
 */
export class DirectCalls {
  private readonly running = new Map<unknown, Cancellation>();
  private isSdkBehind = false;

  constructor(
    private readonly call: CallTool,
    private readonly send: (message: JSONRPCMessage) => Promise<void>,
  ) {
    this.letSdkCatchUp();
  }

  take(message: JSONRPCMessage): boolean {
    if (!('method' in message)) return false;
    const { method, params } = message;
    if (method === 'notifications/cancelled') this.running.get(params?.requestId)?.abort();
    const isOrdinary =
      !params?.task && typeof (params?.arguments ?? {}) === 'object' && !Array.isArray(params?.arguments);
    const tool = method === 'tools/call' && isOrdinary ? toolNamed(params?.name) : undefined;
    if (tool && 'id' in message && !this.isSdkBehind) {
      void this.run(message.id, (context) => this.call(tool, params?.arguments, context), params?._meta);
      return true;
    }
    this.letSdkCatchUp();
    return false;
  }

  cancelAll(): void {
    for (const cancellation of this.running.values()) cancellation.abort();
  }

  /** The SDK handles a message a moment later, and a call must not overtake it: it may withdraw a root. */
  private letSdkCatchUp(): void {
    if (!this.isSdkBehind) setImmediate(() => (this.isSdkBehind = false));
    this.isSdkBehind = true;
  }

  private async run(
    id: RequestId,
    call: (context: CallContext) => ReturnType<CallTool>,
    _meta: CallContext['mcpReq']['_meta'],
  ): Promise<void> {
    const signal = new Cancellation();
    const notify: CallContext['mcpReq']['notify'] = (notification) => this.send({ jsonrpc: '2.0', ...notification });
    this.running.set(id, signal);
    const result = await call({ mcpReq: { signal, notify, _meta } }).catch((error: unknown) =>
      errorResult(toReportable(error)),
    );
    this.running.delete(id);
    if (!signal.aborted) await this.send({ jsonrpc: '2.0', id, result });
  }
}
