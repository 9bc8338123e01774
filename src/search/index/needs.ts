import { gramsOf } from './signature.js';

/** What a text must hold for a pattern to match in it: all these n-grams (as hashes), and one option of each choice. */
export interface Needs {
  readonly grams: readonly number[];
  readonly choices: readonly (readonly Needs[])[];
}

/** Part of a pattern: every string that it can match, if they are few, or else what a match of it needs. */
type Piece = string[] | Needs;

const NOTHING: Needs = { grams: [], choices: [] };
const MAX_STRINGS = 16;
const MAX_DEPTH = 100;

const REPEAT = /(?:([?*+])|\{(\d+)(,\d*)?\})\??/y;
/** The flags x and u, which change how the rest is read, are left out. */
const FLAGS = /\(\?[imsUR-]+\)/y;
const GROUP = /\((?:\?[imsUR-]*:|\?P?<[\w.[\]]+>|(?!\?))/y;
const ASSERTION = /[$^]|\\b\{(?:start|end)(?:-half)?\}|\\[bBAz<>]/y;
/** A class that holds no other class but a named one. */
const CLASS = /\[\^?\]?(?:\\.|\[:\^?[a-z]+:\]|[^\]\\[])+\]/suy;
const ANY_OF_MANY =
  /\.|\\[dDsSwWnrafv]|\\[pPxuU]\{[^{}]*\}|\\[pP][A-Za-z]|\\x[\da-fA-F]{2}|\\u[\da-fA-F]{4}|\\U[\da-fA-F]{8}/y;
const CHARACTER = /\\([ -/:-@[-`{-~t])|([^\\[{()|?*+])/suy;
/** Signatures leave out line endings, and ripgrep may see a replacement character where the bytes have none. */
const NOT_IN_SIGNATURES = /[\r\n\ufffd\p{Cs}]/u;

class UnknownSyntax extends Error {}

/** For a pattern in ripgrep's syntax, in any letter case. Undefined if it needs no text, or if that cannot be told. */
export function needsOf(expression: string): Needs | undefined {
  try {
    const needs = toNeeds(new Parser(expression).whole());
    return isNothing(needs) ? undefined : needs;
  } catch (error) {
    if (error instanceof UnknownSyntax) return undefined;
    throw error;
  }
}

class Parser {
  private at = 0;

  constructor(private readonly source: string) {}

  whole(): Piece {
    const piece = this.alternatives(0);
    if (this.at < this.source.length) throw new UnknownSyntax();
    return piece;
  }

  private alternatives(depth: number): Piece {
    if (depth > MAX_DEPTH) throw new UnknownSyntax();
    const options = [this.sequence(depth)];
    while (this.take(/\|/y)) options.push(this.sequence(depth));
    const strings = options.every((option) => Array.isArray(option)) ? options.flat() : undefined;
    return strings && strings.length <= MAX_STRINGS ? strings : anyOf(options.map(toNeeds));
  }

  private sequence(depth: number): Piece {
    const ended: Needs[] = [];
    let run = [''];
    while (!/^[|)]?$/.test(this.source.charAt(this.at))) {
      if (this.take(FLAGS)) continue;
      for (const piece of this.repeated(this.atom(depth))) {
        if (Array.isArray(piece) && run.length * piece.length <= MAX_STRINGS) {
          run = run.flatMap((start) => piece.map((end) => start + end));
          continue;
        }
        ended.push(toNeeds(run), Array.isArray(piece) ? NOTHING : piece);
        run = Array.isArray(piece) ? piece : [''];
      }
    }
    return ended.length === 0 ? run : allOf([...ended, toNeeds(run)]);
  }

  /** Reads a quantifier, if one follows. `x+` becomes x, anything, x: so `ab+c` needs both "ab" and "bc". */
  private repeated(atom: Piece): Piece[] {
    const [repeat, sign, least] = this.take(REPEAT) ?? [];
    if (repeat === undefined) return [atom];
    if (sign === '?' && Array.isArray(atom) && atom.length < MAX_STRINGS) return [['', ...atom]];
    if (sign !== '+' && !(Number(least) > 0)) return [NOTHING];
    return Array.isArray(atom) ? [atom, NOTHING, atom] : [atom];
  }

  private atom(depth: number): Piece {
    if (this.take(GROUP)) {
      const inner = this.alternatives(depth + 1);
      if (!this.take(/\)/y)) throw new UnknownSyntax();
      return inner;
    }
    if (this.take(ASSERTION)) return [''];
    if (this.take(ANY_OF_MANY)) return NOTHING;
    const [set] = this.take(CLASS) ?? [];
    // A first "]" is a member of the class, so these two have not ended.
    if (set === '[^]' || set?.startsWith('[]') || set?.startsWith('[^]')) throw new UnknownSyntax();
    if (set) return /^\[[\p{L}\d_ .,:;'"()]{1,4}\]$/u.test(set) ? [...set.slice(1, -1)] : NOTHING;
    const [, escaped, plain] = this.take(CHARACTER) ?? [];
    const char = escaped === 't' ? '\t' : (escaped ?? plain);
    if (char === undefined) throw new UnknownSyntax();
    return NOT_IN_SIGNATURES.test(char) ? NOTHING : [char];
  }

  private take(token: RegExp): RegExpExecArray | undefined {
    token.lastIndex = this.at;
    const match = token.exec(this.source) ?? undefined;
    if (match) this.at = token.lastIndex;
    return match;
  }
}

function isNothing({ grams, choices }: Needs): boolean {
  return grams.length + choices.length === 0;
}

function toNeeds(piece: Piece): Needs {
  return Array.isArray(piece) ? anyOf(piece.map((word) => ({ grams: gramsOf(word), choices: [] }))) : piece;
}

function allOf(parts: Needs[]): Needs {
  return { grams: [...new Set(parts.flatMap(({ grams }) => grams))], choices: parts.flatMap(({ choices }) => choices) };
}

/** The n-grams that all options share are tried once, and first. */
function anyOf(options: Needs[]): Needs {
  const sets = options.map(({ grams }) => new Set(grams));
  const shared = new Set(options[0]?.grams.filter((gram) => sets.every((set) => set.has(gram))));
  const rest = options.map(({ grams, choices }) => ({ grams: grams.filter((gram) => !shared.has(gram)), choices }));
  return { grams: [...shared], choices: rest.some(isNothing) ? [] : [rest] };
}
