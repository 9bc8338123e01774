import { damaged } from '../failures.js';
import type { InputFile } from '../jobs.js';
import { type LineWriter, oneLine } from '../text-sink.js';
import { Attachments } from './attachments.js';
import { paragraphText } from './drawing-text.js';
import { OfficePackage, partOfType } from './package.js';
import { placeholderOf, shapeLines } from './shapes.js';
import { attribute, child, descendants, type XmlElement } from './xml.js';

type Authors = Map<string | undefined, string | undefined>;

export async function readPptx(source: InputFile, sink: LineWriter): Promise<void> {
  const file = await OfficePackage.open(source);
  const main = await file.mainPart('ppt');
  const shared = await file.relationships(main);
  const parts = new Map(shared.map(({ id, part }) => [id, part]));
  const people = [
    ...(await file.elements(partOfType(shared, 'commentAuthors'), 'cmAuthor')),
    ...(await file.elements(partOfType(shared, 'authors'), 'author')),
  ];
  const authors: Authors = new Map(people.map(({ attributes }) => [attributes.id, attributes.name]));
  // Later lists belong to sections, and repeat the slides.
  const slides = (await file.elements(main, 'sldIdLst'))[0]?.children ?? [];
  let lastFooter = '';

  for (const [index, slide] of slides.entries()) {
    const part = parts.get(attribute(slide, 'id') ?? '');
    if (!part) throw damaged(source.name);
    sink.section(`slide ${index + 1}`);
    const attached = await Attachments.of(file, part);
    await file.each(part, ['sld'], (root) => {
      if (['0', 'false'].includes(root.attributes.show ?? '')) sink.line('(hidden slide)');
      for (const line of shapeLines(root, attached)) sink.line(line);
      const footer = textOf(descendants(root, 'sp').filter((shape) => placeholderOf(shape) === 'ftr'));
      if (footer && footer !== lastFooter) sink.line(`Footer: ${footer}`);
      lastFooter = footer;
    });

    const related = await file.relationships(part);
    const notesPart = partOfType(related, 'notesSlide');
    if (notesPart) {
      const inNotes = await Attachments.of(file, notesPart);
      const notes = (await file.elements(notesPart, 'spTree')).flatMap((tree) => shapeLines(tree, inNotes));
      if (notes.length > 0) sink.line(`Speaker notes: ${notes.join('\n')}`);
    }
    for (const comments of related.filter(({ type }) => type === 'comments')) {
      for (const comment of await file.elements(comments.part, 'cm'))
        for (const entry of [comment, ...descendants(comment, 'reply')]) sink.line(commentLine(entry, authors));
    }
  }
}

function textOf(elements: XmlElement[]): string {
  const paragraphs = elements.flatMap((element) => descendants(element, 'p'));
  return oneLine(paragraphs.map((paragraph) => paragraphText(paragraph)).join(' '));
}

function commentLine(comment: XmlElement, authors: Authors): string {
  const text = child(comment, 'text')?.text ?? textOf(comment.children.filter(({ name }) => name === 'txBody'));
  const author = authors.get(comment.attributes.authorId);
  return oneLine(`[${comment.name === 'reply' ? 'reply' : 'comment'}] ${author ? `${author}: ` : ''}${text}`);
}
