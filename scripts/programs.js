// @ts-check
// What the scripts share: the project's place, and ways to run programs.
// It is JavaScript because prepare.js uses it before tsx is installed.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** @typedef {Omit<import('node:child_process').SpawnSyncOptions, 'encoding'>} Options */

export const PROJECT = fileURLToPath(new URL('..', import.meta.url));
/** @type {{ name: string, version: string, engines: { node: string }, dependencies: Record<string, string> }} */
export const PACKAGE = JSON.parse(readFileSync(join(PROJECT, 'package.json'), 'utf8'));

/**
 * Gives the program's output, and throws with all of it if the program fails.
 * @param {string} command
 * @param {string[]} args
 * @param {Options} options
 */
export function run(command, args, options = {}) {
  const { status, error, stdout, stderr } = spawnSync(command, args, { encoding: 'utf8', ...options });
  if (status !== 0) throw new Error(`${command} ${args.join(' ')} failed: ${error?.message ?? ''}\n${stdout}${stderr}`);
  return stdout;
}

/**
 * On Windows `npm` is a batch file, so the script behind it is run when npm has named it.
 * @param {string[]} args
 * @param {Options} options
 */
export function npm(args, options = {}) {
  const script = process.env.npm_execpath;
  return script?.endsWith('npm-cli.js')
    ? run(process.execPath, [script, ...args], options)
    : run('npm', args, { ...options, shell: process.platform === 'win32' });
}

/** @type {string[]} */
const temporary = [];
process.on('exit', () => {
  for (const folder of temporary) rmSync(folder, { recursive: true, force: true });
});

/** A folder that is removed when the script ends. */
export function temporaryFolder() {
  const folder = realpathSync.native(mkdtempSync(join(tmpdir(), 'filejack-')));
  temporary.push(folder);
  return folder;
}
