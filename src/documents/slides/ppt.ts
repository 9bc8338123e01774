import { CompoundFile } from '../compound-file.js';
import { damaged, encrypted, obsolete } from '../failures.js';
import type { InputFile } from '../jobs.js';
import { comment, mark } from '../marks.js';
import { writeLines } from '../markup/tree.js';
import { type LineWriter, oneLine, tableRow } from '../text-sink.js';
import { kindOf, NOTES_TEXT, textOf } from './ppt-text.js';
import { childOf, childrenOf, findAll, type PptRecord, recordAt, startingAt, stringOf, TYPE } from './records.js';

const ENCRYPTED_TOKEN = 0xf3d1c4df;
const LIST = { slides: 0, notes: 2 };
const PROPERTY = { wordArt: 0x00c0, picture: 0x0104, table: 0x039f };
const IS_HIDDEN = 0x4;
const [DATE, HEADER, FOOTER] = [0, 1, 2];

/** A slide or a page of notes. The text of its placeholders may be kept apart from its shapes, in the outline. */
interface Page {
  id: number;
  record: PptRecord;
  outline: PptRecord[][];
}

/** Reads a PowerPoint 97-2003 file. */
export async function readPpt({ bytes, name }: InputFile, sink: LineWriter): Promise<void> {
  const file = new CompoundFile(bytes);
  const [stream, user] = [file.stream('PowerPoint Document'), file.stream('Current User')];
  if (file.stream('PersistentStorage Directory') || file.stream('PP40')) throw obsolete(name, 'PowerPoint 95 or older');
  if (!stream || !user) throw damaged(name);
  if (user.readUInt32LE(12) === ENCRYPTED_TOKEN || file.stream('EncryptedSummary')) throw encrypted(name);

  const lastEdit = user.readUInt32LE(16);
  const offsets = currentOffsets(stream, lastEdit);
  const objectOf = (id: number): PptRecord => recordAt(stream, offsets.get(id) ?? -1);
  const document = objectOf(recordAt(stream, lastEdit).body.readUInt32LE(16));
  const pagesOf = (list: number): Page[] =>
    startingAt(TYPE.slidePersist, childrenOf(childOf(document, TYPE.slideList, list))).flatMap(([first, ...rest]) =>
      first
        ? {
            id: first.body.readUInt32LE(12),
            record: objectOf(first.body.readUInt32LE(0)),
            outline: startingAt(TYPE.textHeader, rest),
          }
        : [],
    );
  const links = new Map(
    findAll(document, TYPE.hyperlink).map((link) => [
      childOf(link, TYPE.hyperlinkId)?.body.readUInt32LE(0) ?? -1,
      stringOf(link, 1),
    ]),
  );
  const notes = new Map(pagesOf(LIST.notes).map((page) => [page.id, page]));

  for (const [index, slide] of pagesOf(LIST.slides).entries()) {
    sink.section(`slide ${index + 1}`);
    if ((childOf(slide.record, TYPE.showInfo)?.body.readUInt16LE(10) ?? 0) & IS_HIDDEN) sink.line('(hidden slide)');
    for (const group of findAll(childOf(slide.record, TYPE.drawing), TYPE.group))
      writeLines(groupText(group, slide, links), sink);
    writeLines(stringOf(childOf(slide.record, TYPE.headersAndFooters), FOOTER), sink);
    for (const each of findAll(slide.record, TYPE.comment)) sink.line(comment(stringOf(each, 0), stringOf(each, 1)));

    const page = notes.get(childOf(slide.record, TYPE.slideAtom)?.body.readUInt32LE(16) ?? 0);
    const texts = page ? findAll(page.record, TYPE.shape).map((shape) => textRecordsOf(shape, page)) : [];
    const spoken = oneLine(
      texts.map((records) => (kindOf(records) === NOTES_TEXT ? textOf(records, links) : '')).join('\n'),
    );
    if (spoken) sink.line(`Speaker notes: ${spoken}`);
  }

  const margins = childrenOf(document).filter(({ type }) => type === TYPE.headersAndFooters);
  const texts = new Set(
    margins.flatMap((each) => [DATE, HEADER, FOOTER].flatMap((part) => oneLine(stringOf(each, part)) || [])),
  );
  if (texts.size > 0) sink.section('headers and footers');
  for (const text of texts) sink.line(text);
}

/** Each save appends what changed and a directory of it, so the stream also holds text that has been deleted. */
function currentOffsets(stream: Buffer, lastEdit: number): Map<number, number> {
  const offsets = new Map<number, number>();
  const edits = new Set([lastEdit]);
  for (const at of edits) {
    const edit = recordAt(stream, at).body;
    const directory = recordAt(stream, edit.readUInt32LE(12)).body;
    for (let entry = 0; entry < directory.length; ) {
      const header = directory.readUInt32LE(entry);
      entry += 4;
      for (let id = header & 0xfffff, left = header >>> 20; left > 0; id++, left--, entry += 4)
        if (!offsets.has(id)) offsets.set(id, directory.readUInt32LE(entry));
    }
    if (edit.readUInt32LE(8) > 0) edits.add(edit.readUInt32LE(8));
  }
  return offsets;
}

/** A group's first shape describes the group itself. */
function groupText(group: PptRecord, page: Page, links: Map<number, string>): string {
  const [own, ...members] = childrenOf(group);
  const render = (member: PptRecord): string => {
    if (member.type === TYPE.group) return groupText(member, page, links);
    const isObject = findAll(member, TYPE.objectReference).length > 0;
    const left = isObject ? mark('embedded object') : hasProperty(member, PROPERTY.picture) ? mark('picture') : '';
    if (hasProperty(member, PROPERTY.wordArt)) return mark('WordArt');
    return `${left}\n${textOf(textRecordsOf(member, page), links)}`;
  };
  return (hasProperty(own, PROPERTY.table) ? tableOf(members, render) : members.map(render)).join('\n');
}

/** A table is a group of rectangles and lines; only their places tell the rows and columns. */
function tableOf(members: PptRecord[], render: (cell: PptRecord) => string): string[] {
  const cells = members.flatMap((member) => {
    const anchor = childOf(member, TYPE.childAnchor)?.body;
    const [left = 0, top = 0, right = 0, bottom = 0] = [0, 4, 8, 12].map((at) => anchor?.readInt32LE(at));
    return right > left && bottom > top ? { left, top, text: render(member) } : [];
  });
  const places = (side: 'left' | 'top'): number[] =>
    [...new Set(cells.map((cell) => cell[side]))].sort((a, b) => a - b);
  const texts = new Map<string, string>();
  for (const { left, top, text } of cells) texts.set(`${left},${top}`, (texts.get(`${left},${top}`) ?? '') + text);
  const lefts = places('left');
  return places('top').map((top) => tableRow(lefts.map((left) => texts.get(`${left},${top}`) ?? '')));
}

function textRecordsOf(shape: PptRecord, { outline }: Page): PptRecord[] {
  const box = childOf(shape, TYPE.textBox);
  const reference = childOf(box, TYPE.outlineTextReference);
  return (reference ? outline[reference.body.readUInt32LE(0)] : startingAt(TYPE.textHeader, childrenOf(box))[0]) ?? [];
}

function hasProperty(shape: PptRecord | undefined, id: number): boolean {
  const tables = childrenOf(shape).filter(({ type }) => type === TYPE.properties || type === TYPE.moreProperties);
  return tables.some(({ instance: count, body }) => {
    for (let at = 0; at < 6 * count && at + 6 <= body.length; at += 6)
      if ((body.readUInt16LE(at) & 0x3fff) === id) return body.readUInt32LE(at + 2) !== 0;
    return false;
  });
}
