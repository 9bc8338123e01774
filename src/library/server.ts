import type { McpRequestContext, Server } from '@modelcontextprotocol/server';
import { createEngine } from '../config/engine.js';
import { type Config, type ConfigSources, resolveConfig } from '../config/load.js';
import { connect } from '../mcp/server.js';
import { type Access, engineFor } from './files.js';

/** Reads the variables and the config file, as the binary does. A string names the file. */
export function loadConfig(sources: string | ConfigSources = {}): Config {
  return resolveConfig([], typeof sources === 'string' ? { file: sources } : sources);
}

/** For the SDK's `serveStdio` and `createMcpHandler`. Its servers share their caches, limits and recovery. */
export function createServerFactory(options: Access = {}): (context?: McpRequestContext) => Server {
  const engine = 'settings' in options ? createEngine(options) : engineFor(options);
  const ready = engine.recover();
  // The SDK keeps a modern subscription from the server, and over HTTP a legacy one has no stream.
  return (context) => connect(engine, { ready, subscribes: context?.era !== 'modern' && !context?.requestInfo }).server;
}

/** A FileJack server for one connection. Connect it to any transport. */
export function createServer(options: Access = {}): Server {
  return createServerFactory(options)();
}
