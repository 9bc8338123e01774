// Heavy tools that only some scripts need are installed on demand, in a per-user cache outside the package.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { npm } from './programs.js';

const CACHE = process.env.TOOL_CACHE || envPaths('filejack-tools', { suffix: '' }).cache;
const NODE_24 = '24.23.0';

/**
 * Installs `dependencies` (name to version) once, without their install scripts, and gives the `node_modules` folder.
 * `manifest` adds to the package.json, such as `overrides`, and `flags` to `npm install`.
 */
export function cachedPackages(
  dependencies: Record<string, string>,
  manifest: object = {},
  flags: string[] = [],
): string {
  const text = JSON.stringify({ private: true, dependencies, ...manifest });
  const folder = join(
    CACHE,
    createHash('sha256')
      .update(text + flags)
      .digest('hex')
      .slice(0, 16),
  );
  if (!existsSync(folder)) {
    console.error(`Installing ${Object.keys(dependencies).join(', ')} in ${folder}`);
    mkdirSync(CACHE, { recursive: true });
    // The rename keeps an install that was cut short from being used.
    const staging = mkdtempSync(`${folder}-`);
    try {
      writeFileSync(join(staging, 'package.json'), text);
      npm(['install', '--ignore-scripts', '--no-audit', '--no-fund', '--no-engine-strict', ...flags], { cwd: staging });
      if (!existsSync(folder)) renameSync(staging, folder);
    } finally {
      rmSync(staging, { recursive: true, force: true });
    }
  }
  return join(folder, 'node_modules');
}

/** The script behind a package's first `bin` entry. Run it with Node. */
export function cachedBin(name: string, version: string, manifest?: object): string {
  const folder = join(cachedPackages({ [name]: version }, manifest), name);
  const { bin }: { bin: string | Record<string, string> } = JSON.parse(
    readFileSync(join(folder, 'package.json'), 'utf8'),
  );
  const [script] = typeof bin === 'string' ? [bin] : Object.values(bin);
  if (!script) throw new Error(`${name} has no program.`);
  return join(folder, script);
}

/** A Node 24 binary: this one, or else the platform's part of the npm package `node`. */
export function node24(): string {
  const { platform, arch, versions, execPath } = process;
  if (Number.parseInt(versions.node, 10) >= 24) return execPath;
  const prefix = platform === 'darwin' && arch === 'arm64' ? 'node-bin' : 'node';
  const name = `${prefix}-${platform === 'win32' ? 'win' : platform}-${arch}`;
  return join(cachedPackages({ [name]: NODE_24 }), name, 'bin', platform === 'win32' ? 'node.exe' : 'node');
}
