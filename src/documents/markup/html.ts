import type { InputFile } from '../jobs.js';
import { bodyText, heading, linked, mark } from '../marks.js';
import { ordinal } from '../ordinal.js';
import { type LineWriter, tableRow } from '../text-sink.js';
import { asBuffer } from '../zip.js';
import { ClassStyles } from './css.js';
import { mathText } from './math.js';
import {
  allNamed,
  type ChildNode,
  childrenNamed,
  decodeMarkup,
  type Element,
  isTag,
  isText,
  linesIn,
  listItem,
  nameOf,
  type ParentNode,
  parseHtml,
  plainText,
  writeLines,
} from './tree.js';

const UNSEEN = new Set(['script', 'style', 'title', 'template', 'xml']);
const BLOCKS = new Set(
  `address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure footer form
  header hr li main nav p section summary table td th`.split(/\s+/),
);
const MEDIA = new Set(['audio', 'video', 'object', 'embed', 'iframe']);
const MAX_SPAN = 64;
/** Stands for a space that must survive the trimming of lines. */
const KEPT_SPACE = '\0';

export async function readHtml({ bytes }: InputFile, sink: LineWriter): Promise<void> {
  writeLines(htmlText(await decodeMarkup(asBuffer(bytes))), sink);
}

/** What a browser would show, with a line for each block. */
export function htmlText(html: string, styles = new ClassStyles()): string {
  const page = parseHtml(html.replaceAll(KEPT_SPACE, ''));
  styles.add(plainText(allNamed(page, 'style')));
  return linesIn(tidy(contentOf(page, styles)).replaceAll(KEPT_SPACE, ' ')).join('\n');
}

function tidy(text: string): string {
  return text.replace(/ {2,}/g, ' ').replace(/^ /gm, '');
}

function keepIndents(text: string): string {
  return text.replace(/^ +/gm, (spaces) => KEPT_SPACE.repeat(spaces.length));
}

function contentOf(parent: ParentNode, styles: ClassStyles): string {
  return parent.children.map((node) => render(node, styles)).join('');
}

function render(node: ChildNode, styles: ClassStyles): string {
  if (isText(node)) return node.data.replace(/[ \t\r\n\f]+/g, ' ');
  if (!isTag(node) || UNSEEN.has(node.name)) return '';
  const name = nameOf(node);
  if (name === 'br') return '\n';
  if (name === 'img' || name === 'svg') return mark('picture', node.attribs.alt);
  if (MEDIA.has(name)) return mark(name, node.attribs.title);
  if (name === 'math') return mathText(node);
  if (name === 'pre') return `\n${bodyText(contentOfPre(node, styles)).replaceAll(' ', KEPT_SPACE)}\n`;
  if (name === 'ol' || name === 'ul') return list(node, styles);
  if (name === 'tr') return row(node, styles);

  const content = styles.apply(node, contentOf(node, styles));
  if (/^h[1-6]$/.test(name)) return `\n${heading(Number(name[1]), content)}\n`;
  // A link without a scheme leads to another part of the same book or message.
  if (name === 'a' && /^\w+:/.test(node.attribs.href ?? '')) return linked(content, node.attribs.href);
  if (name === 'p') return `\n${bodyText(content.trimStart())}\n`;
  return BLOCKS.has(name) ? `\n${content}\n` : content;
}

function contentOfPre(parent: ParentNode, styles: ClassStyles): string {
  const part = (node: ChildNode): string =>
    isTag(node) && !['br', 'sup', 'sub', 'img'].includes(node.name)
      ? contentOfPre(node, styles)
      : isTag(node)
        ? render(node, styles)
        : plainText(node);
  return parent.children.map(part).join('');
}

function list(element: Element, styles: ClassStyles): string {
  let next = Number(element.attribs.start ?? 1);
  const items = element.children.map((node) => {
    if (!isTag(node) || node.name !== 'li') return render(node, styles);
    next = Number(node.attribs.value ?? next);
    const label = element.name === 'ol' ? `${ordinal(next++, element.attribs.type)}.` : '-';
    return keepIndents(listItem(label, tidy(contentOf(node, styles))));
  });
  return items.join('');
}

/** Mail is laid out with tables inside tables, which hold no data. */
function row(element: Element, styles: ClassStyles): string {
  const cells = childrenNamed(element, 'td', 'th');
  if (cells.length < 2 || allNamed(element, 'table').length > 0) return contentOf(element, styles);
  const texts = cells.flatMap((cell) => {
    const span = Math.min(Number.parseInt(cell.attribs.colspan ?? '', 10) || 1, MAX_SPAN);
    return [contentOf(cell, styles), ...Array.from({ length: span - 1 }, () => '')];
  });
  return texts.join('').trim() && `\n${tableRow(texts).replaceAll('|  |', `|${KEPT_SPACE} |`)}\n`;
}
