import type { Found, Grammar, Node } from './grammar.js';
import { MAX_NESTING, type Part } from './part.js';
import { Remarks } from './remarks.js';

const MAX_NAME_LENGTH = 200;
const MAX_SIGNATURE_LENGTH = 240;
const MAX_VALUE_LENGTH = 100;

/** The definitions in a syntax tree, nested as they lie in the text. */
export function collect(root: Node, source: string, grammar: Grammar): Part[] {
  const types = [...Object.keys(grammar.rules), ...grammar.remarks];
  const nodes = root.descendantsOfType(types).filter((node) => node !== null);
  const remarks = new Remarks(
    source,
    nodes.filter((node) => grammar.remarks.includes(node.type)),
  );
  const top: Part[] = [];
  const open: { part: Part; end: number }[] = [];
  for (const node of nodes) {
    const rule = grammar.rules[node.type];
    if (!rule || !node.isNamed) continue;
    while ((open.at(-1)?.end ?? Number.POSITIVE_INFINITY) <= node.startIndex) open.pop();
    if (open.length >= MAX_NESTING) continue;
    const within = open.at(-1)?.part;
    for (const found of [rule(node, within) ?? []].flat()) {
      const part = partOf(found, found.whole ?? widened(node, grammar), source, remarks);
      if (!part.name) continue;
      (within?.children ?? top).push(part);
      if (open.at(-1)?.part === within) open.push({ part, end: (found.last ?? found.whole ?? node).endIndex });
    }
  }
  return top;
}

/** The node with the `export`, `const` or `template` that belongs to it alone. */
function widened(node: Node, { wrappers = [] }: Grammar): Node {
  let outer = node;
  while (wrappers.length > 0) {
    const { parent } = outer;
    if (!parent || !wrappers.includes(parent.type)) break;
    // Only a semicolon may follow it, and none of its kind may come before.
    const { id, type } = outer;
    if (parent.lastNamedChild?.id !== id || parent.namedChildren.some((each) => each?.type === type && each.id !== id))
      break;
    outer = parent;
  }
  return outer;
}

function partOf(found: Found, node: Node, source: string, remarks: Remarks): Part {
  const { kind, at, owner, body } = found;
  const name = found.name ?? source.slice(at.startIndex, at.endIndex);
  const line = at.startPosition.row + 1;
  const last = found.last ?? node;
  const { row, column } = last.endPosition;
  const header = remarks.without(node.startIndex, body?.startIndex ?? node.endIndex, 8 * MAX_SIGNATURE_LENGTH);
  const isValue = !body && !/function|method|declaration/.test(kind);
  return {
    name: name.replace(/\s+/g, ' ').trim().slice(0, MAX_NAME_LENGTH).toWellFormed(),
    kind,
    ...(owner && { owner: owner.slice(0, MAX_NAME_LENGTH) }),
    signature:
      kind === 'test' && body
        ? `${tidy(header, MAX_SIGNATURE_LENGTH)})`
        : isValue
          ? tidy(firstLines(header, name), MAX_VALUE_LENGTH)
          : tidy(header, MAX_SIGNATURE_LENGTH),
    line,
    startLine: remarks.firstRowAbove(node) + 1,
    endLine: Math.max(line, column === 0 ? row : row + 1),
    children: [],
  };
}

/** Up to the end of the line with the name. A typedef's name comes last, so the middle is left out. */
function firstLines(header: string, name: string): string {
  const [first = '', second = '', ...rest] = header.trim().split('\n');
  const hasName = (line = ''): boolean => (/^\w+$/.test(name) ? line.split(/\W+/) : line).includes(name);
  if (hasName(first) || second === '') return first;
  return hasName(second) ? `${first} ${second}` : `${first} … ${hasName(rest.at(-1)) ? rest.at(-1) : name}`;
}

function tidy(header: string, length: number): string {
  const text = header
    .replace(/(?<=\))\s*\n[ \t]*#if[\s\S]*/, '')
    .replace(/\s+/g, ' ')
    .replace(/([([]) |,? ([)\]])/g, '$1$2')
    .replace(/(?: ?(?:=>|[{[(:;,=\\]))* ?$/, '')
    .trim();
  return (text.length > length ? `${text.slice(0, length - 1)}…` : text).toWellFormed();
}
