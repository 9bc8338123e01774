import { globToRegExp, isGlob } from '../text/glob.js';

/** Paths and globs, each of which covers everything below it too. Keys have forward slashes. */
export class PathSet {
  private readonly globs: RegExp[];
  private readonly prefixes: string[];

  constructor(keys: readonly string[], { globs = true } = {}) {
    // A rule is also kept as it stands: a real folder may have brackets in its name.
    this.prefixes = keys.map((key) => (key.endsWith('/') ? key : `${key}/`));
    this.globs = globs
      ? keys
          .filter(isGlob)
          .flatMap(readings)
          .map((glob) => globToRegExp(glob))
      : [];
  }

  covers(key: string): boolean {
    if (this.prefixes.length === 0) return false;
    const path = `${key}/`;
    if (this.prefixes.some((prefix) => path.startsWith(prefix))) return true;
    if (this.globs.length === 0) return false;
    const start = path.search(/[^/]/);
    for (let end = path.indexOf('/', start); start >= 0 && end >= 0; end = path.indexOf('/', end + 1)) {
      const ancestor = path.slice(start, end);
      if (this.globs.some((glob) => glob.test(ancestor))) return true;
    }
    return false;
  }
}

/** The globs that a rule can mean. The folders it starts with, such as `Work [old]`, may be plain names. */
function readings(key: string): string[] {
  const names = key.replace(/^\/+|(?:\/\*\*)?\/*$/g, '').split('/');
  const plain = names.map((name) => name.replace(/[[\]{}\\]/g, '\\$&'));
  const from = (at: number): string => [...plain.slice(0, at), ...names.slice(at)].join('/');
  return [...new Set([from(0), ...names.map((_, at) => from(at + 1))])];
}

/** A glob with no slash, or one that starts with a globstar, applies in every folder. */
export function appliesAnywhere(rule: string): boolean {
  return rule.startsWith('**/') || (/[*?]/.test(rule) && !/[\\/]/.test(rule));
}
