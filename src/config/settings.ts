/** Every setting, after all sources have been merged. Paths are absolute. */
export interface Settings {
  allowed_paths: string[];
  read_only_roots: string[];
  denied_paths: string[];
  read_only_paths: string[];
  unprotected_paths: string[];
  allowed_extensions: string[];
  denied_extensions: string[];
  max_file_size: number;
  allow_symlinks: boolean;
  allow_hidden_files: boolean;
  read_only: boolean;
  client_roots: boolean;
  require_roots: boolean;
  portable_fence: boolean;
  max_reply_bytes: number;
  search_timeout_ms: number;
  search_index: 'auto' | 'always' | 'off';
  max_calls_in_flight: number;
  state_dir: string | undefined;
  undo_max_bytes: number;
  undo_max_days: number;
  audit_log: string | undefined;
  server_name: string;
  server_version: string | undefined;
  transport: 'stdio' | 'http';
  host: string;
  port: number;
  token: string | undefined;
  tls_cert: string | undefined;
  tls_key: string | undefined;
  behind_proxy: boolean;
  allowed_hosts: string[];
  allowed_origins: string[];
  max_body_bytes: number;
  rate_limit: number;
}

export type SettingName = keyof Settings;

/** `roots` are directories; `rules` are paths or globs. */
export type ValueKind = 'boolean' | 'integer' | 'text' | 'path' | 'roots' | 'rules' | 'extensions' | 'texts';

/** How several sources combine. Every way but `first` keeps the strictest. */
export type Merge = 'first' | 'union' | 'intersection' | 'any' | 'all' | 'smallest';

export interface Setting<T = unknown> {
  readonly kind: ValueKind;
  readonly default: T;
  readonly help: string;
  /** The object of the config file that holds it. */
  readonly section?: 'access_policy' | 'server' | 'http';
  readonly merge?: Merge;
  /** Whether a `filejack.json` that was found, not named, may set it. */
  readonly local?: true;
  /** Replaces the flag that the name would give. */
  readonly flag?: string;
  readonly range?: readonly [number, number];
  readonly choices?: readonly string[];
}

const policy = { section: 'access_policy', local: true } as const;
const http = { section: 'http' } as const;
const MiB = 1 << 20;

/** Each setting is declared here, once. Its flag, variable, config key, help and JSON Schema all come from its row. */
// biome-ignore format: one row for each setting
export const SETTINGS: { readonly [Name in SettingName]: Setting<Settings[Name]> } = {
  allowed_paths: { ...policy, kind: 'roots', default: [], flag: 'root', help: 'A directory to allow' },
  read_only_roots: { section: 'access_policy', kind: 'roots', default: [], merge: 'union', flag: 'read-only-root', help: 'A directory to allow for reading only' },
  denied_paths: { ...policy, kind: 'rules', default: [], merge: 'union', help: 'A path or glob that cannot be read or written' },
  read_only_paths: { ...policy, kind: 'rules', default: [], merge: 'union', help: 'A path or glob that cannot be written' },
  unprotected_paths: { section: 'access_policy', kind: 'rules', default: [], help: 'A path or glob freed from the protection of secrets and of files that run code' },
  allowed_extensions: { ...policy, kind: 'extensions', default: [], merge: 'intersection', help: 'Allow only files with these extensions' },
  denied_extensions: { ...policy, kind: 'extensions', default: [], merge: 'union', help: 'Refuse files with these extensions' },
  max_file_size: { ...policy, kind: 'integer', default: 0, merge: 'smallest', help: 'The largest file to read or write, in bytes; 0 is no limit' },
  allow_symlinks: { ...policy, kind: 'boolean', default: true, merge: 'all', help: 'Follow links whose targets are allowed' },
  allow_hidden_files: { ...policy, kind: 'boolean', default: true, merge: 'all', help: 'Allow dot-named entries below a root' },
  read_only: { ...policy, kind: 'boolean', default: false, merge: 'any', help: 'Change nothing' },
  client_roots: { kind: 'boolean', default: false, help: "Add the client's roots to the directories given here (stdio only)" },
  require_roots: { kind: 'boolean', default: false, merge: 'any', local: true, help: 'Never fall back to the working directory' },
  portable_fence: { kind: 'boolean', default: false, help: 'Use the fence that works on every platform, which is not race-free' },
  max_reply_bytes: { kind: 'integer', default: 32_768, range: [512, 64 * MiB], local: true, help: 'The most text in one reply; unless it is set, clients that take less get less' },
  search_timeout_ms: { kind: 'integer', default: 30_000, range: [1, 3_600_000], local: true, help: 'When a search returns what it has, with a cursor' },
  search_index: { kind: 'text', default: 'auto', choices: ['auto', 'always', 'off'], help: 'Keep an index in memory of each large tree that is searched, of every tree, or of none' },
  max_calls_in_flight: { kind: 'integer', default: 1024, range: [1, 1_000_000], help: 'Further calls are refused until some finish' },
  state_dir: { kind: 'path', default: undefined, help: "The folder for the undo store and locks; by default the platform's per-user state folder" },
  undo_max_bytes: { kind: 'integer', default: 1024 * MiB, range: [1, Number.MAX_SAFE_INTEGER], help: 'The size of the undo store; no change is pruned for it in its first day' },
  undo_max_days: { kind: 'integer', default: 7, range: [1, 36_500], help: 'How long a change can be undone' },
  audit_log: { kind: 'path', default: undefined, help: 'Append a JSON line for each call and each refusal to this file' },
  server_name: { section: 'server', kind: 'text', default: 'FileJack', local: true, help: 'The name that clients are told' },
  server_version: { section: 'server', kind: 'text', default: undefined, local: true, help: "The version that clients are told; by default FileJack's own" },
  transport: { kind: 'text', default: 'stdio', choices: ['stdio', 'http'], help: 'How clients connect; --http is short for --transport http' },
  host: { ...http, kind: 'text', default: '127.0.0.1', help: 'The address to listen on' },
  port: { ...http, kind: 'integer', default: 8765, range: [0, 65_535], help: 'The port to listen on; 0 picks a free one' },
  token: { ...http, kind: 'text', default: undefined, help: 'The bearer token; by default one is made and printed' },
  tls_cert: { ...http, kind: 'path', default: undefined, help: 'A PEM certificate chain, for HTTPS' },
  tls_key: { ...http, kind: 'path', default: undefined, help: 'The PEM private key of that certificate' },
  behind_proxy: { ...http, kind: 'boolean', default: false, help: 'Allow plain HTTP beyond loopback, because a proxy in front does TLS' },
  allowed_hosts: { ...http, kind: 'texts', default: [], help: 'A host name that clients may use, beside loopback and the listening address' },
  allowed_origins: { ...http, kind: 'texts', default: [], help: 'A web origin that may call, beside loopback' },
  max_body_bytes: { ...http, kind: 'integer', default: 64 * MiB, range: [1024, 256 * MiB], help: 'The largest request' },
  rate_limit: { ...http, kind: 'integer', default: 20_000, range: [1, 10_000_000], help: 'Requests a second, for all clients together' },
};

export const SETTING_NAMES = Object.keys(SETTINGS) as SettingName[];

export function flagOf(name: SettingName): string {
  return SETTINGS[name].flag ?? name.replaceAll('_', '-');
}

export function variableOf(name: SettingName): string {
  return `FILEJACK_${name.toUpperCase()}`;
}

/** The keys that lead to it in the config file. */
export function keysOf(name: SettingName): string[] {
  const { section } = SETTINGS[name];
  return section ? [section, name.replace(`${section}_`, '')] : [name];
}

export function isList({ kind }: Setting): boolean {
  return kind === 'roots' || kind === 'rules' || kind === 'extensions' || kind === 'texts';
}
