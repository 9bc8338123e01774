// @ts-check
// npm runs this after "npm ci", before it packs, and in its own clone when it installs from a git URL.
// It is JavaScript because a global install has no tsx until this script has installed it.
import { copyFileSync, existsSync, mkdirSync, realpathSync, rmSync, unlinkSync } from 'node:fs';
import { join, sep } from 'node:path';
import { npm, PACKAGE, PROJECT } from './programs.js';

// The install that runs this script passes on an --include=dev, which would beat any --omit.
const { npm_config_include: _, ...env } = process.env;
/** @type {(cwd: string, flag: string) => string} */
const installIn = (cwd, flag) =>
  npm(['ci', flag, '--global=false', '--ignore-scripts', '--no-audit', '--prefix', cwd], { cwd, env });

/**
 * With -g and a git URL, npm passes -g on to the install that prepares its clone. That one replaces the package's
 * folder, dependencies and all, with a link to the clone, which npm then deletes. This puts the folder back.
 */
function restoreGlobalFolder() {
  const folder = join(npm(['root', '--global']).trim(), PACKAGE.name);
  if (!existsSync(folder) || realpathSync(folder) !== realpathSync(PROJECT)) return;
  unlinkSync(folder);
  mkdirSync(folder);
  for (const file of ['package.json', 'package-lock.json']) copyFileSync(join(PROJECT, file), join(folder, file));
  installIn(folder, '--omit=dev');
  rmSync(join(folder, 'package-lock.json'));
}

/** npm clones a git URL into its cache. */
function isNpmsOwnClone() {
  return realpathSync(PROJECT).startsWith(realpathSync(npm(['config', 'get', 'cache']).trim()) + sep);
}

// A global install brings no development tools.
if (!existsSync(join(PROJECT, 'node_modules/esbuild'))) installIn(PROJECT, '--include=dev');
npm(['run', 'build'], { cwd: PROJECT });
// A link to someone's checkout is meant to stay.
if (process.env.npm_config_global === 'true' && isNpmsOwnClone()) restoreGlobalFolder();
