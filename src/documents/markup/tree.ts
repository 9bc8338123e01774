import { type ChildNode, DomHandler, type Element, isTag, isText, type ParentNode } from 'domhandler';
import { DomUtils, Parser, type ParserOptions } from 'htmlparser2';
import { detectEncoding, inMemory, PLAIN } from '../../text/encoding.js';
import { NestedTooDeeply } from '../failures.js';
import { MAX_MARKUP_DEPTH } from '../limits.js';
import type { LineWriter } from '../text-sink.js';

export { type ChildNode, type Element, isTag, isText, type ParentNode };

const XML = { xmlMode: true };

/** The parser takes time with the square of the depth. */
class ShallowTree extends DomHandler {
  override onopentag(name: string, attributes: Record<string, string>): void {
    if (this.tagStack.length > MAX_MARKUP_DEPTH) throw new NestedTooDeeply();
    super.onopentag(name, attributes);
  }
}

/** No entity that a document defines is expanded, and nothing is fetched. */
export function parseXml(text: string): ParentNode {
  return parse(text, XML);
}

export function parseHtml(text: string): ParentNode {
  return parse(text, { recognizeSelfClosing: true });
}

/** Offers each element as it ends. One that `take` accepts is dropped from the tree, which so stays small. */
export async function streamXml(chunks: AsyncIterable<Buffer>, take: (element: Element) => boolean): Promise<void> {
  const parser = new Parser(
    new ShallowTree(null, XML, (element) => take(element) && DomUtils.removeElement(element)),
    XML,
  );
  const decoder = new TextDecoder();
  for await (const chunk of chunks) parser.write(decoder.decode(chunk, { stream: true }));
  parser.end();
}

function parse(text: string, options: ParserOptions): ParentNode {
  const tree = new ShallowTree(null, options);
  new Parser(tree, options).end(text);
  return tree.root;
}

/** Without its namespace prefix. */
export function nameOf({ name }: Element): string {
  return name.slice(name.indexOf(':') + 1);
}

export function attributeOf(element: Element | undefined, name: string): string | undefined {
  const attributes = element?.attribs ?? {};
  return attributes[Object.keys(attributes).find((key) => key.endsWith(`:${name}`)) ?? name];
}

export function childrenNamed(parent: ParentNode | undefined, ...names: string[]): Element[] {
  return parent?.children.filter(isTag).filter((element) => names.includes(nameOf(element))) ?? [];
}

export function allNamed(parent: ParentNode | undefined, ...names: string[]): Element[] {
  return DomUtils.findAll((element) => names.includes(nameOf(element)), parent?.children ?? []);
}

export function plainText(nodes: ChildNode | ChildNode[]): string {
  return DomUtils.textContent(nodes);
}

export async function decodeMarkup(bytes: Buffer): Promise<string> {
  const { codec, bom } = (await detectEncoding(inMemory(bytes))) ?? PLAIN;
  return codec.decode(bytes.subarray(bom.length));
}

/** Blocks are rendered with a line feed on each side; this gives their lines. */
export function linesIn(text: string): string[] {
  return text.split('\n').flatMap((line) => line.trimEnd() || []);
}

export function writeLines(text: string, sink: LineWriter): void {
  for (const line of linesIn(text)) sink.line(line);
}

/** One block of a list. Its further lines, and the lists inside it, are indented. */
export function listItem(label: string, content: string): string {
  const [first = '', ...rest] = linesIn(content);
  const opening = first.startsWith('#') ? first.replace(/^#+ /, (hashes) => `${hashes}${label} `) : `${label} ${first}`;
  return (
    first &&
    `\n${[label ? opening : first, ...rest.map((line) => (line.startsWith('#') ? line : `  ${line}`))].join('\n')}\n`
  );
}
