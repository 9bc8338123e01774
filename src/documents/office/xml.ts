import { SaxesParser } from 'saxes';

export interface XmlElement {
  /** Without its namespace prefix, so that strict and transitional files read alike. */
  name: string;
  attributes: Record<string, string>;
  children: XmlElement[];
  text: string;
}

/**
 * Streams XML, building a tree only for each outermost element with one of `names`.
 * Entities other than the predefined ones are errors: none is ever expanded or fetched.
 */
export async function eachElement(
  chunks: AsyncIterable<Uint8Array>,
  names: readonly string[],
  visit: (element: XmlElement) => void,
): Promise<void> {
  const parser = new SaxesParser({ xmlns: false, position: false });
  const open: XmlElement[] = [];
  const addText = (text: string) => {
    const element = open.at(-1);
    if (element) element.text += text;
  };
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.on('opentag', (tag) => {
    const name = tag.name.slice(tag.name.indexOf(':') + 1);
    const parent = open.at(-1);
    if (!parent && !names.includes(name)) return;
    const element = { name, attributes: tag.attributes, children: [], text: '' };
    parent?.children.push(element);
    open.push(element);
  });
  parser.on('closetag', () => {
    const element = open.pop();
    if (element && open.length === 0) visit(element);
  });

  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (const chunk of chunks) {
    decoder ??= new TextDecoder(chunk[0] === 0xff ? 'utf-16le' : chunk[0] === 0xfe ? 'utf-16be' : 'utf-8');
    parser.write(decoder.decode(chunk, { stream: true }));
  }
  parser.close();
}

/** The attribute with this local name; a prefixed one wins, as `r:id` must over `id`. */
export function attribute(element: XmlElement | undefined, name: string): string | undefined {
  if (!element) return undefined;
  const key = Object.keys(element.attributes).find((candidate) => candidate.endsWith(`:${name}`));
  return element.attributes[key ?? name];
}

export function child(element: XmlElement | undefined, ...path: string[]): XmlElement | undefined {
  return path.reduce((parent, name) => parent?.children.find((candidate) => candidate.name === name), element);
}

/** The `val` attribute of the element at `path`. */
export function setting(element: XmlElement | undefined, ...path: string[]): string | undefined {
  return attribute(child(element, ...path), 'val');
}

/** The children, counting only the first of several alternative renderings of the same content. */
export function content(element: XmlElement): XmlElement[] {
  return element.name === 'AlternateContent' ? element.children.slice(0, 1) : element.children;
}

/** The outermost descendants with one of `names`, in document order. */
export function descendants(element: XmlElement, ...names: string[]): XmlElement[] {
  return content(element).flatMap((next) => (names.includes(next.name) ? next : descendants(next, ...names)));
}

export function isTrue(value: string | undefined): boolean {
  return value === '1' || value === 'true';
}

/** A switch such as `<strike/>`, which is on unless its value says otherwise. Undefined if it is absent. */
export function isOn(element: XmlElement | undefined): boolean | undefined {
  return element && !['0', 'false', 'off'].includes(attribute(element, 'val') ?? '');
}
