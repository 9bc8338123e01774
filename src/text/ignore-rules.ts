import ignore, { type Ignore } from 'ignore';

const CASE_BLIND = process.platform !== 'linux';
/** Longer than any real rule, and short enough to compile. */
const MAX_RULE_CHARS = 2048;
/** The time to compile an expression grows much faster than its alternatives. */
const RULES_PER_FILTER = 200;

/** One `.gitignore` file, on top of those in the folders above it. Paths are `/`-separated and absolute. */
export class IgnoreRules {
  private constructor(
    private readonly base: string,
    private readonly rules: Ignore,
    private readonly mayMatch: (name: string) => boolean,
    readonly outer: IgnoreRules | undefined,
  ) {}

  /** `base` is the file's folder, ending in `/`. */
  static parse(base: string, text: string, outer: IgnoreRules | undefined): IgnoreRules {
    const lines = text
      .replace(/^\ufeff/, '')
      .split(/\r?\n/)
      .filter((line) => line.length <= MAX_RULE_CHARS);
    return new IgnoreRules(base, emptyRules().add(lines), nameFilter(lines), outer);
  }

  /** The nearest file with a verdict decides, as in git. */
  ignores(folder: string, name: string, isDirectory: boolean): boolean {
    if (this.mayMatch(name)) {
      const { ignored, unignored } = this.rules.test(folder.slice(this.base.length) + name + (isDirectory ? '/' : ''));
      if (ignored || unignored) return ignored;
    }
    return this.outer?.ignores(folder, name, isDirectory) ?? false;
  }

  /** The rules inside a folder. One that is entered though ignored does not hide all that it holds. */
  enter(folder: string, name: string): IgnoreRules {
    const outer = this.outer?.enter(folder, name);
    const path = `${folder.slice(this.base.length)}${name}/`;
    const hidden = this.mayMatch(name) && this.rules.ignores(path);
    if (!hidden && outer === this.outer) return this;
    const lifted = `!/${path.replace(/[\\*?[\]]/g, '\\$&')}`;
    return new IgnoreRules(
      this.base,
      hidden ? emptyRules().add(this.rules).add(lifted) : this.rules,
      this.mayMatch,
      outer,
    );
  }
}

function emptyRules(): Ignore {
  return ignore({ ignorecase: CASE_BLIND, allowRelativePaths: true });
}

/** Passes every name that a rule could match, by its literal start and end. Most names fail it, and skip the rules. */
function nameFilter(lines: string[]): (name: string) => boolean {
  const literal = (text = ''): string =>
    text.replace(/\W/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const alternatives = lines
    .map((line) => line.replace(/^!/, '').trimEnd())
    .filter((line, index) => line !== '' && !lines[index]?.startsWith('#'))
    .map((line) => {
      const name = line.replace(/\/$/, '').split('/').pop() ?? '';
      if (/[\\\s]/.test(line)) return '';
      const parts = name.split(/\[.*\]|[*?[\]]/);
      if (parts.length === 1) return `${literal(name)}$`;
      const needed = /[[\]]/.test(name) ? '' : parts.slice(1, -1).find(Boolean);
      return `${literal(parts[0])}${needed ? `(?=.*${literal(needed)})` : ''}.*${literal(parts.at(-1))}$`;
    });
  const filters: RegExp[] = [];
  while (alternatives.length > 0)
    filters.push(new RegExp(`^(?:${alternatives.splice(0, RULES_PER_FILTER).join('|')})`, CASE_BLIND ? 'is' : 's'));
  return (name) => filters.some((filter) => filter.test(name));
}
