import treeSitter, { type Parser } from '@vscode/tree-sitter-wasm';
import runtime from '@vscode/tree-sitter-wasm/wasm/tree-sitter.wasm';
import { FileJackError } from '../../errors.js';
import type { CodeJob } from '../jobs.js';
import { collect } from './collect.js';
import type { Grammar, Node } from './grammar.js';
import { c, cpp } from './grammars/c.js';
import { csharp } from './grammars/csharp.js';
import { go } from './grammars/go.js';
import { java } from './grammars/java.js';
import { php } from './grammars/php.js';
import { python } from './grammars/python.js';
import { ruby } from './grammars/ruby.js';
import { rust } from './grammars/rust.js';
import { javascript, tsx, typescript } from './grammars/script.js';
import { shell } from './grammars/shell.js';
import type { Language } from './languages.js';
import type { Part } from './part.js';
import { type Parsed, Recovery } from './recover.js';

const GRAMMARS: Record<Language, Grammar> = {
  typescript,
  tsx,
  javascript,
  python,
  go,
  rust,
  java,
  c,
  cpp,
  csharp,
  ruby,
  php,
  shell,
};
const MAX_PARSE_MS = 20_000;
/** A longer file was written by a program, and has no typing mistakes. */
const MAX_RECOVERED_LENGTH = 1 << 20;
const MAX_SLIGHT_ROWS = 5;
const STRINGS = [
  'string',
  'string_literal',
  'template_string',
  'raw_string_literal',
  'verbatim_string_literal',
  'heredoc',
  'heredoc_body',
  'nowdoc',
];

const started = treeSitter.Parser.init({ wasmBinary: runtime, locateFile: (name: string) => name } as never);
const parsers = new Map<Grammar['wasm'], Parser>();

/** Loads a language, and gives the function that finds a job's definitions. */
export async function loadOutliner(language: Language): Promise<(job: CodeJob) => Part[]> {
  const grammar = GRAMMARS[language];
  await started;
  const parser =
    parsers.get(grammar.wasm) ??
    new treeSitter.Parser().setLanguage(await treeSitter.Language.load((await grammar.wasm()).default));
  parsers.set(grammar.wasm, parser);
  return ({ bytes, name }) => {
    const source = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
    const prepared = grammar.prepare?.(source) ?? source;
    const deadline = performance.now() + MAX_PARSE_MS;
    const withTree = <T>(text: string, original: string, use: (root: Node) => T): T => {
      // The tree keeps this callback to give each node's text, which must be the text as it was written.
      let current = text;
      const tree = parser.parse((index) => current.slice(index), null, {
        progressCallback: () => performance.now() > deadline,
      });
      current = original;
      if (!tree) {
        parser.reset();
        throw tooSlow(name);
      }
      try {
        return use(tree.rootNode);
      } finally {
        tree.delete();
      }
    };
    const parse = (text: string, original: string): Parsed =>
      withTree(text, original, (root) => ({ parts: collect(root, original, grammar), hasError: root.hasError }));
    return withTree(prepared, source, (root) => {
      const parts = collect(root, source, grammar);
      if (!root.hasError || source.length > MAX_RECOVERED_LENGTH) return parts;
      if (grammar.hasMacros && !isBadlyDamaged(root, prepared)) return parts;
      const damaged = root.isError ? root : (root.children.find((child) => child?.hasError) ?? root);
      return new Recovery({ prepared, source }, rowsOfText(root, prepared, grammar), grammar, parse).improve(
        parts,
        damaged.startPosition.row,
      );
    });
  };
}

function isBadlyDamaged(root: Node, text: string): boolean {
  const isLong = (node: Node | null): boolean =>
    node !== null && node.endPosition.row - node.startPosition.row > MAX_SLIGHT_ROWS;
  return text.split('{').length !== text.split('}').length || root.descendantsOfType('ERROR').some(isLong);
}

/** The rows whose indentation says nothing about the code. */
function rowsOfText(
  root: Node,
  text: string,
  { remarks: types }: Grammar,
): { quoted: Set<number>; remarks: Set<number> } {
  const rows = { quoted: new Set<number>(), remarks: new Set<number>() };
  for (const node of root.descendantsOfType([...STRINGS, ...types.filter((type) => type.endsWith('comment'))])) {
    if (!node || node.hasError) continue;
    const { startIndex, endIndex, startPosition: start, endPosition: end } = node;
    // A quote that was left open runs on to the next one. Text that is meant to span lines mostly starts on a new one.
    if (/^"[^"\\\n]/.test(text.slice(startIndex, startIndex + 2))) continue;
    for (let row = start.row + 1; row < end.row + Math.sign(end.column); row++) rows.quoted.add(row);
    const isAlone =
      start.column < 200 &&
      !/\S/.test(text.slice(startIndex - start.column, startIndex)) &&
      /^.?[ \t]*\n/.test(text.slice(endIndex - 1, endIndex + 80));
    if (isAlone && node.type.endsWith('comment')) rows.remarks.add(start.row);
  }
  return rows;
}

function tooSlow(name: string): FileJackError {
  const message = `Parsing "${name}" took more than ${MAX_PARSE_MS / 1000} seconds.`;
  return new FileJackError('TIMEOUT', message, 'Find what you need with grep_file, and read it with read_lines.');
}
