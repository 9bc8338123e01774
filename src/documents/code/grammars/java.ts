import { childOfType, field, fields, type Grammar, named, type Rule, unlessLocal } from '../grammar.js';

const constants: Rule = (node) =>
  fields(node, 'declarator').flatMap((declarator) => {
    const at = field(declarator, 'name');
    return at ? { kind: 'constant', at } : [];
  });

export const java: Grammar = {
  wasm: () => import('@vscode/tree-sitter-wasm/wasm/tree-sitter-java.wasm'),
  remarks: ['line_comment', 'block_comment', 'annotation', 'marker_annotation'],
  rules: {
    class_declaration: named('class'),
    record_declaration: named('record'),
    interface_declaration: named('interface'),
    annotation_type_declaration: named('interface'),
    annotation_type_element_declaration: named('method'),
    enum_declaration: named('enum'),
    enum_constant: named('constant'),
    method_declaration: named('method'),
    constructor_declaration: named('constructor'),
    compact_constructor_declaration: named('constructor'),
    constant_declaration: constants,
    field_declaration: unlessLocal((node, within) => {
      const modifiers = childOfType(node, 'modifiers')?.text ?? '';
      return /\bstatic\b/.test(modifiers) && /\bfinal\b/.test(modifiers) ? constants(node, within) : undefined;
    }),
  },
};
