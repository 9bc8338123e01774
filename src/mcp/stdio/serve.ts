import type { McpRequestContext } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { log } from '../../log.js';
import type { Engine } from '../engine.js';
import { type Connection, connect } from '../server.js';
import { DirectCalls } from './direct-calls.js';
import { Listens } from './listens.js';
import { Wire } from './wire.js';

export interface Running {
  /** Settles when the server has stopped and its calls have ended. */
  readonly done: Promise<void>;
  stop(): void;
}

/** Serves one client, in either era, or one script. */
export function serveOverStdio(engine: Engine): Running {
  const wire = new Wire(process.stdin, process.stdout);
  const listens = new Listens();
  let direct: DirectCalls | undefined;
  wire.intercept = (message) => {
    listens.see(message);
    return direct?.take(message) ?? false;
  };
  const factory = ({ era }: McpRequestContext): Connection['server'] => {
    const connection = connect(engine, { isPlain: () => wire.isPlain });
    if (era === 'legacy') direct = new DirectCalls(connection.call, (message) => wire.send(message));
    listens.attach(connection, era);
    return connection.server;
  };
  const handle = serveStdio(factory, { transport: wire, onerror: (error) => log(`protocol: ${error.message}`) });
  const done = wire.closed.then(() => {
    direct?.cancelAll();
    return engine.dispatcher.idle();
  });
  return { done, stop: () => void handle.close() };
}
