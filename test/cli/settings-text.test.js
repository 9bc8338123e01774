import fc from 'fast-check';
import { parse as parseJsonc } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { expect, test } from 'vitest';
import { clientNamed } from '../../src/cli/setup/clients.ts';
import { withEntry } from '../../src/cli/setup/settings-text.ts';

const STDIO = { command: 'n', args: ['a'] };
const edit = (name, text, entry = STDIO) => withEntry(clientNamed(name), entry, text, 'FILE');
const TABLE = '[mcp_servers.filejack]\ncommand = "n"\nargs = ["a"]\n';

test.each([
  ['', TABLE],
  ['a = 1 # last', `a = 1 # last\n\n${TABLE}`],
  ['a = """\n[mcp_servers.filejack]\n"""\n', `a = """\n[mcp_servers.filejack]\n"""\n\n${TABLE}`],
  [
    '[ mcp_servers . "filejack" ] # ours\nargs = [\n "x#]",\n] # old\ncwd = "/"\n\n# next\n[b]\n',
    '[ mcp_servers . "filejack" ] # ours\nargs = ["a"] # old\ncwd = "/"\ncommand = "n"\n\n# next\n[b]\n',
  ],
  ['[mcp_servers.filejack.env]\nA = "1"\n', `[mcp_servers.filejack.env]\nA = "1"\n\n${TABLE}`],
  ['[mcp_servers]\nfilejack.command = "x"', '[mcp_servers]\nfilejack.command = "n"\nfilejack.args = ["a"]\n'],
  [
    'mcp_servers = { "a=b" = { n = 1 } } # all\n',
    'mcp_servers = { "a=b" = { n = 1 }, filejack = { command = "n", args = ["a"] } } # all\n',
  ],
  ['[mcp_servers.filejack]\nurl = "u"\n[mcp_servers.filejack.http_headers]\nA = "1"\n', TABLE],
])('the TOML %j gets its entry, with either line ending', async (before, after) => {
  expect(await edit('codex', before)).toBe(after);
  expect(await edit('codex', after)).toBe(after);
  const crlf = (text) => `\n${text}`.replaceAll('\n', '\r\n');
  if (before) expect(await edit('codex', crlf(before))).toBe(crlf(after));
});

test('any path survives TOML', async () => {
  const args = ['C:\\new "x"', "it's #1\n\u007f日本"];
  expect(parseToml(await edit('codex', '', { command: 'n', args })).mcp_servers.filejack.args).toEqual(args);
});

test('JSON keeps its indentation, and a comment stays beside its entry', async () => {
  const before = '{\n\t"mcpServers": {\n\t\t"a": {"b":1.0} // mine\n\t}\n}';
  const ours = '\t\t"filejack": {\n\t\t\t"command": "n",\n\t\t\t"args": [\n\t\t\t\t"a"\n\t\t\t]\n\t\t}\n';
  expect(await edit('cursor', before)).toBe(`{\n\t"mcpServers": {\n\t\t"a": {"b":1.0}, // mine\n${ours}\t}\n}`);
});

test('JSON of any layout keeps its comments and other values, through a change of transport', async () => {
  const gap = fc.constantFrom('', ' ', '\n', '\r\n  ', '/* note, } */', '// note, {\n', '/* note\n */');
  const old = { url: 'u', timeout: 5, oauth: false };
  const servers = fc.shuffledSubarray(Object.entries({ filejack: old, other: { command: 'x' } }));
  const spaced = (value, next) => {
    if (typeof value !== 'object') return JSON.stringify(value);
    const members = Object.entries(value).map(([key, inner]) => `${next()}"${key}":${spaced(inner, next)}${next()}`);
    return `{${members.join(',')}${members.length > 0 && next() === ' ' ? ',' : ''}${next()}}`;
  };
  const property = fc.asyncProperty(servers, fc.infiniteStream(gap), async (entries, gaps) => {
    const mcpServers = Object.fromEntries(entries);
    const before = spaced({ mcpServers, theme: 'dark' }, () => gaps.next().value);
    const after = await edit('cursor', before);
    const filejack = { ...(mcpServers.filejack && { timeout: 5 }), ...STDIO };
    expect(parseJsonc(after)).toEqual({ mcpServers: { ...mcpServers, filejack }, theme: 'dark' });
    expect(after.match(/note/g)).toEqual(before.match(/note/g));
    expect(await edit('cursor', after)).toBe(after);
  });
  await fc.assert(property, { seed: 12, numRuns: 300 });
});
