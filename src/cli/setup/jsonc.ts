import { getNodeValue, type Node, stripComments } from 'jsonc-parser';
import { parseJsonFile } from '../../config/json-file.js';
import { type Syntax, withValue } from './syntax.js';

// The library's own `modify` reformats neighbouring lines, and moves or drops the comments beside an edit.

const endOf = ({ offset, length }: Node): number => offset + length;
const splice = (text: string, from: number, to: number, added = ''): string =>
  text.slice(0, from) + added + text.slice(to);

export const syntax: Syntax = {
  parse(path, text) {
    const tree = parseJsonFile(path, text);
    return tree ? getNodeValue(tree) : {};
  },

  set(text, keys, value, eol) {
    const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
    const render = (data: unknown, indent: string): string =>
      JSON.stringify(data, null, step).replaceAll('\n', eol + indent);
    let node = parseJsonFile('', text);
    if (!node) return text + (/[^\n]$/.test(text) ? eol : '') + render(withValue({}, keys, value), '') + eol;
    let rest = keys;
    while (node.type === 'object' && rest.length > 0) {
      const [key, ...below] = rest;
      // Of two keys with one name, clients take the last.
      const property: Node | undefined = node.children?.findLast(({ children }) => children?.[0]?.value === key);
      if (!property?.children?.[1]) {
        const member = (indent: string): string =>
          `${JSON.stringify(key)}: ${render(withValue({}, below, value), indent)}`;
        return append(text, node, member, step, eol);
      }
      if (value === undefined && below.length === 0) return remove(text, property);
      [node, rest] = [property.children[1], below];
    }
    return splice(text, node.offset, endOf(node), render(withValue({}, rest, value), indentAt(text, node.offset)));
  },
};

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1, offset))?.[0] ?? '';
}

/** Where the comma after a property is, if it has one. */
function commaAfter(text: string, property: Node): number | undefined {
  const siblings = property.parent?.children ?? [];
  const limit = siblings[siblings.indexOf(property) + 1]?.offset ?? endOf(property.parent ?? property);
  const gap = text.slice(endOf(property), limit);
  // A comma inside a comment is followed by the rest of that comment, so the text up to it ends in none.
  const comma = [...gap.matchAll(/,/g)].find(({ index }) => stripComments(gap.slice(0, index + 1)).endsWith(','));
  return comma && endOf(property) + comma.index;
}

/** Adds a last member, after any comments that end the object. */
function append(text: string, object: Node, member: (indent: string) => string, step: string, eol: string): string {
  const last = object.children?.at(-1);
  const outer = indentAt(text, object.offset);
  const indent =
    last && text.slice(object.offset, last.offset).includes('\n') ? indentAt(text, last.offset) : outer + step;
  const close = endOf(object) - 1;
  const hasLines = /\n[ \t]*$/.test(text.slice(text.lastIndexOf('\n', close), close));
  const at = hasLines ? text.lastIndexOf('\n', close) + 1 : close;
  const hasComma = last !== undefined && commaAfter(text, last) !== undefined;
  const line = `${indent}${member(indent)}${hasComma ? ',' : ''}${eol}`;
  const added = splice(text, at, at, hasLines ? line : eol + line + outer);
  return last && !hasComma ? splice(added, endOf(last), endOf(last), ',') : added;
}

function remove(text: string, property: Node): string {
  const after = commaAfter(text, property);
  const cut = splice(after === undefined ? text : splice(text, after, after + 1), property.offset, endOf(property));
  const lineStart = cut.lastIndexOf('\n', property.offset - 1) + 1;
  const tidy = splice(cut, lineStart, lineStart + (/^[ \t]*\r?\n/.exec(cut.slice(lineStart))?.[0].length ?? 0));
  const previous = after === undefined ? property.parent?.children?.at(-2) : undefined;
  const before = previous && commaAfter(text, previous);
  return before === undefined ? tidy : splice(tidy, before, before + 1);
}
