import type { InputFile } from '../jobs.js';
import type { LineWriter } from '../text-sink.js';
import { Attachments } from './attachments.js';
import { Blocks } from './docx-blocks.js';
import { Numbering } from './docx-numbering.js';
import { Styles } from './docx-styles.js';
import { OfficePackage, partOfType } from './package.js';
import { attribute } from './xml.js';

const BLOCKS = ['p', 'tbl', 'AlternateContent', 'oMath', 'altChunk'];

export async function readDocx(source: InputFile, sink: LineWriter): Promise<void> {
  const file = await OfficePackage.open(source);
  const main = await file.mainPart('word');
  const related = await file.relationships(main);
  const styles = new Styles(
    await file.elements(partOfType(related, 'styles'), 'style'),
    new Numbering(await file.elements(partOfType(related, 'numbering'), 'abstractNum', 'num')),
  );
  const changes: string[] = [];
  const blocksOf = async (part: string) =>
    new Blocks(styles, await Attachments.of(file, part), (line) => changes.push(line));
  const appendix = (title: string, lines: string[]) => {
    if (lines.length > 0) sink.section(title);
    for (const line of lines) sink.line(line);
  };

  const body = await blocksOf(main);
  await file.each(main, BLOCKS, (block) => {
    for (const line of body.lines(block)) sink.line(line);
  });

  for (const type of ['footnote', 'endnote', 'comment']) {
    const part = partOfType(related, `${type}s`);
    if (!part) continue;
    const blocks = await blocksOf(part);
    const notes = await file.elements(part, type);
    appendix(
      `${type}s`,
      notes.flatMap((note) => {
        const text = blocks.lines(note).join(' ').trim();
        const author = attribute(note, 'author');
        return text ? `[${type} ${attribute(note, 'id')}] ${author ? `${author}: ` : ''}${text}` : [];
      }),
    );
  }

  for (const type of ['header', 'footer']) {
    // Sections usually repeat the same header.
    const distinct = new Set<string>();
    for (const { part } of related.filter((relationship) => relationship.type === type)) {
      const blocks = await blocksOf(part);
      distinct.add((await file.elements(part, ...BLOCKS)).flatMap((block) => blocks.lines(block)).join('\n'));
    }
    appendix(`${type}s`, [...distinct].filter(Boolean));
  }

  appendix('tracked changes', changes);
  if (changes.length > 0)
    sink.note('The text reads as if its tracked changes were accepted; they are listed at the end.');
}
