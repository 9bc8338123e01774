import { basename } from 'node:path';
import { invalid, unlessRefused } from '../errors.js';
import type { Folder } from '../fence/folder.js';
import { locate } from '../fence/locate.js';
import type { Place } from '../fence/place.js';
import type { Workspace } from '../fence/workspace.js';
import { anyEntryMatcher, type EntryMatcher, escapeGlob, globToRegExp } from '../text/glob.js';

// Globs as models write them. A name that exists as typed, such as "[id].tsx", means itself.

/** What a glob needs to know of a folder, which may lie on disk or in an archive. */
export interface GlobFolder extends Pick<Folder, 'path' | 'relative' | 'kinds' | 'nameAt' | 'seek' | 'shows'> {
  readonly parent?: GlobFolder | undefined;
}

export type FolderMatcher = (folder: GlobFolder, index: number) => boolean;

/** Where a glob starts. */
export interface Start {
  readonly workspace: Workspace;
  readonly path: string;
  /** Whether a path below it exists. Without this, the disk is asked. */
  readonly hasPath?: (relative: string) => boolean;
}

const SPECIAL = /[*?[\]{}\\!(]/;
const BRACKETED = /[[{]/;
const MAX_TWO_WAY_NAMES = 4;

/** A glob that starts with `!` matches all that the rest does not. */
export function walkGlob(start: Start, typed: string, ignoreCase = false): FolderMatcher {
  const glob = start.workspace.paths.globWithSlashes(typed);
  if (!isNegated(start, glob)) return folderMatcher(start, glob, ignoreCase);
  const matches = excludeGlob(start, glob.slice(1));
  const isLeftOut: FolderMatcher = (folder, index) =>
    matches(folder, index) ||
    (folder.parent !== undefined && isLeftOut(folder.parent, folder.parent.seek(basename(folder.path))));
  return (folder, index) => !isLeftOut(folder, index);
}

export function excludeGlob(start: Start, typed: string): FolderMatcher {
  const glob = start.workspace.paths.globWithSlashes(typed);
  refuseNegatedExclude(start, glob);
  const matches = folderMatcher(start, glob, false);
  if (!/.\/\*\*$/.test(glob)) return matches;
  // "build/**" excludes the folder itself, as people mean it.
  const matchesFolder = folderMatcher(start, glob.replace(/^(?!\.?\/)/, './').slice(0, -2), false);
  return (folder, index) => matches(folder, index) || matchesFolder(folder, index);
}

/** For a file that was named outright. The glob starts at its root. */
export function fileMatches(place: Place, typed: string): boolean {
  const { workspace, path } = place;
  const glob = workspace.paths.globWithSlashes(typed);
  const { root, relative = '' } = workspace.rootOf(path) ?? {};
  const start = { workspace, path: root?.real ?? path };
  if (isNegated(start, glob)) return !fileMatches(place, glob.slice(1));
  const name = basename(path);
  const folder = workspace.paths.withSlashes(relative).slice(0, -name.length);
  return compile(start, glob, false)(folder, name, false);
}

function refuseNegatedExclude(start: Start, glob: string): void {
  if (isNegated(start, glob))
    throw invalid(`"${glob}" in exclude would take files back in.`, 'List only what to leave out, with no "!".');
}

function isNegated(start: Start, glob: string): boolean {
  return /^!(?!\()./.test(glob) && !exists(start, glob.split('/', 1)[0] ?? '');
}

function folderMatcher(start: Start, glob: string, ignoreCase: boolean): FolderMatcher {
  const matches = compile(start, glob, ignoreCase);
  // Below a wildcard, only the walk can tell that such a name exists. Beside it, nothing matches it as a pattern.
  const names = glob
    .split('/')
    .filter((name) => BRACKETED.test(name) && !/[*?]/.test(name))
    .map((name) => ({ name, asPattern: unlessRefused(() => globToRegExp(name, ignoreCase)) }));
  const standsInForName = (folder: GlobFolder, own: string): boolean =>
    names.some(({ name, asPattern }) => own !== name && asPattern?.test(own) && folder.shows(name)) ||
    (folder.parent !== undefined && standsInForName(folder.parent, basename(folder.path)));
  return (folder, index) =>
    matches(folder.relative, folder.nameAt(index), folder.kinds[index] === 'dir') &&
    (names.length === 0 || !standsInForName(folder, folder.nameAt(index)));
}

/** A glob may spell out the start as replies do, and may be a list such as `*.c,*.h`. As given, it always counts too. */
function compile(start: Start, glob: string, ignoreCase: boolean): EntryMatcher {
  const { workspace, path } = start;
  const listed = glob.split(/[, ]+/);
  const globs =
    listed.length > 1 && listed.every((part) => /^[^{}]*\*\.[\w.]+$/.test(part)) ? [glob, ...listed] : [glob];
  for (const folder of new Set([path, workspace.display(path)])) {
    const prefix = `${workspace.paths.withSlashes(folder)}/`;
    const bare = glob.replace(/^\.\//, '');
    if (bare.startsWith(prefix) && bare !== prefix) globs.push(bare.slice(prefix.length - 1));
  }
  return anyEntryMatcher(
    globs.flatMap((each) => readingsOf(start, each)),
    ignoreCase,
  );
}

/** The leading names that exist are plain. Each later one with brackets may be either plain or a pattern. */
function readingsOf(start: Start, glob: string): string[] {
  if (!SPECIAL.test(glob)) return [glob];
  const names = glob.split('/');
  const isPlain = (end: number): boolean =>
    !SPECIAL.test(names[end] ?? '') || exists(start, names.slice(0, end + 1).join('/'));
  const firstPattern = names.findIndex((_, end) => !isPlain(end));
  if (firstPattern < 0) return [names.map(escapeGlob).join('/')];
  let readings: string[][] = [[]];
  for (const [index, name] of names.entries()) {
    const plain = name.replace(/\\.|[[\]{}]/gs, (token) => (token.length === 1 ? `\\${token}` : token));
    const isTwoWay = plain !== name && !/\{[^}]*$|^[^{]*\}/.test(name) && readings.length < 2 ** MAX_TWO_WAY_NAMES;
    const forms = index < firstPattern ? [escapeGlob(name)] : isTwoWay ? [name, plain] : [name];
    readings = readings.flatMap((reading) => forms.map((form) => [...reading, form]));
  }
  return readings.map((reading) => reading.join('/'));
}

function exists({ workspace, path: folder, hasPath }: Start, relative: string): boolean {
  if (hasPath) return hasPath(relative);
  const path = workspace.paths.resolve(folder, `./${relative}`);
  return unlessRefused(() => locate(workspace, path, { follow: false }).entry) !== undefined;
}
