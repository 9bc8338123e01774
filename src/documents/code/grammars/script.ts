import { type Found, field, type Grammar, type Node, named, type Rule } from '../grammar.js';
import { MAX_NESTING } from '../part.js';

const FUNCTIONS = ['arrow_function', 'function_expression', 'generator_function'];
const SEE_THROUGH = ['parenthesized_expression', 'as_expression', 'satisfies_expression'];
const TEST_CALL =
  /^(?:describe|suite|context|it|test)(?:\.(?:only|skip|concurrent|serial|describe|each|for|\w+If)\b|\()/;

function unwrapped(value: Node | undefined): Node | undefined {
  let inner = value;
  // In `a = b = function () {}`, both are the function.
  for (let depth = 0; inner && depth < MAX_NESTING; depth++) {
    if (inner.type === 'assignment_expression') inner = field(inner, 'right');
    else if (SEE_THROUGH.includes(inner.type)) inner = inner.firstNamedChild ?? undefined;
    else break;
  }
  return inner;
}

/** A function or class that takes its name from what it is assigned to. */
function assigned(at: Node | undefined, to: Node | undefined, kind: string): Found | undefined {
  const value = unwrapped(to);
  if (!at || !value || (value.type !== 'class' && !FUNCTIONS.includes(value.type))) return undefined;
  return { kind: value.type === 'class' ? 'class' : kind, at, name: unquoted(at), body: field(value, 'body') };
}

const unquoted = (node: Node): string => (/string$/.test(node.type) ? node.text.slice(1, -1) : node.text);

/** The names that a pattern such as `{ a, b: [c = 1], ...rest }` binds. */
function boundBy(pattern: Node | null | undefined, depth = 0): Node[] {
  if (!pattern || depth > MAX_NESTING) return [];
  if (/^(?:identifier|shorthand_property_identifier_pattern)$/.test(pattern.type)) return [pattern];
  if (!pattern.type.endsWith('_pattern')) return [];
  const target = field(pattern, 'left') ?? field(pattern, 'value');
  return (target ? [target] : pattern.namedChildren).flatMap((inner) => boundBy(inner, depth + 1));
}

const enumMembers: Rule = (node) =>
  node.namedChildren.flatMap((whole) => {
    const at = whole && whole.type !== 'comment' && (field(whole, 'name') ?? whole);
    return at ? { kind: 'constant', at, name: unquoted(at), whole } : [];
  });

const variable: Rule = (node, within) => {
  const [at, value] = [field(node, 'name'), field(node, 'value')];
  const callable = at?.type === 'identifier' ? assigned(at, value, 'function') : undefined;
  if (callable || (within && within.kind !== 'namespace')) return callable;
  const statement = node.parent;
  const holder = statement?.parent;
  const isTop = within || ['program', 'export_statement', 'ambient_declaration'].includes(holder?.type ?? '');
  if (!isTop || (holder?.type !== 'export_statement' && /^(?:await import|require)\(/.test(value?.text ?? '')))
    return undefined;
  const kind = statement?.firstChild?.type === 'const' ? 'constant' : 'variable';
  return boundBy(at).map((name) => ({ kind, at: name }));
};

const assignment: Rule = (node) => {
  const left = field(node, 'left');
  const found = assigned(
    left?.type === 'identifier' ? left : field(left, 'property'),
    field(node, 'right'),
    'function',
  );
  const object = found && field(left, 'object')?.text;
  if (!found || !object || !/^[\w$.]+$/.test(object) || /^(?:this|module|(?:module\.)?exports)$/.test(object))
    return found;
  const owner = object.replace(/\.prototype$/, '');
  return { ...found, owner, kind: owner === object ? found.kind : 'method' };
};

/** An expression with a name of its own, unless it already stands under that name. */
const expression =
  (kind: string): Rule =>
  (node, within) => {
    const at = field(node, 'name');
    return at && at.text !== within?.name ? { kind, at, body: field(node, 'body') } : undefined;
  };

const defaultExport: Rule = (node) => {
  const value = field(node, 'value');
  const found = value && !field(value, 'name') ? assigned(node, value, 'function') : undefined;
  return found && { ...found, name: 'default' };
};

const test: Rule = (node) => {
  if (!TEST_CALL.test(node.text.slice(0, 40))) return undefined;
  const [title, ...rest] = field(node, 'arguments')?.namedChildren ?? [];
  const body = rest.find((each) => FUNCTIONS.includes(each?.type ?? ''));
  return title && body && /string$/.test(title.type)
    ? { kind: 'test', at: title, name: unquoted(title), body }
    : undefined;
};

const member =
  (kind: string): Rule =>
  (node) => {
    const at = field(node, 'name');
    return at && { kind, at, name: unquoted(at), body: field(node, 'body') };
  };

const rules: Grammar['rules'] = {
  function_declaration: named('function'),
  generator_function_declaration: named('function'),
  function_signature: named('function'),
  function_expression: expression('function'),
  generator_function: expression('function'),
  class: expression('class'),
  class_declaration: named('class'),
  abstract_class_declaration: named('class'),
  method_definition: member('method'),
  method_signature: member('method'),
  abstract_method_signature: member('method'),
  interface_declaration: named('interface'),
  type_alias_declaration: named('type'),
  enum_declaration: named('enum'),
  enum_body: enumMembers,
  internal_module: member('namespace'),
  module: member('namespace'),
  variable_declarator: variable,
  assignment_expression: assignment,
  pair: (node) => assigned(field(node, 'key'), field(node, 'value'), 'method'),
  field_definition: (node) => assigned(field(node, 'property'), field(node, 'value'), 'method'),
  public_field_definition: (node) => assigned(field(node, 'name'), field(node, 'value'), 'method'),
  export_statement: defaultExport,
  call_expression: test,
};

const shared = {
  rules,
  remarks: ['comment', 'decorator'],
  wrappers: ['export_statement', 'ambient_declaration', 'lexical_declaration', 'variable_declaration'],
};

export const javascript: Grammar = {
  ...shared,
  wasm: () => import('@vscode/tree-sitter-wasm/wasm/tree-sitter-javascript.wasm'),
};
export const typescript: Grammar = {
  ...shared,
  wasm: () => import('@vscode/tree-sitter-wasm/wasm/tree-sitter-typescript.wasm'),
};
export const tsx: Grammar = { ...shared, wasm: () => import('@vscode/tree-sitter-wasm/wasm/tree-sitter-tsx.wasm') };
