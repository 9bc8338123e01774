import { isUtf8 } from 'node:buffer';
import { type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { badConfig } from './values.js';

// Settings files that people write by hand: JSON, with comments and trailing commas. No message quotes a value, since
// it may be a token.

type Cause = readonly [problem: string, advice: string];

const ESCAPE: Cause = ['a backslash starts an escape that JSON lacks', 'Double each backslash, or use "/" in paths.'];
const NUMBER: Cause = ['a number is malformed', 'Write plain digits, with no unit, separator or leading zero.'];
const CUT_SHORT: Cause = ['the file ends before every bracket is closed', 'Add the missing "}" or "]".'];

/** Causes that show in the text where the parser stopped. `%` stands for the first group. */
const BY_TEXT: readonly (readonly [RegExp, ...Cause])[] = [
  [/^[“”„‘’«»]/, 'it has curly quotes', 'Use straight double quotes.'],
  [/^'/, 'it has single quotes', 'Use double quotes.'],
  [/^#/, '"#" starts no comment in JSON', 'Start comments with "//".'],
  [/^[-+]?(NaN|Infinity)\b/, '% is not a JSON value', 'Write a number, or leave the setting out.'],
  [/^(None|undefined|NULL|Null|nil)\b/, '% is not a JSON value', 'Give a value, or leave the setting out.'],
  [/^(True|False|TRUE|FALSE|yes|no)\b/, '% is not a JSON value', 'Write true or false, in lower case.'],
  [/^(?:\.\.\.|…)/, 'an ellipsis stands in place of settings', 'Remove it.'],
  [/^([=;])/, '"%" is not part of JSON', 'Put ":" after a key, and "," between entries.'],
];

/** Causes that show on a line of their own, which may come after the first error. */
const BY_LINE: readonly (readonly [RegExp, ...Cause])[] = [
  [/^[ \t]*(?:```|~~~)/m, 'it has a Markdown code fence', 'Keep only the JSON between the fence lines.'],
  [/^<{7} /m, 'it has the markers of a merge conflict', 'Resolve the conflict.'],
];

const BY_CODE: Partial<Record<ReturnType<typeof printParseErrorCode>, Cause>> = {
  InvalidEscapeCharacter: ESCAPE,
  InvalidUnicode: ESCAPE,
  InvalidNumberFormat: NUMBER,
  UnexpectedEndOfNumber: NUMBER,
  InvalidSymbol: ['a key or a text has no quotes', 'Put it in double quotes.'],
  InvalidCharacter: ['a string holds a tab or another control character', 'Remove it, or write it as an escape.'],
  UnexpectedEndOfString: ['a string is not closed on its line', 'Close it with ", and double a backslash before that.'],
  UnexpectedEndOfComment: ['a comment is not closed', 'End it with "*/".'],
  PropertyNameExpected: ['a key is missing', 'Put a key in double quotes here, or check the brackets.'],
  ValueExpected: ['a value is missing', 'Add it, or remove the extra comma.'],
  ColonExpected: ['a colon is missing', 'Put ":" between the key and its value.'],
  CommaExpected: ['a comma is missing, or a bracket does not match', 'Check the end of the entry before this place.'],
  EndOfFileExpected: ['more follows the end of the JSON', 'Put all settings inside one pair of outer braces.'],
};

/** The text of a file, without its byte order mark. */
export function textOfFile(path: string, bytes: Buffer): string {
  if (isUtf8(bytes) && !bytes.includes(0)) return new TextDecoder().decode(bytes);
  throw badConfig(`${path}: the file's encoding is not UTF-8.`, 'Save it as UTF-8.');
}

export function placeIn(path: string, text: string, offset: number): string {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return `${path}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
}

/** Undefined if the text has only space and comments. */
export function parseJsonFile(path: string, text: string): Node | undefined {
  const errors: ParseError[] = [];
  let tree: Node | undefined;
  try {
    tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch {
    throw badConfig(`${path}: the JSON is nested too deeply.`);
  }
  const [error] = errors;
  if (!error) return tree;
  const marked = BY_LINE.find(([pattern]) => pattern.test(text));
  const [problem, advice] = marked ? [marked[1], marked[2]] : causeOf(text, error);
  const place = placeIn(path, text, marked ? text.search(marked[0]) : error.offset);
  throw badConfig(`${place}: not valid JSON: ${problem}.`, advice);
}

function causeOf(text: string, { error, offset }: ParseError): Cause {
  const rest = text.slice(offset);
  if (rest === '') return CUT_SHORT;
  if (/^[\p{Z}\p{C}]/u.test(rest)) {
    const code = rest.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0');
    return [`it has the invisible character U+${code}`, 'Replace it with a plain space.'];
  }
  for (const [pattern, problem, advice] of BY_TEXT) {
    const match = pattern.exec(rest);
    if (match) return [problem.replace('%', match[1] ?? ''), advice];
  }
  if (/\d$/.test(text.slice(0, offset)) || /^[+.]\d/.test(rest)) return NUMBER;
  return BY_CODE[printParseErrorCode(error)] ?? ['the brackets do not match', 'Close each "{" and "[" in turn.'];
}
