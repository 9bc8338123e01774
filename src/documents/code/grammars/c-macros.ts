// Macros that stand beside a declaration, as in `class API Foo` and `int __init f(void)`, would be taken for its name.
import { type Draft, type Span, withoutDirectives } from './preprocessor.js';

const NAME = String.raw`(?:[A-Z_][A-Z\d_]{3,}|__\w+|noinline\w*|asmlinkage|notrace)\b`;
const ARGUMENTS = String.raw`[ \t]*\((?:[^();{}]|\((?:[^();{}]|\([^();{}]{0,200}\)){0,400}\)){0,800}\)`;
const MACRO = `\\b${NAME}(?:${ARGUMENTS})?`;
const IS_MACRO = new RegExp(`^${NAME}$`);
const GAP = String.raw`\s{1,400}`;

/** In each, the first group is what goes. */
const STRAY = [
  // Between `class` and its name.
  String.raw`\b(?:class|struct|union|enum)${GAP}((?:${MACRO}${GAP}){1,4})(?!final\b)[\w:]+\s*(?:final\s*)?(?:\{|:(?!:)|<)`,
  // After the parameters.
  String.raw`\)(?:${GAP}(?:const|noexcept|override))*((?:${GAP}${MACRO}){1,4})(?=\s*(?:[{;=]|:(?!:)|->|override\b))`,
  // After a variable, or the name of a namespace.
  String.raw`[\w>][ *&]{1,40}[a-z]\w*(?:\[\w*\])?(${GAP}(?:\w*GUARDED_BY${ARGUMENTS}|(?=__)${MACRO}))(?=\s*[;=])`,
  String.raw`\bnamespace \w+( ${MACRO})\s*\{`,
  // Before a constructor, which has no type.
  String.raw`^[ \t]*(?:(?:constexpr|explicit|inline) )*((?:${NAME} ){1,3})(?=~|operator \w|\w+${ARGUMENTS}\s*:(?!:))`,
  // A statement with no semicolon, or a word before one that cannot follow a type.
  String.raw`^[ \t]*(${MACRO})(?=\s*(?:\}|(?:template|class|struct|namespace|typedef|using|static|inline|extern|explicit|virtual|friend|public|private|protected)\b))`,
  String.raw`^(?<=(?:^|[;{}:)A-Z])\s{0,400})[ \t]*(${MACRO})[ \t]*(?=\n\s*(?:${MACRO}[ \t]*\n|[\w:]+[ \t*&<]+[\w*]|(?![\s\S])))`,
].map((pattern) => new RegExp(pattern, 'dgm'));

const WORDS = /\b[A-Za-z_]\w*(?:[\s*&]{1,200}[A-Za-z_]\w*){2,12}(?=\s*(?:[(<=;[]|::))/g;
const SPECIFIER =
  /^(?:static|inline|extern|const|constexpr|volatile|virtual|explicit|friend|typedef|struct|class|union|enum|typename|register|return|else)$/;
const CPP_WORDS =
  /\b(?:new|delete|class|this|template|typename|namespace|using|private|public|protected|virtual|friend|operator|try|catch|throw|explicit|mutable|concept|requires|and|or|not|xor|compl)\b/g;
const CPP_SIGNS =
  /\b(?:class|namespace) \w+[^;()]{0,200}\{|\btemplate ?<|\w::[\w~]|\b(?:public|private):|\busing \w|\boperator ?[^\w\s,;)]{1,2} ?\(/;
const BODY_FOLLOWS = /(?:\)(?:\s+(?:const|noexcept|override|final))*|=)\s*$/;
const HOLDS_DEFINITIONS = /\b(?:struct|class|union|enum)\b[^;(){}=]{0,200}\{|\)\s*(?:const\s*)?override\b/;

/** A header is taken for C unless it shows a sign of C++. */
export function prepareC(source: string, isSurelyC: boolean): string {
  const draft = withoutDirectives(source);
  draft.erase(plainBodies(draft));
  if (isSurelyC || !CPP_SIGNS.test(draft.code)) {
    const words = [...draft.code.matchAll(CPP_WORDS)];
    const { code } = draft;
    draft.erase(words.map(({ index }) => [index, index + 1, 'x']));
    draft.code = code;
  }
  for (const pattern of STRAY)
    draft.erase([...draft.code.matchAll(pattern)].map(({ indices }) => asComment(draft, ...(indices?.[1] ?? [0, 0]))));
  draft.erase([...draft.code.matchAll(WORDS)].flatMap((run) => surplusWords(draft, run)));
  return draft.text;
}

/** As a comment, a macro still counts as the start of the definition below it. */
function asComment(draft: Draft, from: number, to: number): Span {
  const text = draft.text.slice(from, to).trim();
  const start = draft.text.indexOf(text, from);
  const inside = text.slice(2, -2).replace(/./g, ' ');
  const fits = text.length >= 4 && !/\n/.test(text.slice(0, 2) + text.slice(-2));
  return fits ? [start, start + text.length, `/*${inside}*/`] : [from, to];
}

/** A declaration has one type, so of several words before its name, those that look like macros are macros. */
function surplusWords(draft: Draft, { 0: run, index }: RegExpExecArray): Span[] {
  const words = [...run.matchAll(/\w+/g)].slice(0, -1).filter(([word]) => !SPECIFIER.test(word));
  const macros = words.filter(([word]) => IS_MACRO.test(word));
  const surplus = macros.length < words.length ? macros : macros.slice(1);
  return surplus.map((word) => asComment(draft, index + word.index, index + word.index + word[0].length));
}

/** The least indentation among the lines that start in `text`. */
function marginOf(text: string): number {
  const indents = Array.from(text.matchAll(/\n([ \t]*)\S/g), ([, indent = '']) => indent.length);
  return indents.length > 0 ? Math.min(...indents) : 0;
}

/** The insides of functions and initializers that define nothing. They hold most of the text, and most of the macros. */
function plainBodies({ code, text }: Draft): Span[] {
  const spans: Span[] = [];
  const open: { start: number; isBody: boolean; margin: number }[] = [];
  let previous = 0;
  for (const { 0: brace, index } of code.matchAll(/[{}]/g)) {
    const head = code.slice(Math.max(previous, index - 200), index);
    previous = index;
    if (brace === '{') {
      const isInside = open.at(-1)?.isBody === true;
      open.push({
        start: index + 1,
        margin: marginOf(head),
        isBody: isInside || (BODY_FOLLOWS.test(head) && !/\bnamespace\b[^;]*$/.test(head)),
      });
      continue;
    }
    const { start = 0, isBody = false, margin = 0 } = open.pop() ?? {};
    if (!isBody || open.at(-1)?.isBody) continue;
    // A closing brace too far to the left means that one is missing further up, and that this pair is no pair.
    const inside = code.slice(start, index);
    const isOutdented = (/\n([ \t]*)$/.exec(inside.slice(-9))?.[1]?.length ?? margin) < margin;
    if (isOutdented || inside.includes('\n}') || HOLDS_DEFINITIONS.test(inside)) continue;
    let from = start;
    for (const macro of text.slice(start, index).matchAll(/^#define \w+\b(?:[ x]*\\\n)*[ x]*$/gm)) {
      spans.push([from, start + macro.index]);
      from = start + macro.index + macro[0].length;
    }
    spans.push([from, index]);
  }
  return spans;
}
