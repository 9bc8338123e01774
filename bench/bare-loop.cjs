// The limit for any Node server: no SDK, no checks, one synchronous call for each request.
const fs = require('node:fs');

const tools = {
  read: ({ path }) => fs.readFileSync(path, 'utf8'),
  size: ({ path }) => String(fs.statSync(path).size),
  list: ({ path }) => fs.readdirSync(path).join('\n'),
  write: ({ path, content }) => fs.writeFileSync(path, content) ?? '',
};

require('node:readline')
  .createInterface({ input: process.stdin })
  .on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    const result =
      method === 'tools/call'
        ? { content: [{ type: 'text', text: tools[params.name](params.arguments) }] }
        : { tools: [] };
    if (id !== undefined) process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, result })}\n`);
  });
