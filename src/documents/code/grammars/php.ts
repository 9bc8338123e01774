import { childOfType, dotted, field, type Grammar, named } from '../grammar.js';

export const php: Grammar = {
  wasm: () => import('@vscode/tree-sitter-wasm/wasm/tree-sitter-php.wasm'),
  remarks: ['comment', 'attribute_list'],
  wrappers: ['const_declaration'],
  opening: '<?php',
  rules: {
    namespace_definition: (node) => {
      const [at, body] = [field(node, 'name'), field(node, 'body')];
      if (!at) return undefined;
      // With no braces, it lasts until the next one.
      const later = body
        ? []
        : (node.parent?.namedChildren ?? []).filter((each) => each && each.endIndex >= node.endIndex);
      const next = later.findIndex((each, index) => index > 0 && each?.type === node.type);
      return { kind: 'namespace', at, name: dotted(at.text), body, last: later.at(next < 0 ? -1 : next - 1) };
    },
    class_declaration: named('class'),
    interface_declaration: named('interface'),
    trait_declaration: named('trait'),
    enum_case: named('constant'),
    enum_declaration: named('enum'),
    function_definition: named('function'),
    method_declaration: named('method'),
    const_element: (node) => {
      const at = childOfType(node, 'name');
      return at && { kind: 'constant', at };
    },
    assignment_expression: (node) => {
      const [at, value] = [field(node, 'left'), field(node, 'right')];
      if (at?.type !== 'variable_name' || !/^(?:anonymous|arrow)_function$/.test(value?.type ?? '')) return undefined;
      return { kind: 'function', at, name: at.text.slice(1), body: field(value, 'body') };
    },
  },
};
