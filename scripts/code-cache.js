import { PROJECT, run, temporaryFolder } from './programs.js';

const SAVE_AT_EXIT = `
  const { script, cacheFile } = require(process.argv[1]);
  process.on('exit', () => require('node:fs').writeFileSync(cacheFile, script.createCachedData()));`;

const START = [
  ['initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'build', version: '0' } }],
  ['tools/list', {}],
];

/** Takes the built binary through a start, and saves the bytecode that V8 compiled on the way. */
export function writeCodeCache() {
  const input = START.map(([method, params], id) => JSON.stringify({ jsonrpc: '2.0', id, method, params })).join('\n');
  const folder = temporaryFolder();
  const options = { input, cwd: folder, env: { FILEJACK_STATE_DIR: folder, SystemRoot: process.env.SystemRoot } };
  run(process.execPath, ['--eval', SAVE_AT_EXIT, `${PROJECT}/dist/filejack.cjs`, folder], options);
}
