import ignore, { type Ignore } from 'ignore';
import { escapeUnit } from '../log.js';

/** Longer than any real rule, and short enough to compile. */
const MAX_RULE_CHARS = 2048;
/** The time to compile an expression grows much faster than its alternatives. */
const RULES_PER_FILTER = 200;

/** One `.gitignore` file, on top of those in the folders above it. Paths are `/`-separated and absolute. */
export class IgnoreRules {
  private static readonly bottoms = new Map<boolean, IgnoreRules>();

  private constructor(
    private readonly base: string,
    private readonly rules: Ignore,
    private readonly mayMatch: (name: string) => boolean,
    readonly outer: IgnoreRules | undefined,
    readonly ignoresCase: boolean,
  ) {}

  /** No rules. Those parsed on top of it treat letter case in this way. It is the same object each time. */
  static none(ignoresCase: boolean): IgnoreRules {
    const rules =
      IgnoreRules.bottoms.get(ignoresCase) ??
      new IgnoreRules('', emptyRules(ignoresCase), () => false, undefined, ignoresCase);
    IgnoreRules.bottoms.set(ignoresCase, rules);
    return rules;
  }

  /** `base` is the file's folder, ending in `/`. */
  static parse(base: string, text: string, outer: IgnoreRules | undefined, ignoresCase: boolean): IgnoreRules {
    const lines = text
      .replace(/^\ufeff/, '')
      .split(/\r?\n/)
      .filter((line) => line.length <= MAX_RULE_CHARS);
    return new IgnoreRules(
      base,
      emptyRules(ignoresCase).add(lines),
      nameFilter(lines, ignoresCase),
      outer,
      ignoresCase,
    );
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
      hidden ? emptyRules(this.ignoresCase).add(this.rules).add(lifted) : this.rules,
      this.mayMatch,
      outer,
      this.ignoresCase,
    );
  }
}

function emptyRules(ignorecase: boolean): Ignore {
  return ignore({ ignorecase, allowRelativePaths: true });
}

/**
 * Passes every name that a rule could match, by one literal part of the rule. Most names fail it, and skip the rules,
 * which takes two fifths off the first walk of a large tree.
 */
function nameFilter(lines: string[], ignoresCase: boolean): (name: string) => boolean {
  const rules = lines.filter((line) => line.trim() !== '' && !line.startsWith('#'));
  const filters: RegExp[] = [];
  while (rules.length > 0) {
    const clues = rules.splice(0, RULES_PER_FILTER).map(clueOf);
    const any = (where: Clue['where']): string =>
      clues.flatMap((clue) => (clue.where === where ? clue.text.replace(/\W/g, escapeUnit) : [])).join('|') || '(?!)';
    const passesAll = clues.some(({ text }) => text === '');
    filters.push(
      new RegExp(passesAll ? '' : `^(?:${any('start')})|(?:${any('end')})$|${any('inside')}`, ignoresCase ? 'i' : ''),
    );
  }
  return (name) => filters.some((filter) => filter.test(name));
}

/** Text that every name which a rule matches must hold. */
interface Clue {
  where: 'start' | 'end' | 'inside';
  text: string;
}

function clueOf(rule: string): Clue {
  // A slash may be part of a class, and then the last name is not known.
  const name = /\[.*\/.*\]/s.test(rule)
    ? ''
    : (rule.replace(/^!/, '').trimEnd().replace(/\/$/, '').split('/').pop() ?? '');
  // An escape or a space counts as a wildcard: the filter may pass too much, but never too little.
  const parts = name.split(/\[.*\]|\\.?|[*?[\]\s]/s);
  const [first = '', last = ''] = [parts[0], parts.at(-1)];
  if (first !== '' && first.length >= last.length) return { where: 'start', text: first };
  return last === '' ? { where: 'inside', text: parts.find(Boolean) ?? '' } : { where: 'end', text: last };
}
