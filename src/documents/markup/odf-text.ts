import { bodyText, comment, heading, linked, mark } from '../marks.js';
import { oneLine, tableRow } from '../text-sink.js';
import type { OdfStyles } from './odf-styles.js';
import {
  attributeOf,
  type ChildNode,
  childrenNamed,
  type Element,
  isTag,
  isText,
  listItem,
  nameOf,
  type ParentNode,
  plainText,
} from './tree.js';

/** Tracked deletions, templates, data and what is read through its parent. */
const SKIPPED = new Set(['tracked-changes', 'binary-data', 'forms', 'title', 'desc', 'notes', 'ruby-text', 'number']);
const MAX_REPEATS = 64;
const MAX_LEVEL = 10;

interface ListPlace {
  style: string | undefined;
  counts: number[];
  level: number;
}

/** Renders the elements of an OpenDocument text or slide, with a line feed on each side of a block. */
export class OdfText {
  readonly footnotes: string[] = [];
  readonly comments: string[] = [];
  readonly #headingCounts: number[] = [];
  /** By a list's id and by its style, for the lists that continue it. */
  readonly #listCounts = new Map<string | undefined, number[]>();

  constructor(
    private readonly styles: OdfStyles,
    /** The text of embedded charts and formulas, by their folder. */
    private readonly objects: Map<string, string> = new Map(),
  ) {}

  contentOf(parent: ParentNode | undefined): string {
    return parent?.children.map((node) => this.#render(node)).join('') ?? '';
  }

  #render(node: ChildNode): string {
    if (isText(node)) return node.data.replace(/[ \t\r\n]+/g, ' ');
    if (!isTag(node)) return '';
    const name = nameOf(node);
    const style = attributeOf(node, 'style-name');
    if ((SKIPPED.has(name) && node.name !== 'text:title') || name.endsWith('-source')) return '';
    switch (name) {
      case 'p':
      case 'h':
        return `\n${this.#paragraph(node, style)}\n`;
      case 'span':
        return this.styles.apply('text', style, this.contentOf(node));
      case 'a':
        return linked(this.contentOf(node), attributeOf(node, 'href'));
      case 's':
        return ' '.repeat(repeats(node, 'c'));
      case 'tab':
        return '\t';
      case 'line-break':
        return '\n';
      case 'list':
        return this.#list(node);
      case 'table-row':
        return this.#row(node);
      case 'frame':
        return this.#frame(node);
      case 'note':
        return this.#footnote(node);
      case 'annotation':
        return this.#comment(node);
      default:
        return this.contentOf(node);
    }
  }

  #paragraph(element: Element, style: string | undefined): string {
    const text = this.styles.apply('paragraph', style, this.contentOf(element)).replace(/^ /, '');
    if (nameOf(element) === 'p') return style === 'Title' ? heading(1, text) : bodyText(text);
    const level = Math.min(Number(attributeOf(element, 'outline-level')) || 1, MAX_LEVEL);
    const isInList = element.parent && isTag(element.parent) && nameOf(element.parent).startsWith('list-');
    const isUnnumbered =
      attributeOf(element, 'is-list-header') === 'true' ||
      this.styles.property('paragraph', style, 'list-style-name') === '';
    const label = isInList || isUnnumbered ? '' : this.styles.nextLabel('', this.#headingCounts, level);
    return heading(level, `${label} ${text}`);
  }

  #list(element: Element, outer?: ListPlace): string {
    const style = attributeOf(element, 'style-name') ?? outer?.style;
    const continues =
      attributeOf(element, 'continue-list') ?? (attributeOf(element, 'continue-numbering') === 'true' && `/${style}`);
    const counts = outer?.counts ?? ((continues && this.#listCounts.get(continues)) || []);
    if (!outer) this.#listCounts.set(`/${style}`, counts).set(attributeOf(element, 'id'), counts);
    const place = { style, counts, level: Math.min((outer?.level ?? 0) + 1, MAX_LEVEL) };
    const items = childrenNamed(element, 'list-item', 'list-header').map((item) => {
      const blocks = item.children.filter(isTag);
      // An item that only holds a deeper list has no label of its own.
      const hasLabel = nameOf(item) === 'list-item' && childrenNamed(item, 'p', 'h').length > 0;
      const label = hasLabel ? this.styles.nextLabel(style, counts, place.level, attributeOf(item, 'start-value')) : '';
      const parts = blocks.map((block) => (nameOf(block) === 'list' ? this.#list(block, place) : this.#render(block)));
      return hasLabel ? listItem(label, parts.join('')) : parts.join('').replace(/^(?=[^#\n])/gm, '  ');
    });
    return items.join('');
  }

  #row(element: Element): string {
    const cells = childrenNamed(element, 'table-cell', 'covered-table-cell').flatMap((cell) =>
      Array<string>(repeats(cell, 'number-columns-repeated')).fill(this.contentOf(cell)),
    );
    return cells.join('').trim() && `\n${tableRow(cells)}\n`.repeat(repeats(element, 'number-rows-repeated'));
  }

  /** A frame lists several renderings of one thing, the best first. */
  #frame(element: Element): string {
    const [first] = childrenNamed(element, 'text-box', 'table', 'object', 'object-ole', 'plugin', 'image');
    const description = childrenNamed(element, 'title', 'desc').map(plainText).join(' ');
    if (!first) return '';
    const kind = nameOf(first);
    if (kind === 'image') return mark('picture', description) + this.contentOf(first).trimEnd();
    if (kind === 'text-box' || kind === 'table') {
      const text = this.contentOf(first);
      return attributeOf(element, 'class') === 'title' ? `\n${heading(1, text)}\n` : text;
    }
    const folder = (attributeOf(first, 'href') ?? '').replace(/^\.\/|\/$/g, '');
    return this.objects.get(folder) ?? mark(kind === 'plugin' ? 'media' : 'embedded object', description);
  }

  #comment(element: Element): string {
    const paragraphs = childrenNamed(element, 'p', 'list').map((each) => this.#render(each));
    const author = plainText(childrenNamed(element, 'creator'));
    // On a slide, a comment stands by itself.
    if (element.parent && isTag(element.parent) && nameOf(element.parent) === 'page')
      return `\n${comment(author, paragraphs.join(''))}\n`;
    const number = String(this.comments.length + 1);
    this.comments.push(comment(author, paragraphs.join(''), number));
    return mark(`comment ${number}`);
  }

  #footnote(element: Element): string {
    const label = mark(
      `${attributeOf(element, 'note-class') ?? 'footnote'} ${plainText(childrenNamed(element, 'note-citation'))}`,
    );
    this.footnotes.push(`${label} ${oneLine(this.contentOf(childrenNamed(element, 'note-body')[0]))}`);
    return label;
  }
}

function repeats(element: Element, attribute: string): number {
  return Math.min(Math.max(Number.parseInt(attributeOf(element, attribute) ?? '', 10) || 1, 1), MAX_REPEATS);
}
