import type { Source } from '../jobs.js';
import type { TextSink } from '../text-sink.js';
import { blockLines } from './docx-blocks.js';
import { Numbering } from './docx-numbering.js';
import { ParagraphStyles } from './docx-styles.js';
import { OfficePackage, partOfType } from './package.js';
import { attribute, type XmlElement } from './xml.js';

const BLOCKS = ['p', 'tbl', 'AlternateContent'];

export async function readDocx(source: Source, sink: TextSink): Promise<void> {
  const file = await OfficePackage.open(source);
  const main = await file.mainPart('word');
  const related = await file.relationships(main);
  const styles = new ParagraphStyles(
    await file.elements(partOfType(related, 'styles'), 'style'),
    new Numbering(await file.elements(partOfType(related, 'numbering'), 'abstractNum', 'num')),
  );
  const linesOf = (element: XmlElement) => blockLines(element, styles);
  const appendix = (title: string, lines: string[]) => {
    if (lines.length > 0) sink.section(title);
    for (const line of lines) sink.line(line);
  };

  await file.each(main, BLOCKS, (block) => {
    for (const line of linesOf(block)) sink.line(line);
  });

  for (const type of ['footnote', 'endnote', 'comment']) {
    const notes = await file.elements(partOfType(related, `${type}s`), type);
    appendix(
      `${type}s`,
      notes.flatMap((note) => {
        const text = linesOf(note).join(' ').trim();
        const author = attribute(note, 'author');
        return text ? `[${type} ${attribute(note, 'id')}] ${author ? `${author}: ` : ''}${text}` : [];
      }),
    );
  }

  for (const type of ['header', 'footer']) {
    // Sections usually repeat the same header.
    const distinct = new Set<string>();
    for (const { part } of related.filter((relationship) => relationship.type === type)) {
      distinct.add((await file.elements(part, ...BLOCKS)).flatMap(linesOf).join('\n'));
    }
    appendix(`${type}s`, [...distinct].filter(Boolean));
  }
}
