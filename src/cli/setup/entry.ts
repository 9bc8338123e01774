import type { Flags } from '../../config/flags.js';
import { httpOptions } from '../../config/http.js';
import type { Config } from '../../config/load.js';
import { flagOf, type Settings } from '../../config/settings.js';
import { badConfig, localPaths } from '../../config/values.js';
import { realPath } from '../../fence/operator-files.js';
import { inUrl, isLoopback } from '../../mcp/http/options.js';
import { warn } from '../terminal.js';
import { type Client, type Entry, TOKEN_VARIABLE } from './clients.js';
import { isTemporary, lastingNode, lastingScript } from './lasting-paths.js';

/** The entry that makes a client start FileJack with these directories and flags. */
export function stdioEntry(client: Client, directories: string[], flags: Flags, config: Config): Entry {
  const { settings, sources, file } = config;
  const paths = localPaths();
  const absolute = (path: string): string => paths.resolve(process.cwd(), paths.expand(path));
  const options = flags.assignments
    .filter(({ name }) => name !== 'token')
    .flatMap(({ name, value }) => [value].flat().map((item) => `--${flagOf(name)}${item === true ? '' : `=${item}`}`));
  const named = flags.config ? [absolute(flags.config)] : [];
  const args = [...directories.map(absolute), ...options, ...named.flatMap((path) => ['--config', path])];
  for (const arg of args) {
    const [placeholder] = client.placeholder?.exec(arg) ?? [];
    if (placeholder)
      throw badConfig(
        `${client.name} would take "${placeholder}" in "${arg}" for a variable.`,
        'Put that setting in a file, and name the file with --config.',
      );
  }
  const roots = [...settings.allowed_paths, ...settings.read_only_roots];
  for (const path of [...roots, ...named]) {
    if (realPath(path) === undefined) warn(`Note: ${path} does not exist yet.`);
    else if (isTemporary(path)) warn(`Note: ${path} is in a temporary folder.`);
  }
  if (roots.length === 0) warn("Note: no directory was named, so the client's own roots will apply.");
  // A restriction that holds here must not go missing there without a word.
  const variables = Object.values(sources)
    .flat()
    .filter((source) => source in process.env && source !== TOKEN_VARIABLE);
  for (const source of [...variables, ...(file && !flags.config ? [file] : [])])
    warn(`Note: ${source} applies here, but is not in these settings. Give it as a flag to include it.`);
  return client.stdio(lastingNode(), [lastingScript(), ...args]);
}

/** The entry that makes a client call a FileJack that was started with these settings. */
export function httpEntry(client: Client, settings: Settings): Entry {
  if (!client.http)
    throw badConfig(
      `The settings file of ${client.name} can only start a server, and not name a URL.`,
      'Leave out --http.',
    );
  const entry = client.http(urlOf(settings));
  warn('Note: start the server yourself, with the same directories and flags: filejack --http DIR...');
  warn(`Note: the token is not in these settings. Give the server and the client the same ${TOKEN_VARIABLE}.`);
  return entry;
}

function urlOf(settings: Settings): string {
  const { host, port, tls, allowedHosts } = httpOptions(settings, 'unused');
  const [name] = allowedHosts;
  if (settings.behind_proxy && !tls && name) return `https://${inUrl(name)}/mcp`;
  if (!tls && !isLoopback(host))
    throw badConfig("The proxy's address is not known.", 'Name it with --allowed-hosts, such as files.example.com.');
  if (port === 0) throw badConfig('Port 0 is another port at each start.', 'Name a fixed one with --port.');
  const own = /^(?:0\.0\.0\.0|\[?::\]?)$/.test(host) ? 'localhost' : host;
  const url = new URL(tls ? `https://${inUrl(name ?? own)}/mcp` : `http://${inUrl(own)}/mcp`);
  url.port = String(port);
  return url.href;
}
