import type { Part } from '../documents/code/part.js';
import { SECTION_KINDS } from './sections.js';

/** A part, with its place in the tree. */
export interface Placed {
  part: Part;
  /** `Server.Close` for a definition, and `Setup > Linux` for a heading. */
  qualifiedName: string;
  parent: Placed | undefined;
  /** The part just before it under the same parent. */
  previous: Part | undefined;
  depth: number;
}

/** Whether its name is words, and not an identifier. */
export function isTitled({ kind }: Part): boolean {
  return kind === 'heading' || kind === 'test' || SECTION_KINDS.includes(kind);
}

/** Every part, each before its children. */
export function* everyPart(parts: readonly Part[], parent?: Placed): Generator<Placed> {
  for (const [index, part] of parts.entries()) {
    const own = part.owner ? `${part.owner}.${part.name}` : part.name;
    const titled = isTitled(part);
    const qualifiedName =
      parent && titled === isTitled(parent.part) ? parent.qualifiedName + (titled ? ' > ' : '.') + own : own;
    const placed = { part, qualifiedName, parent, previous: parts[index - 1], depth: parent ? parent.depth + 1 : 0 };
    yield placed;
    if (part.children.length > 0) yield* everyPart(part.children, placed);
  }
}

/** What code defines. A C prototype has the kind `declaration`. A Rust `impl` only adds to a type, and is left out. */
export function* definitionsOf(parts: readonly Part[]): Iterable<{ part: Part; qualifiedName: string }> {
  for (const placed of everyPart(parts)) if (!isTitled(placed.part) && placed.part.kind !== 'impl') yield placed;
}

/** The page, slide, sheet, cell or chapter that holds a line. Its `signature` reads `page 3` or `sheet: Sales`. */
export function partAt(parts: readonly Part[], line: number): Part | undefined {
  // Sections come last, in order.
  let [low, high] = [0, parts.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    const part = parts[middle] as Part;
    if (!SECTION_KINDS.includes(part.kind) || part.endLine < line) low = middle + 1;
    else high = middle;
  }
  const part = parts[low];
  return part && part.startLine <= line ? part : undefined;
}
