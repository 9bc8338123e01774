import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { BIN, connect, environment, scratch, snapshot } from '../support/harness.ts';
import { copyOfInstall } from '../support/install.ts';
import { AS_ORDINARY_USER, has, NOBODY } from '../support/needs.ts';

/** A server on a new folder that holds `files`. */
export async function serve(files = {}, { args = [], env, root = scratch(files), withoutKoffi = false } = {}) {
  const server = await connect([root, ...args], { env, bin: withoutKoffi ? copyOfInstall().bin : BIN });
  const at = (name) => join(root, name);
  return {
    ...server,
    root,
    at,
    read: (name) => fs.readFileSync(at(name), 'utf8'),
    bytes: (name) => fs.readFileSync(at(name)),
    tree: () => snapshot(root),
    edit: (path, old_text, new_text, rest) =>
      server.call('edit_file', { path, edits: [{ old_text, new_text }], ...rest }),
    refusal: async (tool, args) => (await server.call(tool, args)).error,
    stored: (folder, ...name) => join(server.stateDir, 'v2', folder, ...name),
    /** Another process on the same folder and store. */
    another: (args = []) => serve({}, { root, args, env: { FILEJACK_STATE_DIR: server.stateDir } }),
  };
}

/** Mounts on `path` until the test ends. */
export function mount(args, path) {
  execFileSync('mount', [...args, path]);
  onTestFinished(() => void execFileSync('umount', ['--lazy', path]));
  return path;
}

export const tmpfs = (size, path = scratch()) => mount(['-t', 'tmpfs', '-o', `size=${size}`, 'tmpfs'], path);

export function giveToOrdinaryUser(...paths) {
  for (const path of has('root') ? paths : []) fs.chownSync(path, NOBODY, NOBODY);
}

/** Calls tools without root's powers, one process a call, on a copy of the binary that any user can read. */
export function ordinaryUser(root, stateDir = scratch()) {
  const home = scratch();
  fs.cpSync(dirname(BIN), home, { recursive: true });
  execFileSync('chmod', ['-R', 'a+rX', home]);
  giveToOrdinaryUser(root, stateDir);
  return (name, args) => {
    const { stdout } = spawnSync(process.execPath, [join(home, basename(BIN)), root], {
      ...AS_ORDINARY_USER,
      cwd: home,
      env: environment({ FILEJACK_STATE_DIR: stateDir, HOME: home }),
      input: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } }),
    });
    const { result, error } = JSON.parse(stdout);
    return { error: error?.data, id: /change id: (\w+)/.exec(result?.content[1]?.text ?? '')?.[1] };
  };
}
