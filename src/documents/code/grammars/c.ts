import {
  childOfType,
  dotted,
  type Found,
  field,
  fields,
  functionKind,
  type Grammar,
  isLocal,
  type Node,
  named,
  type Rule,
  unlessLocal,
} from '../grammar.js';
import { prepareC } from './c-macros.js';

interface Declared {
  at: Node;
  name: string;
  owner: string | undefined;
  isFunction: boolean;
}

/** The name at the heart of a declarator. `(*f)(void)` is a pointer, and `*f(void)` a function. */
function declared(declarator: Node | undefined): Declared | undefined {
  let isFunction = false;
  let at = declarator;
  while (at?.type.endsWith('_declarator')) {
    if (!/^(?:parenthesized|attributed)/.test(at.type)) isFunction = at.type === 'function_declarator';
    at =
      field(at, 'declarator') ??
      at.namedChildren.find((each) => /declarator$|identifier$|name$/.test(each?.type ?? '')) ??
      undefined;
  }
  if (!at) return undefined;
  const { startIndex, text } = at;
  while (at.type === 'qualified_identifier' || at.type.startsWith('template_')) {
    const inner: Node | undefined = field(at, 'name');
    if (!inner) break;
    at = inner;
  }
  const isCast = at.type === 'operator_cast';
  const name = (isCast ? (at.text.split('(')[0] ?? '') : at.text)
    .replace(/\s+/g, ' ')
    .replace(/^operator (?=\W)/, 'operator')
    .trim();
  return {
    at,
    name,
    owner: dotted(text.slice(0, at.startIndex - startIndex)) || undefined,
    isFunction: isFunction || isCast,
  };
}

/** `TEST(suite, name) {` and `SYSCALL_DEFINE1(close, int, fd) {` are told apart by their first arguments. */
function macroCall(node: Node, { at, name }: Declared): string {
  const call =
    at.startIndex === node.startIndex &&
    /^[A-Z][A-Z\d_]{3,}\(\s*(\w+)(?:,\s*(\w+)\s*\)|\s*[,)])/.exec(node.text.slice(0, 300));
  return call ? `${name}(${call.slice(1).filter(Boolean).join(', ')})` : name;
}

const definition: Rule = (node, within) => {
  const found = declared(field(node, 'declarator'));
  // Inside a function, this shape is a macro that stands for a loop.
  if (!found?.isFunction || isLocal(within)) return undefined;
  return {
    ...found,
    name: macroCall(node, found),
    kind: found.owner ? 'method' : functionKind(within),
    body: childOfType(node, 'field_initializer_list') ?? field(node, 'body'),
  };
};

const declaration: Rule = (node, within) => {
  if (isLocal(within)) return undefined;
  return fields(node, 'declarator').flatMap((declarator): Found | never[] => {
    const found = declared(declarator);
    if (!found) return [];
    if (found.isFunction) return { ...found, kind: 'declaration' };
    const before = node.text.slice(0, declarator.startIndex - node.startIndex);
    const isConstant = /\bconst(?:expr)?\b/.test(before);
    if (node.type === 'field_declaration' && !(isConstant && /\bstatic\b/.test(before))) return [];
    return { ...found, kind: /\bextern\b/.test(before) ? 'declaration' : isConstant ? 'constant' : 'variable' };
  });
};

const type =
  (kind: string): Rule =>
  (node, within) => {
    const body = field(node, 'body');
    const found = body && declared(field(node, 'name'));
    const isItsTypedef = within?.kind === 'type' && within.name === found?.name;
    return found && !isItsTypedef ? { ...found, kind, body } : undefined;
  };

const rules: Grammar['rules'] = {
  function_definition: definition,
  declaration,
  field_declaration: declaration,
  class_specifier: type('class'),
  struct_specifier: type('struct'),
  union_specifier: type('union'),
  enum_specifier: type('enum'),
  enumerator: unlessLocal(named('constant')),
  type_definition: (node) =>
    fields(node, 'declarator').flatMap((declarator) => {
      const found = declared(declarator);
      return found ? { ...found, kind: 'type' } : [];
    }),
  alias_declaration: (node, within) => (isLocal(within) ? undefined : named('type')(node, within)),
  concept_definition: named('type'),
  namespace_definition: (node) => {
    const at = field(node, 'name');
    return at && { kind: 'namespace', at, name: dotted(at.text), body: field(node, 'body') };
  },
  preproc_def: named('macro'),
};

export const cpp: Grammar = {
  wasm: () => import('@vscode/tree-sitter-wasm/wasm/tree-sitter-cpp.wasm'),
  remarks: ['comment'],
  wrappers: ['template_declaration', 'friend_declaration', 'linkage_specification'],
  hasMacros: true,
  afterBlock: ';',
  prepare: (source) => prepareC(source, false),
  rules,
};

/** There is no grammar for C alone, so the words that only C++ reserves are disguised. */
export const c: Grammar = { ...cpp, prepare: (source) => prepareC(source, true) };
