import type { McpRequestContext } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { log } from '../../log.js';
import type { Engine } from '../engine.js';
import { type Connection, connect } from '../server.js';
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
  wire.observe = (message) => listens.see(message);
  const factory = ({ era }: McpRequestContext): Connection['server'] => {
    const connection = connect(engine, { isPlain: () => wire.isPlain });
    listens.attach(connection, era);
    return connection.server;
  };
  const handle = serveStdio(factory, { transport: wire, onerror: (error) => log(`protocol: ${error.message}`) });
  const done = wire.closed.then(() => engine.dispatcher.idle());
  return { done, stop: () => void handle.close() };
}
