import { type Grammar, named } from '../grammar.js';

export const shell: Grammar = {
  wasm: () => import('@vscode/tree-sitter-wasm/wasm/tree-sitter-bash.wasm'),
  remarks: ['comment'],
  rules: { function_definition: named('function') },
};
