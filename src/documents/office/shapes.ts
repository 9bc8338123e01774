import { oneLine, tableRow } from '../text-sink.js';
import { type Attachments, describe, mark } from './attachments.js';
import { spell } from './docx-numbering.js';
import { paragraphText } from './drawing-text.js';
import { bodyText } from './spans.js';
import { child, content, descendants, isTrue, type XmlElement } from './xml.js';

/** Placeholders that repeat on every slide and say nothing about this one. */
const FURNITURE = ['sldNum', 'sldImg', 'dt', 'hdr', 'ftr'];
const MAX_INDENT = 8;
const NUMBER_FORMATS: Record<string, string> = {
  alphaLc: 'lowerLetter',
  alphaUc: 'upperLetter',
  romanLc: 'lowerRoman',
  romanUc: 'upperRoman',
};

export function placeholderOf(shape: XmlElement): string {
  return child(shape, 'nvSpPr', 'nvPr', 'ph')?.attributes.type ?? '';
}

/** The lines of the shapes on a slide or over a sheet. */
export function shapeLines(element: XmlElement, attached: Attachments, outerDescription = ''): string[] {
  if (element.name === 'txBody') return textLines(descendants(element, 'p'), attached);
  if (element.name === 'p') return textLines([element], attached);
  if (element.name === 'tr')
    return [tableRow(descendants(element, 'tc').map((cell) => shapeLines(cell, attached).join(' ')))];
  const placeholder = placeholderOf(element);
  if (FURNITURE.includes(placeholder)) return [];

  const nonVisual = element.children.find(({ name }) => /^nv\w+Pr$/.test(name));
  const properties = child(nonVisual, 'cNvPr');
  const description = describe(properties) || outerDescription;
  const lines =
    attached.linesOf(element, description) ??
    content(element).flatMap((inner) => shapeLines(inner, attached, description));
  if (['title', 'ctrTitle'].includes(placeholder) && lines.length > 0) return [`# ${oneLine(lines.join(' '))}`];
  // A frame around nothing known holds something that this reader cannot show.
  if (lines.length === 0 && element.name === 'graphicFrame') lines.push(mark('object', description));
  if (lines.length === 0 && describe(properties)) lines.push(mark('shape', description));
  const target = attached.target(child(properties, 'hlinkClick'));
  if (target) lines.push(mark('link', target));
  return lines.length > 0 && isTrue(properties?.attributes.hidden) ? [mark('hidden', lines.join(' '))] : lines;
}

function textLines(paragraphs: XmlElement[], attached: Attachments): string[] {
  const counters: (number | undefined)[] = [];
  return paragraphs.flatMap((paragraph) => {
    const text = paragraphText(paragraph, (link) => attached.target(link));
    if (!text) return [];
    const level = Math.max(0, Math.min(Math.trunc(Number(child(paragraph, 'pPr')?.attributes.lvl)) || 0, MAX_INDENT));
    const numbering = child(paragraph, 'pPr', 'buAutoNum')?.attributes;
    const count = numbering && (counters[level] ?? (Number(numbering.startAt) || 1) - 1) + 1;
    counters.length = level;
    counters[level] = count;
    const label = count ? `${spell(count, NUMBER_FORMATS[numbering?.type?.slice(0, 7) ?? ''])}. ` : '';
    return '  '.repeat(level) + label + bodyText(text);
  });
}
