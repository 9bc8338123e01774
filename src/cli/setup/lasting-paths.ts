import { homedir, tmpdir } from 'node:os';
import { basename, delimiter, isAbsolute, join } from 'node:path';
import { defaultStateDir } from '../../config/engine.js';
import { badConfig, localPaths } from '../../config/values.js';
import { copyInstall } from '../../fence/install-copy.js';
import { reallyHolds, realPath, realSpelling } from '../../fence/operator-files.js';
import { VERSION } from '../../version.js';
import { warn } from '../terminal.js';

// Settings are read for years, by clients that have a bare PATH. So each path in them is absolute, and outlives this run.

/** The caches of npx, pnpm dlx and bunx. */
const CACHE = /\/(?:_npx|dlx|bunx-[^/]+)\//;
/** fnm's link for one shell, and the folders that an upgrade by Homebrew, snap, Nix or pnpm removes. */
const REPLACED = /\/(?:fnm_multishells|Cellar|\.pnpm)\/|^\/snap\/[^/]+\/\d+\/|^\/nix\/store\//;
/** The links that those package managers keep up to date. */
const LINKS: readonly (readonly [RegExp, string])[] = [
  [/\/Cellar\/([^/]+)\/[^/]+\//, '/opt/$1/'],
  [/^(\/snap\/[^/]+)\/\d+\//, '$1/current/'],
  [/[\\/]\.pnpm[\\/][^\\/]+[\\/]node_modules(?=[\\/])/, ''],
];

/** A temporary folder that holds the home folder too lasts as long as the settings do. */
export function isTemporary(path: string): boolean {
  const paths = localPaths();
  const holds = (folder: string): boolean => reallyHolds(paths, folder, path) && !reallyHolds(paths, folder, homedir());
  return CACHE.test(paths.withSlashes(realSpelling(path))) || [tmpdir(), '/tmp', '/var/tmp'].some(holds);
}

/** A path that leads to the same program and will go on doing so. */
function lastingSpelling(path: string, others: string[] = []): string | undefined {
  const real = realSpelling(path);
  const links = LINKS.map(([pattern, link]) => real.replace(pattern, link));
  return [path, real, ...links, ...others].find(
    (spelling) =>
      !REPLACED.test(localPaths().withSlashes(spelling)) && !isTemporary(spelling) && realPath(spelling) === real,
  );
}

export function lastingNode(): string {
  const { execPath } = process;
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  const node = lastingSpelling(
    execPath,
    folders.map((folder) => join(folder, basename(execPath))),
  );
  if (node) return node;
  throw badConfig(
    'This Node.js is in a cache or in a folder that will be removed, so the settings would stop working.',
    'Install Node.js 20.19 or later, and run setup with that.',
  );
}

/** A FileJack that runs from a cache or a temporary folder is copied to the state folder, where no tool can reach it. */
export function lastingScript(): string {
  const script = realSpelling(process.argv[1] ?? '');
  const lasting = lastingSpelling(script);
  if (lasting) return lasting;
  const copy = copyInstall(script, join(defaultStateDir(), 'program'), VERSION);
  warn(`Note: FileJack runs from a folder that will not last, so the settings use a copy: ${copy}`);
  return copy;
}
