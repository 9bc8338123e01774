import { tableRow } from '../text-sink.js';
import type { ParagraphStyles } from './docx-styles.js';
import { attribute, child, content, descendants, setting, type XmlElement } from './xml.js';

/** Word allows 63 columns. */
const MAX_COLUMN_SPAN = 63;

/** The lines of a paragraph, a table, or anything that contains them. */
export function blockLines(block: XmlElement, styles: ParagraphStyles): string[] {
  if (block.name === 'p') return paragraphLines(block, styles);
  if (block.name === 'tbl') return tableLines(block, styles);
  return content(block).flatMap((inner) => blockLines(inner, styles));
}

function paragraphLines(paragraph: XmlElement, styles: ParagraphStyles): string[] {
  const textBoxes: XmlElement[] = [];
  const text = inlineText(paragraph, textBoxes).trimEnd();
  const properties = child(paragraph, 'pPr');
  // An empty list item still takes a number, unless it is a tracked deletion.
  const prefix = text || !child(properties, 'rPr', 'del') ? styles.prefix(properties) : '';
  return [...(text ? [prefix + text] : []), ...textBoxes.flatMap((box) => blockLines(box, styles))];
}

function tableLines(table: XmlElement, styles: ParagraphStyles): string[] {
  return descendants(table, 'tr')
    .filter((row) => !child(row, 'trPr', 'del'))
    .map((row) => tableRow(descendants(row, 'tc').flatMap((cell) => cellColumns(cell, styles))));
}

/** A merged cell is padded, so that the cells after it stay under their headings. */
function cellColumns(cell: XmlElement, styles: ParagraphStyles): string[] {
  const span = Math.min(Number(setting(cell, 'tcPr', 'gridSpan')) || 1, MAX_COLUMN_SPAN);
  return [blockLines(cell, styles).join(' '), ...Array.from({ length: span - 1 }, () => '')];
}

function inlineText(element: XmlElement, textBoxes: XmlElement[]): string {
  switch (element.name) {
    case 't':
      return element.text;
    case 'tab':
    case 'ptab':
      return '\t';
    case 'br':
    case 'cr':
      return '\n';
    case 'noBreakHyphen':
      return '-';
    case 'footnoteReference':
    case 'endnoteReference':
    case 'commentReference':
      return `[${element.name.replace('Reference', '')} ${attribute(element, 'id')}]`;
    case 'txbxContent':
      textBoxes.push(element);
      return '';
    // Properties, tracked deletions and phonetic guides are not part of the text.
    case 'pPr':
    case 'del':
    case 'moveFrom':
    case 'rt':
      return '';
    default:
      return content(element)
        .map((inner) => inlineText(inner, textBoxes))
        .join('');
  }
}
