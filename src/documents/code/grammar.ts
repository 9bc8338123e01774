import type { Node } from '@vscode/tree-sitter-wasm';
import type { Part } from './part.js';

export type { Node };

/** What a rule makes of a node. */
export interface Found {
  kind: string;
  /** The node that holds the name. */
  at: Node;
  /** If it is not all the text of `at`. */
  name?: string | undefined;
  owner?: string | undefined;
  /** Where the signature stops. With no body, it is the first line. */
  body?: Node | null | undefined;
  /** The whole definition, if it is only one of several inside the node that the rule was given. */
  whole?: Node;
  /** The last node of the definition, if it goes on past the one that the rule was given. */
  last?: Node | null | undefined;
}

/** `within` is the nearest definition around the node. */
export type Rule = (node: Node, within: Part | undefined) => Found | Found[] | undefined;

/** How to find one language's definitions in its syntax tree. Keys and lists hold tree-sitter's node types. */
export interface Grammar {
  wasm(): Promise<{ default: Uint8Array }>;
  rules: Record<string, Rule>;
  /** Comments and decorators. They belong to the definition below them, and are left out of its signature. */
  remarks: string[];
  /** Nodes such as `export`, which count as part of a definition if they hold no other. */
  wrappers?: string[];
  /** How a block ends, if not with a brace. */
  blocks?: 'indented' | 'end';
  /** What must follow the closing brace of a class. */
  afterBlock?: string;
  /** Sound code then has slight errors too, which are not worth a second parse. */
  hasMacros?: boolean;
  /** What must come before any code. */
  opening?: string;
  /** Rewrites what the grammar would stumble on. Every character keeps its place. */
  prepare?(source: string): string;
}

const TYPES = new Set(['class', 'struct', 'union', 'interface', 'trait', 'impl', 'enum', 'record', 'type']);
const CALLABLES = new Set(['function', 'method', 'constructor', 'test']);

export const field = (node: Node | null | undefined, name: string): Node | undefined =>
  node?.childForFieldName(name) ?? undefined;

export const fields = (node: Node, name: string): Node[] =>
  node.childrenForFieldName(name).filter((child) => child !== null);

export const childOfType = (node: Node | undefined, ...types: string[]): Node | undefined =>
  node?.namedChildren.find((child) => child !== null && types.includes(child.type)) ?? undefined;

export const isLocal = (within: Part | undefined): boolean => CALLABLES.has(within?.kind ?? '');

export const functionKind = (within: Part | undefined): string =>
  TYPES.has(within?.kind ?? '') ? 'method' : 'function';

/** For a node with the usual `name` and `body` fields. */
export const named =
  (kind: string | typeof functionKind): Rule =>
  (node, within) => {
    const at = field(node, 'name');
    return at && { kind: typeof kind === 'string' ? kind : kind(within), at, body: field(node, 'body') };
  };

export const unlessLocal =
  (rule: Rule): Rule =>
  (node, within) =>
    isLocal(within) ? undefined : rule(node, within);

/** `a::B<T>::C` as `a.B.C`. */
export function dotted(path: string): string {
  let depth = 0;
  const kept = [...path].filter((char) => (char === '<' ? ++depth : char === '>' ? depth-- : depth) === 0);
  return kept
    .join('')
    .replace(/\s+/g, '')
    .replace(/::|\\/g, '.')
    .replace(/^\.|\.$/g, '');
}
