// Only compiled, never run. Each expected error shows that a type was inferred rather than left as `any`.
import { McpServer as McpServerV1 } from '@modelcontextprotocol/sdk/server/mcp.js';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import {
  AccessPolicy,
  createServer,
  createServerFactory,
  FileJackError,
  FileReader,
  FileWriter,
  guardPaths,
  isPathAllowed,
  loadConfig,
  loadPlugins,
  type PathValidationResult,
  plugin,
  type RootDirectory,
  RootsManager,
} from 'filejack';
import * as z from 'zod';

const shape = { path: z.string(), depth: z.number() };
const inputSchema = z.object(shape);
const v1 = new McpServerV1({ name: 'host', version: '1' });
const v2 = new McpServer({ name: 'host', version: '1' });
await loadPlugins(v1, [plugin]);
await loadPlugins(v2, [plugin]);

v1.registerTool(
  'a',
  { inputSchema: shape },
  guardPaths(['path'], ({ path, depth }, { signal }) => {
    // @ts-expect-error
    depth.trim();
    signal.throwIfAborted();
    return { content: [{ type: 'text', text: path.repeat(depth) }] };
  }),
);
v2.registerTool(
  'a',
  { inputSchema },
  guardPaths(['path'], async ({ path, depth }, { mcpReq }) => {
    // @ts-expect-error
    depth.trim();
    mcpReq.signal.throwIfAborted();
    return { content: [{ type: 'text', text: path.repeat(depth) }] };
  }),
);
v1.registerTool(
  'b',
  { inputSchema: shape },
  // @ts-expect-error
  guardPaths(['pth'], () => ({ content: [] })),
);
v2.registerTool(
  'b',
  { inputSchema },
  // @ts-expect-error
  guardPaths(['pth'], () => ({ content: [] })),
);

interface Arguments {
  path: string;
}
v2.registerTool(
  'c',
  { inputSchema },
  guardPaths(['path'], (_: Arguments) => ({ content: [] })),
);

const roots: RootDirectory[] = await RootsManager.getInstance().getRoots();
(await new RootsManager().validatePath('a')) satisfies PathValidationResult;
isPathAllowed('a', roots) satisfies boolean;
(await new FileReader(new AccessPolicy({ allowed_paths: ['.'] })).searchFiles('.', '*')).items satisfies string[];
(await new FileWriter(loadConfig()).editFile('a', { edits: [{ old_text: 'a', new_text: 'b' }] })).id?.trim();
new FileJackError('NOT_FOUND', 'message', 'resolution').resolution satisfies string;
serveStdio(() => createServer({ allowed_paths: ['.'] }));
createMcpHandler(createServerFactory(loadConfig()));
// @ts-expect-error
createServer({ allowed_path: ['.'] });
