import { damaged } from '../failures.js';
import type { Source } from '../jobs.js';
import { type TextSink, tableRow } from '../text-sink.js';
import { OfficePackage, partOfType } from './package.js';
import { attribute, child, content, descendants, type XmlElement } from './xml.js';

/** Placeholders that repeat on every slide and say nothing about this one. */
const FURNITURE = ['sldNum', 'sldImg', 'dt', 'hdr', 'ftr'];
const MAX_INDENT = 8;

export async function readPptx(source: Source, sink: TextSink): Promise<void> {
  const file = await OfficePackage.open(source);
  const main = await file.mainPart('ppt');
  const parts = new Map((await file.relationships(main)).map(({ id, part }) => [id, part]));
  // Later lists belong to sections, and repeat the slides.
  const slides = (await file.elements(main, 'sldIdLst'))[0]?.children ?? [];

  for (const [index, slide] of slides.entries()) {
    const part = parts.get(attribute(slide, 'id') ?? '');
    if (!part) throw damaged(source.name);
    sink.section(`slide ${index + 1}`);
    await file.each(part, ['sld'], (root) => {
      if (['0', 'false'].includes(root.attributes.show ?? '')) sink.line('(hidden slide)');
      for (const line of shapeLines(root)) sink.line(line);
    });

    const related = await file.relationships(part);
    for (const diagram of related.filter(({ type }) => type === 'diagramData')) {
      for (const line of (await file.elements(diagram.part, 'p')).flatMap(shapeLines)) sink.line(line);
    }
    const notes = (await file.elements(partOfType(related, 'notesSlide'), 'spTree')).flatMap(shapeLines);
    if (notes.length > 0) sink.line(`Speaker notes: ${notes.join('\n')}`);
  }
}

function shapeLines(element: XmlElement): string[] {
  if (element.name === 'p') return paragraphLines(element);
  if (element.name === 'tr') return [tableRow(descendants(element, 'tc').map((cell) => shapeLines(cell).join(' ')))];
  const placeholder = child(element, 'nvSpPr', 'nvPr', 'ph')?.attributes.type ?? '';
  if (FURNITURE.includes(placeholder)) return [];
  const lines = content(element).flatMap(shapeLines);
  return ['title', 'ctrTitle'].includes(placeholder) && lines.length > 0 ? [`# ${lines.join(' ')}`] : lines;
}

function paragraphLines(paragraph: XmlElement): string[] {
  const runs = descendants(paragraph, 't', 'br').map((run) => (run.name === 'br' ? '\n' : run.text));
  const text = runs.join('').trim();
  const indent = Math.min(Number(child(paragraph, 'pPr')?.attributes.lvl) || 0, MAX_INDENT);
  return text ? ['  '.repeat(indent) + text] : [];
}
