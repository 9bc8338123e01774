import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import {
  type Arguments,
  BIN,
  connect,
  type Environment,
  environment,
  type Files,
  scratch,
  snapshot,
} from '../support/harness.ts';
import { copyOfInstall } from '../support/install.ts';
import { AS_ORDINARY_USER, has, NOBODY } from '../support/needs.ts';

interface ServeOptions {
  args?: string[];
  env?: Environment;
  root?: string;
  withoutKoffi?: boolean;
}

/** A server on a new folder that holds `files`. */
export async function serve(
  files: Files = {},
  { args = [], env, root = scratch(files), withoutKoffi = false }: ServeOptions = {},
) {
  const server = await connect([root, ...args], { env, bin: withoutKoffi ? copyOfInstall().bin : BIN });
  const at = (name: string) => join(root, name);
  return {
    ...server,
    root,
    at,
    read: (name: string) => fs.readFileSync(at(name), 'utf8'),
    bytes: (name: string) => fs.readFileSync(at(name)),
    tree: () => snapshot(root),
    edit: (path: string, old_text: string, new_text: string, rest?: Arguments) =>
      server.call('edit_file', { path, edits: [{ old_text, new_text }], ...rest }),
    refusal: async (tool: string, args?: Arguments) => (await server.call(tool, args)).error,
    stored: (folder: string, ...name: string[]) => join(server.stateDir, 'v2', folder, ...name),
    /** Another process on the same folder and store. */
    another: (args: string[] = []) => serve({}, { root, args, env: { FILEJACK_STATE_DIR: server.stateDir } }),
  };
}

/** Mounts on `path` until the test ends. */
export function mount(args: string[], path: string): string {
  execFileSync('mount', [...args, path]);
  onTestFinished(() => void execFileSync('umount', ['--lazy', path]));
  return path;
}

export const tmpfs = (size: string, path = scratch()) => mount(['-t', 'tmpfs', '-o', `size=${size}`, 'tmpfs'], path);

export function giveToOrdinaryUser(...paths: string[]): void {
  for (const path of has('root') ? paths : []) fs.chownSync(path, NOBODY, NOBODY);
}

/** Calls tools without root's powers, one process a call, on a copy of the binary that any user can read. */
export function ordinaryUser(root: string, stateDir = scratch()) {
  const home = scratch();
  fs.cpSync(dirname(BIN), home, { recursive: true });
  execFileSync('chmod', ['-R', 'a+rX', home]);
  giveToOrdinaryUser(root, stateDir);
  return (name: string, args: Arguments) => {
    const { stdout } = spawnSync(process.execPath, [join(home, basename(BIN)), root], {
      ...AS_ORDINARY_USER,
      cwd: home,
      env: environment({ FILEJACK_STATE_DIR: stateDir, HOME: home }),
      input: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } }),
    });
    const { result, error } = JSON.parse(String(stdout));
    return { error: error?.data, id: /change id: (\w+)/.exec(result?.content[1]?.text ?? '')?.[1] };
  };
}
