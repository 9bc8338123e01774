import { field, fields, type Grammar, named, type Rule, unlessLocal } from '../grammar.js';

const TYPE_KINDS: Record<string, string> = { struct_type: 'struct', interface_type: 'interface' };

const type: Rule = (node) => {
  const at = field(node, 'name');
  return at && { kind: TYPE_KINDS[field(node, 'type')?.type ?? ''] ?? 'type', at };
};

const values = (kind: string): Rule =>
  unlessLocal((node) =>
    fields(node, 'name')
      .filter((at) => at.isNamed && at.text !== '_')
      .map((at) => ({ kind, at })),
  );

export const go: Grammar = {
  wasm: () => import('@vscode/tree-sitter-wasm/wasm/tree-sitter-go.wasm'),
  remarks: ['comment'],
  wrappers: ['type_declaration', 'const_declaration', 'var_declaration'],
  rules: {
    function_declaration: named('function'),
    method_declaration: (node) => {
      const at = field(node, 'name');
      const owner = field(node, 'receiver')?.descendantsOfType('type_identifier')[0]?.text;
      return at && { kind: 'method', at, owner, body: field(node, 'body') };
    },
    method_elem: (node, within) => (within?.kind === 'interface' ? named('method')(node, within) : undefined),
    type_spec: type,
    type_alias: type,
    const_spec: values('constant'),
    var_spec: values('variable'),
  },
};
