import { dotted, field, type Grammar, isLocal, type Rule } from '../grammar.js';

const TEST_CALLS = ['describe', 'context', 'it', 'test', 'specify'];

const scope =
  (kind: string): Rule =>
  (node) => {
    const path = field(node, 'name');
    const owner = field(path, 'scope');
    return path && { kind, at: field(path, 'name') ?? path, owner: owner && dotted(owner.text) };
  };

const method: Rule = (node, within) => {
  const at = field(node, 'name');
  const object = field(node, 'object');
  const owner = object?.type === 'constant' && object.text !== within?.name ? object.text : undefined;
  return at && { kind: within || object ? 'method' : 'function', at, owner, body: field(node, 'body') };
};

const call: Rule = (node, within) => {
  if (isLocal(within) && within?.kind !== 'test') return undefined;
  const verb = field(node, 'method')?.text ?? '';
  const at = field(node, 'arguments')?.firstNamedChild;
  if (!at) return undefined;
  if (/^(?:define_(?:singleton_)?method|alias_method)$/.test(verb) && at.type === 'simple_symbol')
    return { kind: 'method', at, name: at.text.slice(1) };
  if (!TEST_CALLS.includes(verb) || !field(node, 'block')) return undefined;
  return { kind: 'test', at, name: at.type === 'string' ? at.text.slice(1, -1) : at.text };
};

export const ruby: Grammar = {
  wasm: () => import('@vscode/tree-sitter-wasm/wasm/tree-sitter-ruby.wasm'),
  remarks: ['comment'],
  blocks: 'end',
  rules: {
    class: scope('class'),
    module: scope('module'),
    method,
    singleton_method: method,
    alias: (node) => {
      const at = field(node, 'name');
      return at && { kind: 'method', at, name: at.text.replace(/^:/, '') };
    },
    assignment: (node, within) => {
      const at = field(node, 'left');
      if (at?.type !== 'constant' || isLocal(within)) return undefined;
      const isClass = /^(?:(?:Class|Struct)\.new|Data\.define)\b/.test(field(node, 'right')?.text ?? '');
      return { kind: isClass ? 'class' : 'constant', at };
    },
    call,
  },
};
