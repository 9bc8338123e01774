import { field, functionKind, type Grammar, named, type Rule } from '../grammar.js';

const assignment: Rule = (node, within) => {
  const at = field(node, 'left');
  const value = field(node, 'right');
  if (at?.type === 'identifier' && value?.type === 'lambda')
    return { kind: functionKind(within), at, body: field(value, 'body') };
  if (within || !at) return undefined;
  // `LOW, HIGH = 1, 9` defines two.
  return (/^(?:pattern_list|tuple_pattern)$/.test(at.type) ? at.namedChildren : [at]).flatMap((name) => {
    if (name?.type !== 'identifier') return [];
    const isConstant = name.text === name.text.toUpperCase();
    return isConstant || node.startPosition.column === 0
      ? { kind: isConstant ? 'constant' : 'variable', at: name }
      : [];
  });
};

export const python: Grammar = {
  wasm: () => import('@vscode/tree-sitter-wasm/wasm/tree-sitter-python.wasm'),
  remarks: ['comment', 'decorator'],
  wrappers: ['decorated_definition'],
  blocks: 'indented',
  rules: {
    function_definition: named(functionKind),
    class_definition: named('class'),
    assignment,
    type_alias_statement: (node) => {
      const at = field(node, 'left');
      return at && { kind: 'type', at, name: at.text.split('[')[0] };
    },
  },
};
