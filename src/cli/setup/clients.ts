import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { variableOf } from '../../config/settings.js';
import { badConfig } from '../../config/values.js';
import { realPath } from '../../fence/operator-files.js';

export type Value = string | boolean | string[] | Entry;

/** FileJack's entry in a client's settings. */
export interface Entry {
  [key: string]: Value;
}

export interface Client {
  readonly name: string;
  readonly format: 'json' | 'toml';
  /** The table of servers. */
  readonly key: string;
  /** The user's own settings. A project's are shared with other machines, where these paths would be wrong. */
  file(): string;
  /** Where a project keeps settings of the same form. */
  readonly projectFile?: string;
  stdio(command: string, args: string[]): Entry;
  /** It names the variable that holds the token, and never the token. */
  http?(url: string): Entry;
  /** What the client would replace in an argument. */
  readonly placeholder?: RegExp;
}

export const TOKEN_VARIABLE = variableOf('token');

const folderFrom = (variable: string, ...belowHome: string[]): string =>
  resolve(process.env[variable] || join(homedir(), ...belowHome));
const xdgConfig = (): string => folderFrom('XDG_CONFIG_HOME', '.config');
const existing = (path: string): string | undefined => (realPath(path) === undefined ? undefined : path);

/** Electron's `appData`. */
function appData(): string {
  if (process.platform === 'win32') return folderFrom('APPDATA', 'AppData', 'Roaming');
  return process.platform === 'darwin' ? join(homedir(), 'Library', 'Application Support') : xdgConfig();
}

/** Installed as a Windows package, it reads a private copy of the file once it has made one. */
function claudeDesktopFile(): string {
  const file = join('Claude', 'claude_desktop_config.json');
  const local = folderFrom('LOCALAPPDATA', 'AppData', 'Local');
  const packaged = join(local, 'Packages', 'Claude_pzs8sxrjxfjjc', 'LocalCache', 'Roaming', file);
  return (process.platform === 'win32' && existing(packaged)) || join(appData(), file);
}

const untyped = (command: string, args: string[]): Entry => ({ command, args });
const typed = (command: string, args: string[]): Entry => ({ type: 'stdio', command, args });
const bearer = (reference: string): Entry => ({ headers: { Authorization: `Bearer ${reference}` } });
const BRACED = /\$\{[^}]+\}/;

const CLIENTS: readonly Client[] = [
  {
    name: 'vscode',
    format: 'json',
    key: 'servers',
    file: () => join(appData(), 'Code', 'User', 'mcp.json'),
    projectFile: '.vscode/mcp.json',
    stdio: typed,
    http: (url) => ({ type: 'http', url, ...bearer(`\${env:${TOKEN_VARIABLE}}`) }),
    placeholder: BRACED,
  },
  { name: 'claude-desktop', format: 'json', key: 'mcpServers', file: claudeDesktopFile, stdio: untyped },
  {
    name: 'claude-code',
    format: 'json',
    key: 'mcpServers',
    file: () => join(folderFrom('CLAUDE_CONFIG_DIR'), '.claude.json'),
    projectFile: '.mcp.json',
    stdio: typed,
    http: (url) => ({ type: 'http', url, ...bearer(`\${${TOKEN_VARIABLE}}`) }),
    placeholder: BRACED,
  },
  {
    name: 'cursor',
    format: 'json',
    key: 'mcpServers',
    file: () => join(homedir(), '.cursor', 'mcp.json'),
    projectFile: '.cursor/mcp.json',
    stdio: untyped,
    http: (url) => ({ url, ...bearer(`\${env:${TOKEN_VARIABLE}}`) }),
    placeholder: BRACED,
  },
  {
    name: 'codex',
    format: 'toml',
    key: 'mcp_servers',
    file: () => join(folderFrom('CODEX_HOME', '.codex'), 'config.toml'),
    stdio: untyped,
    http: (url) => ({ url, bearer_token_env_var: TOKEN_VARIABLE }),
  },
  {
    name: 'gemini',
    format: 'json',
    key: 'mcpServers',
    file: () => join(folderFrom('GEMINI_CLI_HOME'), '.gemini', 'settings.json'),
    projectFile: '.gemini/settings.json',
    stdio: untyped,
    http: (url) => ({ type: 'http', url, ...bearer(`\${${TOKEN_VARIABLE}}`) }),
    placeholder: /\$(?:\w+|\{[^}]+\})/,
  },
  {
    name: 'opencode',
    format: 'json',
    key: 'mcp',
    file: () => {
      const file = join(xdgConfig(), 'opencode', 'opencode.json');
      return existing(`${file}c`) ?? file;
    },
    projectFile: 'opencode.json',
    stdio: (command, args) => ({ type: 'local', command: [command, ...args] }),
    http: (url) => ({ type: 'remote', url, oauth: false, ...bearer(`{env:${TOKEN_VARIABLE}}`) }),
    placeholder: /\{(?:env|file):[^}]+\}/,
  },
];

/** The keys, in any client, that only one transport has. Clients refuse or misread an entry that mixes them. */
export const TRANSPORT_KEYS = {
  stdio: ['command', 'args', 'cwd', 'env', 'env_vars', 'envFile', 'environment'],
  http: ['url', 'httpUrl', 'headers', 'http_headers', 'env_http_headers', 'bearer_token_env_var', 'oauth'],
} as const;

const ALIASES = new Map([
  ['vs-code', 'vscode'],
  ['code', 'vscode'],
  ['claude', 'claude-desktop'],
  ['gemini-cli', 'gemini'],
  ['codex-cli', 'codex'],
  ['open-code', 'opencode'],
]);

export const CLIENT_NAMES = CLIENTS.map(({ name }) => name).join(', ');

export function clientNamed(typedName: string): Client {
  const key = typedName.toLowerCase().replace(/[ _]/g, '-');
  const client = CLIENTS.find(({ name }) => name === (ALIASES.get(key) ?? key));
  if (!client) throw badConfig(`Unknown client "${typedName}".`, `The clients are: ${CLIENT_NAMES}.`);
  return client;
}
