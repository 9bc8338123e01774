import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { start } from '../support/harness.ts';

export const request = (id, method, params) => ({ jsonrpc: '2.0', id, method, params });
export const toolCall = (id, name, args, _meta) => request(id, 'tools/call', { name, arguments: args, _meta });
/** The `_meta` of a request in the 2026-07-28 protocol. */
export const modernMeta = (capabilities = {}) => ({
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': capabilities,
  'io.modelcontextprotocol/clientInfo': { name: 'raw', version: '1' },
});
export const asLines = (messages) => messages.map((message) => JSON.stringify(message)).join('\n');
export const fromLines = (text) =>
  text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

/** Starts the binary and speaks to it line by line. With `capabilities`, it shakes hands as a legacy client. */
export async function rawSession(
  args,
  { capabilities, protocolVersion = '2025-06-18', name = 'raw', ...options } = {},
) {
  const child = start(args, options);
  const exited = once(child, 'exit');
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  child.stderr.resume();
  child.stdin.on('error', () => {});
  const send = (...messages) => child.stdin.write(`${asLines(messages)}\n`);
  const next = async () => {
    const { value } = await lines.next();
    return value && JSON.parse(value);
  };
  const ask = (message) => {
    send(message);
    return next();
  };
  if (capabilities) {
    const clientInfo = { name, version: '1' };
    await ask(request('hello', 'initialize', { protocolVersion, capabilities, clientInfo }));
    send({ jsonrpc: '2.0', method: 'notifications/initialized' });
  }
  return { child, exited, send, next, ask };
}
