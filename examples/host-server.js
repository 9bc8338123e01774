// An MCP server of your own, with FileJack's roots and fence. Point a client at: node examples/host-server.js
// It takes its directories from FILEJACK_ALLOWED_ROOTS, or else from the client's roots.
import { extname } from 'node:path';
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { FileReader, guardPaths, loadPlugins, plugin } from 'filejack';
import * as z from 'zod';

/** `path` has passed the guard. The reader also keeps the walk from leaving it, or from seeing secrets. */
async function analyzeRepository({ path }) {
  const { items } = await new FileReader({ allowed_paths: [path] }).searchFiles(path, '*.*');
  const extensions = {};
  for (const extension of items.map(extname).filter(Boolean)) extensions[extension] = (extensions[extension] ?? 0) + 1;
  return { content: [{ type: 'text', text: JSON.stringify({ path, extensions }) }] };
}

serveStdio(async () => {
  const server = new McpServer({ name: 'repository-analyzer', version: '1.0.0' });
  await loadPlugins(server, [plugin]);
  server.registerTool(
    'analyze_repository',
    { description: "Count a repository's files by extension.", inputSchema: z.object({ path: z.string() }) },
    guardPaths(['path'], analyzeRepository),
  );
  return server;
});
