import type { Server } from '@modelcontextprotocol/server';
import { createEngine } from '../config/engine.js';
import { assignAll, type Config, type ConfigSources, mergeConfig, resolveConfig } from '../config/load.js';
import type { Settings } from '../config/settings.js';
import { connect } from '../mcp/server.js';

/** Reads the variables and the config file, as the binary does. A string names the file. */
export function loadConfig(sources: string | ConfigSources = {}): Config {
  return resolveConfig([], typeof sources === 'string' ? { file: sources } : sources);
}

/** A FileJack server for one connection, from settings or from what `loadConfig` gave. Connect it to any transport. */
export function createServer(options: Partial<Settings> | Config = {}): Server {
  const engine = createEngine('settings' in options ? options : mergeConfig([assignAll(options)], undefined));
  return connect(engine, { ready: engine.recover() }).server;
}
