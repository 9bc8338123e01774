import { dotted, field, functionKind, type Grammar, named, type Rule, unlessLocal } from '../grammar.js';

/** It goes by the name of its type, less any path, reference and arguments. */
const impl: Rule = (node) => {
  const at = field(node, 'type');
  const name =
    at &&
    dotted(at.text.replace(/^(?:&|'\w+\s|mut\s|dyn\s|\s)+/, ''))
      .split('.')
      .at(-1);
  return at && { kind: 'impl', at, name: name || at.text, body: field(node, 'body') };
};

export const rust: Grammar = {
  wasm: () => import('@vscode/tree-sitter-wasm/wasm/tree-sitter-rust.wasm'),
  remarks: ['line_comment', 'block_comment', 'attribute_item'],
  rules: {
    function_item: named(functionKind),
    function_signature_item: named(functionKind),
    struct_item: named('struct'),
    union_item: named('union'),
    enum_item: named('enum'),
    enum_variant: named('constant'),
    trait_item: named('trait'),
    impl_item: impl,
    mod_item: named('namespace'),
    type_item: named('type'),
    associated_type: named('type'),
    const_item: unlessLocal(named('constant')),
    static_item: unlessLocal(named('constant')),
    macro_definition: named('macro'),
  },
};
