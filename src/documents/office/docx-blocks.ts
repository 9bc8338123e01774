import { oneLine, tableRow } from '../text-sink.js';
import type { Attachments } from './attachments.js';
import { Inline } from './docx-inline.js';
import type { Styles } from './docx-styles.js';
import { mathText } from './math.js';
import { bodyText, spansText } from './spans.js';
import { child, content, descendants, setting, type XmlElement } from './xml.js';

/** Word allows 63 columns. */
const MAX_COLUMN_SPAN = 63;

/** Reads the blocks of one part of a Word document, as they would be with every tracked change accepted. */
export class Blocks {
  constructor(
    private readonly styles: Styles,
    private readonly attached: Attachments,
    /** Takes each paragraph that has tracked changes, with those marked. */
    private readonly onChange: (line: string) => void,
  ) {}

  /** The lines of a paragraph, a table, or anything that contains them. */
  lines(block: XmlElement): string[] {
    if (block.name === 'p') return this.#paragraph(block);
    if (block.name === 'tbl') return descendants(block, 'tr').flatMap((row) => this.#row(row));
    if (block.name === 'oMath') return [mathText(block)];
    return this.attached.linesOf(block) ?? content(block).flatMap((inner) => this.lines(inner));
  }

  #paragraph(paragraph: XmlElement): string[] {
    const { spans, floating, editors } = new Inline(paragraph, this.styles, this.attached);
    let accepted = spans;
    if (spans.some(({ change }) => change)) {
      const authors = [...editors].filter(Boolean).join(', ');
      this.onChange(oneLine(`${authors && `${authors}: `}${spansText(spans)}`));
      accepted = spans.filter(({ change }) => change !== 'deleted').map((span) => ({ ...span, change: undefined }));
    }
    const text = spansText(accepted).trimEnd();
    const properties = child(paragraph, 'pPr');
    // An empty list item still takes a number, unless it is a tracked deletion.
    const isGone = !text && (child(properties, 'rPr', 'del') ?? child(properties, 'rPr', 'moveFrom'));
    const prefix = isGone ? '' : this.styles.prefix(properties);
    const line = prefix + (prefix.startsWith('#') ? oneLine(text) : bodyText(text));
    return [
      ...(text ? [line] : []),
      ...floating.flatMap((item) => (typeof item === 'string' ? item : this.lines(item))),
    ];
  }

  /** Merged and skipped cells are padded, so that the cells after them stay under their headings. */
  #row(row: XmlElement): string[] {
    const cells = descendants(row, 'tc').flatMap((cell) => [
      this.lines(cell).join(' '),
      ...emptyCells(Number(setting(cell, 'tcPr', 'gridSpan')) - 1),
    ]);
    if (child(row, 'trPr', 'del')) return [];
    return [tableRow([...emptyCells(Number(setting(row, 'trPr', 'gridBefore'))), ...cells])];
  }
}

function emptyCells(count: number): string[] {
  return Array.from({ length: Math.min(count || 0, MAX_COLUMN_SPAN) }, () => '');
}
