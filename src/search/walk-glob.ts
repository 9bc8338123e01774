import type { Folder } from '../fence/folder.js';
import { anyEntryMatcher, type EntryMatcher } from '../text/glob.js';

/**
 * A glob as models write it. It may start at the walk's folder, or spell that folder out as replies do, and it may be
 * a list such as `*.c,*.h`. The glob as given always counts too.
 */
export function walkGlob(start: Folder, glob: string, ignoreCase = false): EntryMatcher {
  const { workspace, path } = start;
  const listed = glob.split(/[, ]+/);
  const globs = listed.length > 1 && listed.every((part) => /^\*\.\w+$/.test(part)) ? [glob, ...listed] : [glob];
  for (const folder of new Set([path, workspace.display(path)])) {
    const prefix = `${workspace.paths.withSlashes(folder)}/`;
    const bare = glob.replace(/^\.\//, '');
    if (bare.startsWith(prefix) && bare !== prefix) globs.push(bare.slice(prefix.length - 1));
  }
  return anyEntryMatcher(globs, ignoreCase);
}
