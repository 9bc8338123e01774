import type { JSONRPCMessage, McpRequestContext } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { log } from '../../log.js';
import type { Engine } from '../engine.js';
import { type Connection, connect } from '../server.js';
import { DirectCalls } from './direct-calls.js';
import { Wire } from './wire.js';

export interface Running {
  /** Settles when the server has stopped and its calls have ended. */
  readonly done: Promise<void>;
  stop(): void;
}

/** Serves one client, in either era, or one script. */
export function serveOverStdio(engine: Engine): Running {
  const wire = new Wire(process.stdin, process.stdout);
  let connection: Connection | undefined;
  // The SDK builds the server for a first message only after we have seen that message.
  let early: JSONRPCMessage[] = [];
  const follow = (message: JSONRPCMessage): void => {
    if (
      !('method' in message) ||
      (message.method !== 'subscriptions/listen' && message.method !== 'notifications/cancelled')
    )
      return;
    if (!connection) return void early.push(message);
    const { subscriptions, roots } = connection;
    if ('id' in message)
      subscriptions.listen(message.id, message.params, () =>
        roots.known({ mcpReq: { envelope: message.params?._meta } }),
      );
    else subscriptions.remove(message.params?.requestId);
  };
  let direct: DirectCalls | undefined;
  wire.intercept = (message) => {
    follow(message);
    return direct?.take(message) ?? false;
  };
  const factory = ({ era }: McpRequestContext): Connection['server'] => {
    connection = connect(engine, { isPlain: () => wire.isPlain });
    if (era === 'legacy') direct = new DirectCalls(connection.call, (message) => wire.send(message));
    early.forEach(follow);
    early = [];
    return connection.server;
  };
  const handle = serveStdio(factory, { transport: wire, onerror: (error) => log(`protocol: ${error.message}`) });
  const done = wire.closed.then(() => {
    direct?.cancelAll();
    return engine.dispatcher.idle();
  });
  return { done, stop: () => void handle.close() };
}
