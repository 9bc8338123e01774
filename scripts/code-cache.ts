import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT, run, temporaryFolder } from './programs.js';

type Request = [method: string, params: object];

const SAVE_AT_EXIT = `
  const { script, cacheFile } = require(process.argv[1]);
  process.on('exit', () => require('node:fs').writeFileSync(cacheFile, script.createCachedData()));`;

const CLIENT = { name: 'build', version: '0' };
const MODERN_META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
  'io.modelcontextprotocol/clientInfo': CLIENT,
};

/** What nearly every connection does. The calls run at once, so none depends on another. */
const COMMON_REQUESTS: Request[] = [
  ['tools/list', {}],
  ...Object.entries({
    read_file: { path: 'read.txt' },
    read_lines: { path: 'read.txt', start_line: 1, end_line: 1 },
    get_metadata: { path: 'read.txt' },
    list_directory: { path: '.' },
    search_files: { pattern: '*.txt' },
    grep_file: { pattern: 'old' },
    write_file: { path: 'write.txt', content: 'new\n' },
    edit_file: { path: 'edit.txt', edits: [{ old_text: 'old', new_text: 'new' }] },
  }).map(([name, args]): Request => ['tools/call', { name, arguments: args }]),
];

const withMeta = ([method, params]: Request): Request => [method, { ...params, _meta: MODERN_META }];
const CONNECTIONS: Request[][] = [
  [['initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: CLIENT }], ...COMMON_REQUESTS],
  [withMeta(['server/discover', {}]), ...COMMON_REQUESTS.map(withMeta)],
];

/**
 * Takes the built binary through a connection of each protocol era, and saves the bytecode that V8 compiled on the way.
 * The second run starts from the cache of the first, and adds to it.
 */
export function writeCodeCache(): void {
  for (const requests of CONNECTIONS) {
    const input = requests.map(([method, params], id) => JSON.stringify({ jsonrpc: '2.0', id, method, params }));
    const folder = temporaryFolder();
    for (const name of ['read.txt', 'write.txt', 'edit.txt']) writeFileSync(join(folder, name), 'old\n');
    const env = { FILEJACK_STATE_DIR: temporaryFolder(), SystemRoot: process.env.SystemRoot };
    const options = { input: input.join('\n'), cwd: folder, env };
    run(process.execPath, ['--eval', SAVE_AT_EXIT, `${PROJECT}/dist/filejack.cjs`, folder], options);
  }
}
