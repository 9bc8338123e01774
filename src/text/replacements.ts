import { FileJackError, invalid } from '../errors.js';
import { UTF8 } from './codec.js';
import { checkGrowth } from './edits.js';
import type { Encoding } from './encoding.js';
import { adoptEndings, endingFinder, withEnding } from './endings.js';
import { TOKEN } from './regex-tokens.js';

/** A match, in bytes of the text as UTF-8 with no byte order mark. */
export interface Span {
  readonly start: number;
  readonly end: number;
  /** Set when a template was given. */
  readonly replacement: string | undefined;
}

export interface Replacing {
  /** What replaces a span that has no replacement of its own. */
  readonly literal: string;
  /** Whether the caller spelled out a carriage return, and so may mean to change line endings. */
  readonly namesReturn: boolean;
}

/** Other encodings go through UTF-8, provided that they come back byte for byte. Gives the bytes and the count. */
export function replaceSpans(
  before: Buffer,
  { codec, bom }: Encoding,
  spans: Span[],
  how: Replacing,
): [Buffer, number] {
  const stored = before.subarray(bom.length);
  const text = codec === UTF8 ? undefined : codec.decode(stored);
  if (text !== undefined && (text.includes('\ufffd') || !codec.encode(text).equals(stored))) {
    throw new FileJackError('UNSUPPORTED', `It has bytes that are not plain ${codec.name}.`, 'Use edit_file.');
  }
  const utf8 = text === undefined ? stored : Buffer.from(text);
  checkGrowth(spans.length * how.literal.length - utf8.length);
  // Ripgrep finds empty matches between any two bytes, even inside a character or a CRLF.
  const isInside = (at: number): boolean =>
    ((utf8[at] ?? 0) & 0xc0) === 0x80 || (utf8[at] === 10 && utf8[at - 1] === 13);
  const real = spans.filter(({ start, end }) => start < end || !isInside(start));
  let endingAt: ReturnType<typeof endingFinder> | undefined;
  const parts: Buffer[] = [];
  let kept = 0;
  for (const { start, end, replacement = how.literal } of real) {
    const replaced = utf8.toString('utf8', start, end);
    const around = (): string | undefined => (endingAt ??= endingFinder(utf8.toString('latin1')))(start);
    const changesOnlyEndings = how.namesReturn && withEnding(replaced, '\n') === withEnding(replacement, '\n');
    parts.push(
      utf8.subarray(kept, start),
      UTF8.encode(changesOnlyEndings ? replacement : adoptEndings(replaced, replacement, around)),
    );
    kept = end;
  }
  parts.push(utf8.subarray(kept));
  return [
    Buffer.concat(text === undefined ? [bom, ...parts] : [bom, codec.encode(Buffer.concat(parts).toString())]),
    real.length,
  ];
}

/**
 * Takes `$1`, `${1}`, `$<name>`, `${name}`, `$&` and `$$`. Ripgrep would read `$1_new` as one name, and put nothing
 * for a group that does not exist. A backslash escapes as it does in the pattern.
 */
export function toTemplate(replace: string, pattern: string): string {
  const groups = [...pattern.replace(TOKEN, '').matchAll(/\((?:\?P?<(\w+)>|(?!\?))/g)].map((group) => group[1]);
  if (replace.includes('\0'))
    throw invalid('With regex, replace cannot hold a NUL.', 'Leave it out, or use edit_file.');
  return replace.replace(
    /\\(?:r\\n|.|$)|\$(?:(\d+|&|\$)|\{(\w+)\}|<(\w+)>|(?=(\w*)))/gs,
    (token, short?: string, braced?: string, angled?: string, bare?: string) => {
      if (token.startsWith('\\')) return unescaped(token);
      if (bare && groups.includes(bare)) return token;
      const name = short === '&' ? '0' : (short ?? braced ?? angled ?? '$');
      if (name === '$') return '$$';
      if (groups.includes(name) || Number(name) <= groups.length) return `\${${name}}`;
      throw invalid(
        `replace uses ${token}, but the pattern has no such group.`,
        'Add the group, or write $$ for a dollar sign.',
      );
    },
  );
}

const ESCAPES: Record<string, string> = { '\\n': '\n', '\\t': '\t', '\\r\\n': '\r\n', '\\$': '$$' };

function unescaped(token: string): string {
  const text = ESCAPES[token] ?? (/^\\[^\p{L}\p{N}]$/u.test(token) ? token.slice(1) : undefined);
  if (text !== undefined) return text;
  const group = /^\\[0-9]$/.test(token) ? `For a group, write $${token[1]}. ` : '';
  throw invalid(
    `With regex, a backslash in replace starts an escape, and "${token}" is none.`,
    `${group}Write \\\\ for a real backslash. The other escapes are \\n, \\r\\n and \\t.`,
  );
}
