// A grammar cannot expand macros or choose a branch of `#if`. These rewrites let it read such code all the same.

const COMMENT_OR_LITERAL =
  /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|R"([^\s()\\]{0,16})\([\s\S]*?(?:\)\1"|$)|"""[\s\S]*?"""|@\$?"(?:[^"]|"")*"|"(?:[^"\\\n]|\\[\s\S])*"|(?<!\d)'(?:[^'\\\n]|\\.){1,10}'/g;
const DIRECTIVE = /^[ \t]*#[ \t]*(\w*)((?:\\\n|.)*)/gm;

const blank = (text: string): string => text.replace(/[^\n]+/g, (run) => ' '.repeat(run.length));

export type Span = readonly [start: number, end: number, replacement?: string];

/** Source code that is being rewritten with every character kept in its place. */
export class Draft {
  /** `text` for searching: comments, literals and directives are spaces, and so are the line feeds in them. */
  code: string;

  constructor(public text: string) {
    this.code = text.replace(COMMENT_OR_LITERAL, (found) => (found[0] === '/' ? ' ' : '"').padEnd(found.length));
  }

  /** Spans may overlap, and come in any order. */
  erase(spans: Span[]): void {
    this.text = overwritten(this.text, spans);
    this.code = overwritten(
      this.code,
      spans.map(([start, end]) => [start, end]),
    );
  }
}

function overwritten(text: string, spans: Span[]): string {
  let result = '';
  for (const [start, end, replacement] of spans.toSorted((a, b) => a[0] - b[0])) {
    const from = Math.max(start, result.length);
    if (end > from)
      result += text.slice(result.length, from) + ((from === start && replacement) || blank(text.slice(from, end)));
  }
  return result + text.slice(result.length);
}

interface Branch {
  start: number;
  end: number;
  isDead: boolean;
}

/** Takes out the directives, but for the head of each `#define`. All branches stay if each is whole in itself. */
export function withoutDirectives(source: string): Draft {
  const draft = new Draft(source);
  const directives = [...draft.code.matchAll(DIRECTIVE)];
  const lines = directives.map(({ 0: whole, index }): Span => [index, index + whole.length]);
  const code = overwritten(draft.code, lines);
  const dropped: Span[] = [];
  const kept: Span[] = [];
  const open: Branch[][] = [];
  for (const { 0: whole, 1: word = '', 2: rest = '', index } of directives) {
    const end = index + whole.length;
    const head = word === 'define' && /^[ \t]+[\w$]+/.exec(rest);
    const isIncludeGuard = directives[1]?.index === index && directives[0]?.[2]?.trim() === rest.trim();
    if (head && !isIncludeGuard) {
      const from = end - rest.length + head[0].length;
      kept.push([from, end, filler(source.slice(from, end))]);
    } else kept.push([index, end]);
    if (word.startsWith('if')) open.push([]);
    else if (!/^(?:el|endif)/.test(word)) continue;
    const branches = open.at(-1) ?? [];
    const last = branches.at(-1);
    if (last) last.end = index;
    if (word !== 'endif') branches.push({ start: end, end, isDead: /^\s*(?:0|false)\s*$/.test(rest) });
    else if (open.pop() && open.length < 64) {
      const inner = dropped.slice(dropped.findLastIndex(([start]) => start < (branches[0]?.start ?? 0)) + 1);
      dropped.push(
        ...unwanted(branches, ({ start, end }) => overwritten(code.slice(start, end), within(inner, start, end))),
      );
    }
  }
  draft.erase([...dropped, ...kept]);
  return draft;
}

/** A plain value for a macro, with the same lines as the real one. */
function filler(value: string): string {
  const [whole = '', ...rest] = value.split(/(?=\n\n)/);
  return whole.replace(/./g, 'x').replace(/^x/, ' ').replace(/.\n/g, '\\\n') + blank(rest.join(''));
}

function within(spans: Span[], from: number, to: number): Span[] {
  return spans.filter(([start]) => start >= from && start < to).map(([start, end]) => [start - from, end - from]);
}

function unwanted(branches: Branch[], codeOf: (branch: Branch) => string): Span[] {
  const live = branches.filter(({ isDead }) => !isDead);
  const keepsAll = live.length < 2 || live.every((branch) => isWhole(codeOf(branch)));
  return branches
    .filter((each) => each.isDead || !(keepsAll || each === live[0]))
    .map(({ start, end }) => [start, end]);
}

function isWhole(code: string): boolean {
  let depth = 0;
  for (const [bracket] of code.matchAll(/[{}()]/g)) if ((depth += '{('.includes(bracket) ? 1 : -1) < 0) return false;
  return depth === 0 && ';},'.includes(code.trimEnd().at(-1) ?? ';');
}
