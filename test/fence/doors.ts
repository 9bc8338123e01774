import fs from 'node:fs';
import { join } from 'node:path';
import type { Arguments, ToolCaller } from '../support/harness.ts';

/** One way to hand a tool a path. */
export interface Door {
  tool: string;
  argument: string;
  name: string;
  /** The call needs the file `plain.txt`, and `fresh.txt` as a free name. */
  args: (path: string) => Arguments;
  writes?: boolean;
  /** It acts on a link itself, and does not follow it. */
  itself?: boolean;
  /** It creates what is missing. */
  creates?: boolean;
  /** It takes a folder. */
  folder?: boolean;
  /** It refuses a folder. */
  fileOnly?: boolean;
}

const batch = (change: Arguments) => ({ changes: [change] });

// biome-ignore format: one row for each door
const ROWS: [tool: string, argument: string, traits: string, args: Door['args']][] = [
  ['read_file', 'path', 'fileOnly', (path) => ({ path })],
  ['read_files', 'paths', 'fileOnly', (path) => ({ paths: [path] })],
  ['read_lines', 'path', 'fileOnly', (path) => ({ path })],
  ['outline', 'path', '', (path) => ({ path })],
  ['list_directory', 'path', 'folder', (path) => ({ path, recursive: true, details: true })],
  ['read_directory', 'path', 'folder', (path) => ({ path })],
  ['get_metadata', 'path', '', (path) => ({ path, hash: true })],
  ['file_exists', 'path', '', (path) => ({ path })],
  ['search_files', 'path', 'folder', (path) => ({ path, pattern: '*' })],
  ['grep_file', 'path', '', (path) => ({ path, pattern: '.' })],
  ['query_table', 'path', 'fileOnly', (path) => ({ path })],
  ['diff_files', 'from', 'fileOnly', (from) => ({ from, to: 'plain.txt' })],
  ['diff_files', 'to', 'fileOnly', (to) => ({ from: 'plain.txt', to })],
  ['write_file', 'path', 'writes creates', (path) => ({ path, content: 'new' })],
  ['append_file', 'path', 'writes creates', (path) => ({ path, content: 'new' })],
  ['edit_file', 'path', 'writes', (path) => ({ path, edits: [{ old_text: 'text', new_text: 'new' }] })],
  ['replace_in_files', 'path', 'writes', (path) => ({ path, find: 'text', replace: 'new' })],
  ['create_directory', 'path', 'writes creates folder', (path) => ({ path })],
  ['remove_directory', 'path', 'writes itself folder', (path) => ({ path, recursive: true })],
  ['delete_file', 'path', 'writes itself fileOnly', (path) => ({ path })],
  ['move_file', 'from', 'writes itself', (from) => ({ from, to: 'fresh.txt' })],
  ['move_file', 'to', 'writes itself creates', (to) => ({ from: 'plain.txt', to, overwrite: true })],
  ['copy_file', 'from', '', (from) => ({ from, to: 'fresh.txt' })],
  ['copy_file', 'to', 'writes creates', (to) => ({ from: 'plain.txt', to, overwrite: true })],
  ['apply_changes', 'changes.path write', 'writes creates', (path) => batch({ op: 'write', path, content: 'new' })],
  ['apply_changes', 'changes.path edit', 'writes', (path) => batch({ op: 'edit', path, old_text: 'text', new_text: 'new' })],
  ['apply_changes', 'changes.path delete', 'writes itself', (path) => batch({ op: 'delete', path })],
  ['apply_changes', 'changes.path mkdir', 'writes creates folder', (path) => batch({ op: 'mkdir', path })],
  ['apply_changes', 'changes.path move', 'writes itself', (path) => batch({ op: 'move', path, to: 'fresh.txt' })],
  ['apply_changes', 'changes.to move', 'writes itself creates', (to) => batch({ op: 'move', path: 'plain.txt', to })],
  ['apply_changes', 'changes.path copy', '', (path) => batch({ op: 'copy', path, to: 'fresh.txt' })],
  ['apply_changes', 'changes.to copy', 'writes creates', (to) => batch({ op: 'copy', path: 'plain.txt', to })],
];

export const DOORS: Door[] = ROWS.map(([tool, argument, traits, args]) => ({
  tool,
  argument,
  args,
  name: `${tool} ${argument}`,
  ...Object.fromEntries(traits.split(' ').map((trait) => [trait, true])),
}));

/** The outcome of one call: its error code or `OK`, and all its text. `read_files` reports a failure in its payload. */
export async function knock(server: ToolCaller, door: Door, path: string) {
  const { error, text, notes, id } = await server.call(door.tool, door.args(path));
  return { code: error?.code ?? /^\[([A-Z_]+)\] /m.exec(text)?.[1] ?? 'OK', reply: `${text}\n${notes}`, id };
}

/** Makes symbolic links (name to target) below `dir`. */
export function link(dir: string, links: Record<string, string>): void {
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, join(dir, name));
}
