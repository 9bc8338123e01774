import type { Grammar } from './grammar.js';
import type { Part } from './part.js';

export interface Parsed {
  parts: Part[];
  hasError: boolean;
}

/** Rows, counted from 0. `end` is the first that is not part of it. */
interface Block {
  start: number;
  end: number;
}

/** The lines that open the blocks around a piece of code, and the text that closes them. */
interface Surroundings {
  rows: number[];
  closers: string;
}

const MAX_DEPTH = 4;
const CONTINUES =
  /^\s*(?:[{}()\].,:?|&>]|(?:end|else|elsif|elif|except|finally|catch|rescue|ensure|when|where)\b|\w+:\s*$)/;
const LEADS_ON = /^\s*(?:@|#\[|\[.*\]\s*$|template\b)/;
const CLOSERS: Record<string, string> = { '{': '}', '(': ')', '[': ']' };

/**
 * One missing brace can make a parser misread all that follows. Indentation still shows what was meant, so this parses
 * each block by itself, inside the lines that open the blocks around it. The damage then stays in its own block.
 */
export class Recovery {
  private readonly lines: string[];
  private readonly originals: string[];
  /** The rows with a closing brace at the margin that ends no indented block. */
  private readonly namespaceEnds = new Set<number>();

  /** `quoted` has the rows that go on with a comment or string, and `remarks` those that start with a comment. */
  constructor(
    text: { prepared: string; source: string },
    private readonly rows: { quoted: Set<number>; remarks: Set<number> },
    private readonly grammar: Grammar,
    private readonly parse: (prepared: string, source: string) => Parsed,
  ) {
    this.lines = text.prepared.split('\n');
    this.originals = text.source.split('\n');
    let previous = '';
    for (const [row, line] of this.lines.entries()) {
      if (!this.isCode(row)) continue;
      if (line.startsWith('}') && /^(?:\}|\S.*[;}]\s*$)/.test(previous) && !previous.includes('{'))
        this.namespaceEnds.add(row);
      previous = line;
    }
  }

  /** Whichever agrees better with the indentation: `parts`, or what is found block by block from `firstRow` on. */
  improve(parts: Part[], firstRow: number): Part[] {
    // A brace too many closes a class early, and the parser objects only at the end.
    const doubtful = parts.findIndex(
      ({ endLine }) => endLine > firstRow || this.indentAt(this.codeRowFrom(endLine)) > 0,
    );
    const intact = doubtful < 0 ? parts : parts.slice(0, doubtful);
    const found = this.explore(
      { start: intact.at(-1)?.endLine ?? 0, end: this.lines.length },
      { rows: [], closers: '' },
      0,
    );
    const recovered = [
      ...intact,
      ...underNamespaces(found, [...this.namespaceEnds], this.lines.length - Number(this.lines.at(-1) === '')),
    ];
    return this.score(recovered) > this.score(parts) ? recovered : parts;
  }

  private explore(range: Block, around: Surroundings, depth: number): Part[] {
    return this.blocksIn(range).flatMap((block) => {
      const whole = this.partsIn(block, around);
      const bodyStart = whole.hasError && depth < MAX_DEPTH ? this.bodyStart(block) : undefined;
      if (bodyStart === undefined) return whole.parts;
      const head = { start: block.start, end: bodyStart };
      const closers = `${this.closerOf(head)}\n${around.closers}`;
      const outer = this.partsIn(head, { rows: around.rows, closers }).parts;
      const rows = [...around.rows, ...rowsOf(head).filter((row) => this.isCode(row))];
      const isClosed = this.indentAt(block.end - 1) <= this.indentAt(rows[around.rows.length] ?? 0);
      const inner = this.explore({ start: bodyStart, end: block.end - Number(isClosed) }, { rows, closers }, depth + 1);
      const holder = outer.at(-1);
      if (holder) Object.assign(holder, { endLine: block.end, children: inner });
      const pieced = holder ? outer : inner;
      return sizeOf(pieced) >= sizeOf(whole.parts) ? pieced : whole.parts;
    });
  }

  private partsIn(block: Block, { rows, closers }: Surroundings): Parsed {
    const { opening = '' } = this.grammar;
    const all = [...rows, ...rowsOf(block)];
    const prefix = opening && !all.some((row) => this.lines[row]?.includes(opening)) ? opening : '';
    const textOf = (lines: string[]): string => `${prefix}\n${all.map((row) => lines[row]).join('\n')}\n${closers}`;
    const { parts, hasError } = this.parse(textOf(this.lines), textOf(this.originals));
    const shift = block.start - rows.length - 1;
    const placed = (part: Part): Part[] => {
      const children = part.children.flatMap(placed);
      const line = part.line + shift;
      if (line <= block.start || line > block.end) return children;
      const [startLine, endLine] = [
        Math.max(part.startLine + shift, block.start + 1),
        Math.min(part.endLine + shift, block.end),
      ];
      return [{ ...part, line, startLine, endLine, children }];
    };
    return { parts: parts.flatMap(placed), hasError };
  }

  /** Each block starts with the comments above it, and ends with a line of code. */
  private blocksIn(range: Block): Block[] {
    const blocks: Block[] = [];
    let margin = Number.POSITIVE_INFINITY;
    let previous: number | undefined;
    for (const row of rowsOf(range)) {
      const text = this.lines[row] ?? '';
      const current = blocks.at(-1);
      if (!this.isCode(row)) {
        if (current && current.end === row && this.rows.quoted.has(row)) current.end++;
        continue;
      }
      const isLedTo =
        previous !== undefined && this.indentAt(previous) <= margin && LEADS_ON.test(this.lines[previous] ?? '');
      const isDirective = /^\s*#\s*define/.test(text) && this.indentAt(previous ?? row) > margin;
      const starts =
        this.indentAt(row) <= margin && !isLedTo && !isDirective && !(CONTINUES.test(text) && !LEADS_ON.test(text));
      if (current && !starts) current.end = row + 1;
      else {
        blocks.push({ start: current?.end ?? range.start, end: row + 1 });
        margin = this.indentAt(row);
      }
      previous = row;
    }
    return blocks;
  }

  /** The row after the one that opens a block's body. */
  private bodyStart(block: Block): number | undefined {
    const opens =
      this.grammar.blocks === 'indented'
        ? /:\s*(?:#.*)?$/
        : this.grammar.blocks === 'end'
          ? /[^,(]\s*$/
          : /\{\s*(?:\/\/.*)?$/;
    const row = rowsOf(block).find((each) => this.isCode(each) && opens.test(this.lines[each]?.slice(-200) ?? ''));
    return row === undefined ? undefined : row + 1;
  }

  private closerOf(head: Block): string {
    if (this.grammar.blocks) return this.grammar.blocks === 'end' ? 'end' : '';
    const open: string[] = [];
    for (const row of rowsOf(head).filter((each) => this.isCode(each)))
      for (const [bracket] of this.lines[row]?.matchAll(/[{}()[\]]/g) ?? []) {
        const closer = CLOSERS[bracket];
        if (closer) open.push(closer);
        else open.pop();
      }
    return open.reverse().join('') + (this.grammar.afterBlock ?? '');
  }

  /** A point for each part, and another if it is indented as its place in the tree would have it. */
  private score(parts: Part[], parent?: Part): number {
    const margin = parent ? this.indentAt(parent.line - 1) : -1;
    return parts.reduce((sum, part) => {
      const indent = this.indentAt(part.line - 1);
      const isInPlace = parent ? indent > margin || parent.kind === 'namespace' || part.kind === 'macro' : indent === 0;
      const endsInPlace =
        this.indentAt(part.endLine - 1) >= indent && this.indentAt(this.codeRowFrom(part.endLine)) <= indent;
      return sum + 1 + Number(isInPlace) + Number(endsInPlace) / 2 + this.score(part.children, part);
    }, 0);
  }

  private codeRowFrom(first: number): number {
    let row = first;
    while (row < this.lines.length && !this.isCode(row)) row++;
    return row;
  }

  private isCode(row: number): boolean {
    return (
      !this.namespaceEnds.has(row) &&
      !this.rows.quoted.has(row) &&
      !this.rows.remarks.has(row) &&
      /\S/.test(this.lines[row] ?? '')
    );
  }

  private indentAt(row: number): number {
    return Math.max(0, this.lines[row]?.search(/\S/) ?? 0);
  }
}

const rowsOf = ({ start, end }: Block): number[] =>
  Array.from({ length: Math.max(0, end - start) }, (_, index) => start + index);

const sizeOf = (parts: Part[]): number => parts.reduce((sum, { children }) => sum + 1 + sizeOf(children), 0);

/** What a namespace holds is often not indented, so it was found beside the namespace and not in it. */
function underNamespaces(parts: Part[], endRows: number[], lastLine: number): Part[] {
  const top: Part[] = [];
  const open: Part[] = [];
  let next = 0;
  const closeBefore = (line: number): void => {
    for (; (endRows[next] ?? line) < line; next++)
      Object.assign(open.pop() ?? {}, { endLine: (endRows[next] ?? 0) + 1 });
  };
  for (const part of parts) {
    closeBefore(part.line);
    (open.at(-1)?.children ?? top).push(part);
    const isOpen = part.children.length === 0 && part.signature?.startsWith('namespace') && open.length < MAX_DEPTH;
    if (isOpen) open.push(Object.assign(part, { endLine: lastLine }));
  }
  closeBefore(lastLine);
  return top;
}
