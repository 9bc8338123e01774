import { childOfType, field, type Grammar, named, type Rule } from '../grammar.js';
import { withoutDirectives } from './preprocessor.js';

const constants: Rule = (node) => {
  const declaration = childOfType(node, 'variable_declaration');
  const modifiers = node.text.slice(0, (declaration?.startIndex ?? 0) - node.startIndex);
  if (!declaration || !/\bconst\b|\bstatic\s+readonly\b/.test(modifiers)) return undefined;
  return declaration.namedChildren.flatMap((each) => {
    const at = each?.type === 'variable_declarator' && field(each, 'name');
    return at ? { kind: 'constant', at } : [];
  });
};

const spelled =
  (kind: string, part: string, prefix: string): Rule =>
  (node) => {
    const at = field(node, part);
    return at && { kind, at, name: prefix + at.text, body: field(node, 'body') };
  };

export const csharp: Grammar = {
  wasm: () => import('@vscode/tree-sitter-wasm/wasm/tree-sitter-c-sharp.wasm'),
  remarks: ['comment', 'attribute_list'],
  prepare: (source) => withoutDirectives(source).text,
  rules: {
    namespace_declaration: named('namespace'),
    file_scoped_namespace_declaration: (node) => {
      const at = field(node, 'name');
      return at && { kind: 'namespace', at, last: node.parent };
    },
    class_declaration: named('class'),
    struct_declaration: named('struct'),
    record_declaration: named('record'),
    interface_declaration: named('interface'),
    enum_declaration: named('enum'),
    enum_member_declaration: named('constant'),
    delegate_declaration: named('type'),
    method_declaration: named('method'),
    local_function_statement: named('function'),
    constructor_declaration: named('constructor'),
    destructor_declaration: spelled('method', 'name', '~'),
    operator_declaration: spelled('method', 'operator', 'operator'),
    conversion_operator_declaration: spelled('method', 'type', 'operator '),
    indexer_declaration: (node) => {
      const at = field(node, 'parameters');
      return at && { kind: 'property', at, name: 'this' };
    },
    property_declaration: named('property'),
    event_declaration: named('property'),
    field_declaration: constants,
  },
};
