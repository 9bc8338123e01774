import { field, functionKind, type Grammar, named, type Rule } from '../grammar.js';

const assignment: Rule = (node, within) => {
  const at = field(node, 'left');
  if (at?.type !== 'identifier') return undefined;
  const value = field(node, 'right');
  if (value?.type === 'lambda') return { kind: functionKind(within), at, body: field(value, 'body') };
  if (within) return undefined;
  const isConstant = at.text === at.text.toUpperCase();
  return isConstant || node.startPosition.column === 0 ? { kind: isConstant ? 'constant' : 'variable', at } : undefined;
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
