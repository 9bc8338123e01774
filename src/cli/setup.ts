import { flagOf } from '../config/settings.js';
import { badConfig, localPaths } from '../config/values.js';
import { realPath } from '../fence/operator-files.js';
import { type Command, configFrom, misuse } from './command.js';
import { print, warn } from './terminal.js';

interface Launch {
  command: string;
  args: string[];
}

const json =
  (key: string, extra: object = {}) =>
  (launch: Launch): string =>
    JSON.stringify({ [key]: { filejack: { ...extra, ...launch } } }, null, 2);
// A JSON string is a TOML basic string too.
const toml = ({ command, args }: Launch): string =>
  `[mcp_servers.filejack]\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}`;

const CLIENTS = new Map<string, { file: string; render: (launch: Launch) => string }>([
  ['vscode', { file: '.vscode/mcp.json in your project', render: json('servers', { type: 'stdio' }) }],
  [
    'claude-desktop',
    { file: 'claude_desktop_config.json (Settings > Developer > Edit Config)', render: json('mcpServers') },
  ],
  ['claude-code', { file: '.mcp.json in your project', render: json('mcpServers', { type: 'stdio' }) }],
  ['cursor', { file: '.cursor/mcp.json in your project, or ~/.cursor/mcp.json', render: json('mcpServers') }],
  ['codex', { file: '~/.codex/config.toml', render: toml }],
  ['gemini', { file: '~/.gemini/settings.json', render: json('mcpServers') }],
]);
const ALIASES: Record<string, string> = {
  'vs-code': 'vscode',
  code: 'vscode',
  claude: 'claude-desktop',
  'gemini-cli': 'gemini',
};

export const setup: Command = {
  name: 'setup',
  operands: 'CLIENT DIR...',
  summary: `Print settings for ${[...CLIENTS.keys()].join(', ')}`,
  run([name, ...directories], flags) {
    if (name === undefined) throw misuse(setup);
    const key = name.toLowerCase().replace(/[ _]/g, '-');
    const client = CLIENTS.get(key) ?? CLIENTS.get(ALIASES[key] ?? '');
    if (!client) throw badConfig(`Unknown client "${name}".`, `The clients are: ${[...CLIENTS.keys()].join(', ')}.`);
    // Loading the settings checks them now, rather than inside the client.
    const { settings, sources, file } = configFrom(flags, directories);
    if (settings.transport === 'http')
      throw badConfig('setup prints settings for stdio.', 'For HTTP, give the client the URL and the token.');
    const paths = localPaths();
    const absolute = (path: string): string => paths.resolve(process.cwd(), paths.expand(path));
    const roots = directories.map(absolute);
    const options = flags.assignments.flatMap(({ name: setting, value }) =>
      [value].flat().map((item) => `--${flagOf(setting)}${item === true ? '' : `=${item}`}`),
    );
    // Clients start servers with a bare PATH, in any folder, so every path is absolute.
    const script = process.argv[1] ?? '';
    const args = [
      realPath(script) ?? script,
      ...roots,
      ...options,
      ...(flags.config ? ['--config', absolute(flags.config)] : []),
    ];
    for (const root of roots.filter((path) => realPath(path) === undefined)) warn(`Note: ${root} does not exist yet.`);
    if (settings.allowed_paths.length + settings.read_only_roots.length === 0)
      warn("Note: no directory was named, so the client's own roots will apply.");
    // A restriction that holds here must not go missing there without a word.
    const variables = Object.values(sources)
      .flat()
      .filter((source) => source in process.env);
    for (const source of [...variables, ...(file && !flags.config ? [file] : [])])
      warn(`Note: ${source} applies here, but is not in these settings. Give it as a flag to include it.`);
    warn(`Add this to ${client.file}:`);
    print(client.render({ command: process.execPath, args }));
    return 0;
  },
};
