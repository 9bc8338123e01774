import type { Node } from './grammar.js';

/** These speak of the whole file, and not of what follows them. */
const ABOUT_THE_FILE = /^(?:#!|\/\/!|\/\*![^<])/;

/** The comments and decorators of one text. */
export class Remarks {
  /** In order. None lies inside another. */
  private readonly spans: { start: number; end: number }[] = [];
  /** The first row of each remark that starts its line, by its last row. */
  private readonly rows = new Map<number, { first: number; end: number }>();

  constructor(
    private readonly source: string,
    nodes: Node[],
  ) {
    for (const { startIndex: start, endIndex: end, startPosition, endPosition } of nodes) {
      const previous = this.spans.at(-1);
      if (previous && start < previous.end) continue;
      this.spans.push({ start, end });
      if (ABOUT_THE_FILE.test(source.slice(start, start + 4))) continue;
      const joined = this.rows.get(startPosition.row);
      const from = joined?.end ?? start - startPosition.column;
      if (!this.isBlank(from, start)) continue;
      const last = endPosition.column === 0 ? endPosition.row - 1 : endPosition.row;
      this.rows.set(last, { first: joined?.first ?? startPosition.row, end });
    }
  }

  /** The first row of the remarks that stand right above a node, or else its own. */
  firstRowAbove({ startIndex, startPosition }: Node): number {
    let row = this.rows.get(startPosition.row)?.first ?? startPosition.row;
    const lineStart = startIndex - startPosition.column;
    if (row < startPosition.row || lineStart > 0)
      for (let above = this.rows.get(row - 1); above && this.endsLine(above.end); above = this.rows.get(row - 1))
        row = above.first;
    return row;
  }

  /** About `limit` characters of the text between two offsets, less the remarks. */
  without(start: number, end: number, limit: number): string {
    let [low, high] = [0, this.spans.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.spans[middle]?.start ?? 0) < start) low = middle + 1;
      else high = middle;
    }
    let text = '';
    for (let from = start, index = low; from < end && text.length < limit; index++) {
      const span = this.spans[index] ?? { start: end, end };
      text += this.source.slice(from, Math.min(span.start, end, from + limit));
      if (this.source[span.end - 1] === '\n') text += '\n';
      from = span.end;
    }
    return text;
  }

  private isBlank(from: number, to: number): boolean {
    return to - from < 1000 && this.source.slice(from, to).trim() === '';
  }

  private endsLine(offset: number): boolean {
    return /^.?[ \t]*\n/.test(this.source.slice(offset - 1, offset + 200));
  }
}
