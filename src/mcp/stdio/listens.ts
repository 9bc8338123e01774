import type { JSONRPCMessage, McpRequestContext } from '@modelcontextprotocol/server';
import type { Connection } from '../server.js';

type Era = McpRequestContext['era'];

/** The SDK answers a modern `subscriptions/listen` itself, so the watching is started and stopped from the messages. */
export class Listens {
  private connection: Connection | undefined;
  private era: Era | undefined;
  /** The SDK builds the server for a first message only after that message has passed here. */
  private readonly early: JSONRPCMessage[] = [];

  attach(connection: Connection, era: Era): void {
    this.era = era;
    this.connection = connection;
    for (const message of this.early.splice(0)) this.see(message);
  }

  see(message: JSONRPCMessage): void {
    if (!('method' in message) || !['subscriptions/listen', 'notifications/cancelled'].includes(message.method)) return;
    if (this.era === 'legacy') return;
    if (!this.connection) {
      this.early.push(message);
      return;
    }
    const { subscriptions, roots } = this.connection;
    const { params } = message;
    if ('id' in message)
      subscriptions.listen(message.id, params, () => roots.known({ mcpReq: { envelope: params?._meta } }));
    else subscriptions.remove(params?.requestId);
  }
}
