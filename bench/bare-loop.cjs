// The limit for any Node server: no SDK, no checks, one synchronous call for each request.
// It also serves fff, which is a library, so that fff answers through a pipe and has a process of its own.
const fs = require('node:fs');

let finder;

function unwrapped({ ok, value, error }) {
  if (!ok) throw new Error(error);
  return value;
}

const tools = {
  read: ({ path }) => fs.readFileSync(path, 'utf8'),
  size: ({ path }) => String(fs.statSync(path).size),
  list: ({ path }) => fs.readdirSync(path).join('\n'),
  write: ({ path, content }) => fs.writeFileSync(path, content) ?? '',
  async fff_index({ library, path }) {
    finder = unwrapped(require(library).FileFinder.create({ basePath: path }));
    return String(unwrapped(await finder.waitForIndexReady(60_000)));
  },
  fff_grep({ pattern, mode }) {
    const { items } = unwrapped(
      finder.grep(pattern, { mode, smartCase: false, pageSize: 1e5, maxMatchesPerFile: 1e5 }),
    );
    return items.map((hit) => `${hit.relativePath}:${hit.lineNumber}:${hit.lineContent}`).join('\n');
  },
};

require('node:readline')
  .createInterface({ input: process.stdin })
  .on('line', async (line) => {
    const { id, method, params } = JSON.parse(line);
    const result =
      method === 'tools/call'
        ? { content: [{ type: 'text', text: await tools[params.name](params.arguments) }] }
        : { tools: [] };
    if (id !== undefined) process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, result })}\n`);
  });
