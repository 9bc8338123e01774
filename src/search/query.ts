import { ANY_MAGIC } from '../documents/recognition.js';
import { FileJackError, invalid } from '../errors.js';
import { badPattern } from '../fence/ripgrep.js';
import { isAscii } from '../text/names.js';
import { TOKEN } from '../text/regex-tokens.js';

export interface QueryOptions {
  literal?: boolean | undefined;
  ignore_case?: boolean | undefined;
  whole_word?: boolean | undefined;
  /** Lets an accented letter match whether it is stored composed or decomposed. */
  anyForm?: boolean | undefined;
}

const MAX_PATTERN_CHARS = 12_000;
const MAX_SPANNED_BYTES = 128 << 20;
/**
 * Ripgrep goes line by line, despite --multiline, unless some pattern has a line feed. This one has, and never matches.
 */
const ACROSS_LINES = ['--multiline', String.raw`--regexp=\n\A`];

/** UTF-16 with no byte order mark, or a binary file; either way, reading on would be wasted. */
export const NOT_UTF8_BYTES = /\x00[\x00 ,0aeoAE]\x00/;
const NOT_UTF8_TEXT = `(?-i:${NOT_UTF8_BYTES.source})`;
/** A byte sequence that UTF-8 cannot have, or one that starts ISO-2022 text. */
const LEGACY_TEXT = String.raw`(?-iu:(?:^|[\x00-\x7f])[\x80-\xbf]|(?:[\xc0-\xff]|[\xe0-\xff][\x80-\xbf])(?:$|[^\x80-\xbf])|\x1b\$[B@)])`;

/** One character of a legacy encoding that is not ASCII. */
const LEGACY_CHARACTER = String.raw`(?-iu:[\x80-\xff][\x30-\xff]{0,3})`;
/** Tokens that `widen` cannot rewrite. A pattern with one takes every file in a legacy encoding as a possible match. */
const OPAQUE = /\\[pPuUx]|^\[$|^\(.*[ux]/;

/** Lets a token match the bytes of legacy text wherever it would match their characters. */
function widen(token: string): string {
  if (/^\\[bB<>]/.test(token)) return '(?:)';
  return /^\.|^\[.*\^|\\[wWsSdD]/s.test(token) ? `(?:${token}|${LEGACY_CHARACTER})` : token;
}

function inAnyForm(source: string): string {
  if (isAscii(source) || source.match(TOKEN)?.includes('[')) return source;
  return source.replace(new RegExp(String.raw`${TOKEN.source}|(\p{L}\p{M}*)`, 'gsu'), (token, letter?: string) => {
    const forms = new Set(letter ? [letter, letter.normalize('NFC'), letter.normalize('NFD')] : []);
    return forms.size > 1 ? `(?:${[...forms].join('|')})` : token;
  });
}

/** A line feed matches CRLF too, and a class that leaves out the line feed leaves out the carriage return. */
function withEitherEnding(source: string): string {
  return source.replace(new RegExp(String.raw`\\r\\n|\r?\n|${TOKEN.source}`, 'gs'), (token) => {
    if (token === '\\n' || token.endsWith('\n')) return '(?:\\r?\\n)';
    return token.startsWith('[^')
      ? token.replace(/\\./gs, (escaped) => (escaped === '\\n' ? '\\r\\n' : escaped))
      : token;
  });
}

/** An escape or a class that can only have been written to match a line ending, or the flag that lets a dot do so. */
const NAMES_LINE_END = [
  /^\\[rnAz]$/,
  /^\[(?!\^)(?:\\.|[^\\])*?(?:\\[rn]|[\r\n])/s,
  /^\[(?:\\s\\S|\\S\\s|\\w\\W|\\W\\w|\\d\\D|\\D\\d)\]$/,
  /^\(\?[a-zA-Z]*s/,
];

export function namesLineEnd(source: string): boolean {
  return Array.from(
    source.matchAll(new RegExp(String.raw`([\r\n]|\\(?:x|u00)0[ad]|\\[xu]\{0*[ad]\})|${TOKEN.source}`, 'gis')),
  ).some(([token, lineEnd]) => lineEnd !== undefined || NAMES_LINE_END.some((form) => form.test(token)));
}

/** The pattern is put inside a group of ours, where "a)(b" would pass for a valid one. */
function expectBalanced(source: string): void {
  let depth = 0;
  for (const [token] of source.matchAll(new RegExp(`${TOKEN.source}|[()]`, 'gs'))) {
    depth += Number(token.startsWith('(')) - Number(/^(?:\(.*)?\)$/s.test(token));
    if (depth < 0) throw badPattern('unopened group');
  }
}

/** A pattern, as ripgrep's arguments. The pattern is always the value of a flag, so it cannot pass for one. */
export class Query {
  /** Whether a match can hold a line ending. */
  readonly spansLines: boolean;
  /** In ripgrep's syntax, without the flags and the bounds of a whole word. */
  readonly expression: string;
  private readonly flags: string[];

  constructor(
    pattern: string,
    private readonly options: QueryOptions,
  ) {
    if (pattern === '')
      throw invalid(
        'The pattern is empty.',
        'Give the text to find; the regular expression "." matches any line with text.',
      );
    if (pattern.length > MAX_PATTERN_CHARS) {
      throw new FileJackError(
        'TOO_LARGE',
        `The pattern is longer than ${MAX_PATTERN_CHARS} characters.`,
        'Search for a part of it.',
      );
    }
    const escaped = (options.literal ? pattern.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&') : pattern).replaceAll(
      '\0',
      '\\x00',
    );
    const source = options.anyForm ? inAnyForm(escaped) : escaped;
    this.expression = withEitherEnding(source);
    expectBalanced(source);
    this.spansLines = namesLineEnd(source);
    this.flags = [...(options.ignore_case ? ['--ignore-case'] : []), ...(this.spansLines ? ACROSS_LINES : [])];
  }

  /** Ripgrep needs a whole file in memory to match across lines. */
  get maxBytes(): number | undefined {
    return this.spansLines ? MAX_SPANNED_BYTES : undefined;
  }

  /** Matches exactly what was asked, in UTF-8. */
  get exact(): string[] {
    return [...this.flags, `--regexp=${this.bounded}`];
  }

  /** As `exact`, but once a line, so that ripgrep need not hold every match of a huge line. */
  get firstInLine(): string[] {
    return [...this.flags, `--regexp=(?:${this.bounded})(?-u:.)*`];
  }

  /** Matches at least every file that `exact` would match once decoded, whatever its encoding. */
  get loose(): string[] {
    const { expression } = this;
    const needsDecoding = !isAscii(expression) || (expression.match(TOKEN) ?? []).some((token) => OPAQUE.test(token));
    const patterns = needsDecoding ? [expression, LEGACY_TEXT] : [expression.replace(TOKEN, widen)];
    // In UTF-16 of either byte order, a zero stands between two ASCII characters.
    const wide = /^[\w -]{2,3}(?![?*{])/.exec(expression)?.[0].split('').join('\\x00') ?? [];
    return [...this.flags, ...patterns.concat(NOT_UTF8_TEXT, ANY_MAGIC, wide).map((pattern) => `--regexp=${pattern}`)];
  }

  private get bounded(): string {
    return this.options.whole_word ? String.raw`\b{start-half}(?:${this.expression})\b{end-half}` : this.expression;
  }
}
