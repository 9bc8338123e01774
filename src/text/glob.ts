import picomatch from 'picomatch/posix.js';
import { FileJackError, hasCode, invalid } from '../errors.js';
import { asTyped } from './names.js';

const MAX_LENGTH = 1024;
const MAX_GLOBSTARS = 3;
const MAX_INNER_STARS = 3;
const MAX_BRACE_GROUPS = 6;
const MAX_RANGE_ITEMS = 5000;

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

export function escapeGlob(name: string): string {
  return name.replace(/[*?[\]{}\\(]/g, '\\$&');
}

/** Compiles `*`, `**`, `?`, `[...]`, `{a,b}` and `{1..9}`. Every other character stands for itself. */
export function globToRegExp(pattern: string, ignoreCase = false): RegExp {
  checkCost(pattern.replace(/\\./gs, '_'));
  if (/(?<!\\)(?:[@!]\([^/]*\)|[?*+]\([^/]*\|[^/]*\))/.test(pattern))
    throw invalid(`"${pattern}" is an extended glob, which is not supported.`, 'Write {a,b}, and use exclude.');
  const plain = withRangesListed(pattern).replace(/\\.|[()|+"]/gs, (token) =>
    token.length === 1 ? `\\${token}` : token,
  );
  try {
    const options = { dot: true, noextglob: true, nonegate: true, posix: true, fastpaths: false, debug: true };
    return picomatch.makeRe(plain, { ...options, flags: ignoreCase ? 'is' : 's' });
  } catch {
    throw invalid(`"${pattern}" is not a valid glob.`, 'Close each [ and {, or escape it with a backslash.');
  }
}

/** Spells out `{01..10}`, `{a..e}` and `{0..8..2}` as a shell does. Other dots inside braces are plain dots. */
function withRangesListed(pattern: string): string {
  const listed = pattern.replace(
    /\\.|\{(?:(\d+)\.\.(\d+)|([a-z])\.\.([a-z]))(?:\.\.([1-9]\d*))?\}/gis,
    (token, from?: string, to = '', firstLetter?: string, lastLetter = '', step = '1') => {
      if (from === undefined && firstLetter === undefined) return token;
      const [first, last] = firstLetter ? [firstLetter.charCodeAt(0), lastLetter.charCodeAt(0)] : [Number(from), +to];
      const length = Math.floor(Math.abs(last - first) / Number(step)) + 1;
      if (length > MAX_RANGE_ITEMS)
        throw new FileJackError('TOO_LARGE', `A range in a glob has at most ${MAX_RANGE_ITEMS} items.`, 'Use * or ?.');
      const width = /^0\d/.test(from ?? '') || /^0\d/.test(to) ? Math.max(from?.length ?? 0, to.length) : 0;
      const items = Array.from({ length }, (_, index) => first + Math.sign(last - first) * index * Number(step)).map(
        (item) => (firstLetter ? escapeGlob(String.fromCharCode(item)) : String(item).padStart(width, '0')),
      );
      return length === 1 ? items.join() : `{${items}}`;
    },
  );
  return listed.includes('{') ? listed.replace(/\\.|\.(?=\.)/gs, (token) => (token === '.' ? '[.]' : token)) : listed;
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

/** `readings` are the things that one glob may mean. Those that are not valid are dropped, unless all are. */
export function anyEntryMatcher(readings: readonly string[], ignoreCase = false): EntryMatcher {
  const matchers = readings.flatMap((glob) => unlessInvalid(() => entryMatcher(glob, ignoreCase)) ?? []);
  if (matchers.length <= 1) return matchers[0] ?? entryMatcher(readings[0] ?? '', ignoreCase);
  return (folder, name, isDirectory) => matchers.some((matches) => matches(folder, name, isDirectory));
}

function unlessInvalid(compile: () => EntryMatcher): EntryMatcher | undefined {
  try {
    return compile();
  } catch (error) {
    if (hasCode(error, 'INVALID_PARAMS')) return undefined;
    throw error;
  }
}
