import { createEngine } from '../config/engine.js';
import type { Flags } from '../config/flags.js';
import { httpOptions } from '../config/http.js';
import type { Settings } from '../config/settings.js';
import { badConfig } from '../config/values.js';
import { messageOf } from '../errors.js';
import { log, traceRoots } from '../log.js';
import type { Engine } from '../mcp/engine.js';
import { type Running, serveOverStdio } from '../mcp/stdio/serve.js';
import { configFrom } from './command.js';
import { warn } from './terminal.js';

const WAITING = `FileJack is waiting for an MCP client to send JSON-RPC on its standard input. Press Ctrl-C to stop.
To connect a client:  filejack setup CLIENT DIR
To try a tool here:   filejack call list_directory path=.`;

export async function serve(flags: Flags): Promise<number> {
  const config = configFrom(flags, flags.positionals);
  const engine = createEngine(config);
  for (const { path, real } of engine.operatorWorkspace().roots) {
    traceRoots(`the operator allows ${path}`);
    if (real === undefined) log(`"${path}" is unavailable; it will work once it appears`);
  }
  await engine.recover();
  const isHttp = config.settings.transport === 'http';
  if (!isHttp && process.stdin.isTTY) warn(WAITING);
  const running = isHttp ? await listen(engine, config.settings) : serveOverStdio(engine);
  // A second signal gets the default treatment, and ends the process at once.
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.once(signal, () => running.stop());
  await running.done;
  if (!isHttp) process.stdin.destroy();
  return 0;
}

async function listen(engine: Engine, settings: Settings): Promise<Running> {
  const options = httpOptions(settings, Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString('base64url'));
  const { serveOverHttp } = await import('../mcp/http/serve.js');
  const running = await serveOverHttp(engine, options).catch((error: unknown) => {
    throw badConfig(
      `Cannot serve on ${settings.host}:${settings.port}: ${messageOf(error)}`,
      'Check --host, --port and the TLS files.',
    );
  });
  if (settings.token === undefined) log(`no token was set, so this run's bearer token is: ${options.token}`);
  if (engine.operatorWorkspace().roots.length === 0)
    log('no directory is allowed, so every call will be refused; name one with --root DIR');
  log(`listening on ${running.url}`);
  return running;
}
