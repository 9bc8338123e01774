import picomatch from 'picomatch/posix.js';
import { FileJackError, invalid } from '../errors.js';
import { asTyped } from './names.js';

const MAX_LENGTH = 1024;
const MAX_GLOBSTARS = 3;
const MAX_INNER_STARS = 3;
const MAX_BRACE_GROUPS = 6;

export function isGlob(pattern: string): boolean {
  return /[*?[{]/.test(pattern);
}

/** Globs compile to backtracking expressions, so their cost is bounded before they run. */
function checkCost(pattern: string): void {
  // Alternatives are tried in turn, so a brace group costs what its dearest one does.
  const dearest = (group: string): string =>
    group.split(',').reduce((a, b) => (b.split('*').length > a.split('*').length ? b : a));
  const path = pattern.replace(/\{([^{}]*)\}/g, (_, group: string) => `${dearest(group)},`);
  // Each star that does not end a name multiplies the ways to match, also across names.
  const tooCostly =
    pattern.length > MAX_LENGTH ||
    pattern.split('{').length - 1 > MAX_BRACE_GROUPS ||
    (path.match(/\*{2,}/g)?.length ?? 0) > MAX_GLOBSTARS ||
    (path.match(/\*+(?!\*|,?(?:\/|$))/g)?.length ?? 0) > MAX_INNER_STARS;
  if (tooCostly) {
    throw new FileJackError(
      'TOO_LARGE',
      `The glob is too complex. The limits are ${MAX_LENGTH} characters, ${MAX_GLOBSTARS} "**", ` +
        `${MAX_INNER_STARS} "*" that do not end a name and ${MAX_BRACE_GROUPS} brace groups.`,
      'Use a simpler glob, or several calls.',
    );
  }
}

/** Compiles `*`, `**`, `?`, `[...]` and `{a,b}`. Every other character stands for itself. */
export function globToRegExp(pattern: string, ignoreCase = false): RegExp {
  checkCost(pattern);
  const plain = pattern.replace(/\\.|[()|+"]/gs, (token) => (token.length === 1 ? `\\${token}` : token));
  try {
    const options = { dot: true, noextglob: true, nonegate: true, posix: true, fastpaths: false, debug: true };
    return picomatch.makeRe(plain, { ...options, flags: ignoreCase ? 'is' : 's' });
  } catch {
    throw invalid(`"${pattern}" is not a valid glob.`, 'Close each [ and {, or escape it with a backslash.');
  }
}

/** Tests an entry called `name` in `folder`, which is relative to the search and empty or ends in `/`. */
export type EntryMatcher = (folder: string, name: string, isDirectory: boolean) => boolean;

/** A glob with no `/` matches names at any depth, and one that ends in `/` matches only folders. */
export function entryMatcher(pattern: string, ignoreCase = false): EntryMatcher {
  const foldersOnly = pattern.endsWith('/');
  const typed = asTyped(foldersOnly ? pattern.slice(0, -1) : pattern).replace(/^\*\*\/(?=[^/]+$)/, '');
  const glob = typed.replace(/^\.?\//, '');
  if (glob === '') throw invalid('A glob cannot be empty.', 'Use "*" to match every name.');
  const expression = globToRegExp(glob, ignoreCase);
  const byName = !typed.includes('/');
  return (folder, name, isDirectory) =>
    (isDirectory || !foldersOnly) && expression.test(asTyped(byName ? name : folder + name));
}

export function anyEntryMatcher(patterns: readonly string[], ignoreCase = false): EntryMatcher {
  const matchers = patterns.map((pattern) => entryMatcher(pattern, ignoreCase));
  if (matchers.length === 1) return matchers[0] as EntryMatcher;
  return (folder, name, isDirectory) => matchers.some((matches) => matches(folder, name, isDirectory));
}
