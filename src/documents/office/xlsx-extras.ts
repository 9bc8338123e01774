import { comment } from '../marks.js';
import { columnName, textOf } from '../sheets/values.js';
import { oneLine } from '../text-sink.js';
import { Attachments, mark } from './attachments.js';
import { type OfficePackage, partOfType, type Relationship } from './package.js';
import { shapeLines } from './shapes.js';
import { richText, textContent } from './xlsx-cells.js';
import { child, isTrue, type XmlElement } from './xml.js';

const MAX_COLUMN = 16_384;
const UNREAD_PARTS = new Map([
  ['oleObject', 'embedded object'],
  ['package', 'embedded object'],
  ['control', 'form control'],
  ['ctrlProp', 'form control'],
]);
/** The codes for sections, fonts, colours, page numbers and the like. Two ampersands stand for one. */
const PRINT_CODE = /&(?:"[^"]*"|K[\w+-]{6}|\d+|[A-Z&])/g;

/** All that a sheet holds beside its cells: links, comments, charts, pictures, text boxes and print headers. */
export async function* sheetExtras(
  file: OfficePackage,
  workbookRelated: Relationship[],
  sheetPart: string,
  annotations: XmlElement[],
): AsyncGenerator<string> {
  const related = await file.relationships(sheetPart);
  const named = (name: string) => annotations.filter((element) => element.name === name);

  const hidden = named('col').filter(({ attributes }) => isTrue(attributes.hidden));
  if (hidden.length > 0) yield `(hidden columns: ${hidden.map(columnRange).join(', ')})`;

  const links = await Attachments.of(file, sheetPart);
  for (const link of named('hyperlink')) {
    const { ref, location } = link.attributes;
    const target = (links.target(link) ?? '') + (location ? `#${location}` : '');
    if (target) yield oneLine(`[link ${ref}] ${target}`);
  }

  yield* await commentLines(file, workbookRelated, related);

  for (const { type, part } of related) {
    const unread = UNREAD_PARTS.get(type);
    if (unread) yield mark(unread);
    if (type !== 'drawing') continue;
    const attached = await Attachments.of(file, part);
    for (const drawing of await file.elements(part, 'wsDr')) yield* shapeLines(drawing, attached);
  }

  for (const { name, text } of named('headerFooter').flatMap(({ children }) => children)) {
    const words = text.replace(PRINT_CODE, (code) => (code === '&&' ? '&' : /^&[LCRPNDTFA]$/.test(code) ? ' ' : ''));
    // A spreadsheet program's own footer is "Page" and a number.
    if (!/^[\s\p{P}]*(?:page)?[\s\p{P}]*(?:of)?\s*$/iu.test(words.replace(/\s+/g, ' ').slice(0, 255)))
      yield `${name.endsWith('Header') ? 'Header' : 'Footer'}: ${oneLine(words)}`;
  }
}

function columnRange({ attributes: { min, max } }: XmlElement): string {
  return [...new Set([min, max])].map((column) => columnName(Math.min(Number(column), MAX_COLUMN))).join('-');
}

async function commentLines(file: OfficePackage, shared: Relationship[], related: Relationship[]): Promise<string[]> {
  const threads = await file.elements(partOfType(related, 'threadedComment'), 'threadedComment');
  const people = threads.length > 0 ? await file.elements(partOfType(shared, 'person'), 'person') : [];
  const names = new Map(people.map(({ attributes }) => [attributes.id, attributes.displayName]));
  const threaded = new Set(threads.map(({ attributes }) => attributes.ref));
  const older = await file.elements(partOfType(related, 'comments'), 'author', 'comment');
  const authors = older.filter(({ name }) => name === 'author');
  // Each thread is also stored as a note, for older programs.
  const notes = older.filter(({ name, attributes }) => name === 'comment' && !threaded.has(attributes.ref));
  return [
    ...notes.map((note) => {
      const text = textOf(textContent(richText(child(note, 'text') ?? note)));
      return comment(authors[Number(note.attributes.authorId)]?.text, text, note.attributes.ref);
    }),
    ...threads.map((entry) =>
      comment(names.get(entry.attributes.personId), child(entry, 'text')?.text ?? '', entry.attributes.ref),
    ),
  ];
}
