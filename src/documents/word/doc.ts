import { CompoundFile } from '../compound-file.js';
import { damaged, encrypted, obsolete } from '../failures.js';
import { isHtml, isOleContainer, isWebArchive } from '../formats/signatures.js';
import type { InputFile } from '../jobs.js';
import { counted } from '../marks.js';
import { shifted } from '../office/docx-styles.js';
import type { LineWriter } from '../text-sink.js';
import { convert } from './anydoc.js';
import { withAllStories } from './doc-stories.js';

/** Offsets in the File Information Block of [MS-DOC]. A table is given by its offset and then its length. */
const FIB = { magic: 0, flags: 0x0a, styles: 0xa2, characterPages: 0xfa, shapes: 0x1da };
const WORD_97 = 0xa5ec;
const IS_ENCRYPTED = 0x0100;
const USES_TABLE_1 = 0x0200;
const PAGE_BYTES = 512;
const SHAPE_BYTES = 30;

/** Codes of character properties, each with an operand of one byte. */
const SPRM = {
  deleted: 0x0800,
  bold: 0x0835,
  italic: 0x0836,
  strike: 0x0837,
  outline: 0x0838,
  script: 0x2a48,
  doubleStrike: 0x2a53,
};

/** The property that moves text up by a signed number of half points, in two bytes. */
const POSITION = 0x4845;
/** By the top three bits of a property's code. At 0, the operand's first byte gives the length of its rest. */
const OPERAND_BYTES = [1, 1, 2, 4, 2, 2, 0, 3];

/** A list of character properties, and the stored text of each run that has it. */
interface Formatting {
  properties: Buffer;
  runs: Buffer[];
}

export async function readDoc(source: InputFile, sink: LineWriter): Promise<void> {
  const { bytes, name } = source;
  if (isWebArchive(bytes)) return (await import('../mail/eml.js')).readEml(source, sink);
  if (isHtml(bytes)) return (await import('../markup/html.js')).readHtml(source, sink);
  if (!isOleContainer(bytes))
    throw [0xa59b, 0xa5db].includes((bytes[0] ?? 0) | ((bytes[1] ?? 0) << 8))
      ? obsolete(name, 'Word 1 or 2')
      : damaged(name);

  const file = new CompoundFile(bytes);
  const main = file.stream('WordDocument');
  if (!main) throw damaged(name);
  if (main.readUInt16LE(FIB.flags) & IS_ENCRYPTED) throw encrypted(name);
  if (main.readUInt16LE(FIB.magic) !== WORD_97) throw obsolete(name, 'Word 6 or 95');
  const tableName = main.readUInt16LE(FIB.flags) & USES_TABLE_1 ? '1Table' : '0Table';
  const table = file.stream(tableName);
  if (!table) throw damaged(name);

  const tableAt = (field: number): Buffer =>
    table.subarray(main.readUInt32LE(field)).subarray(0, main.readUInt32LE(field + 4));
  restyle(tableAt(FIB.styles));
  for (const formatting of formattings(main, tableAt(FIB.characterPages))) {
    restyle(formatting.properties);
    restyleShift(formatting);
  }
  const copy = withAllStories(main, table, name);
  const prepared = CompoundFile.of({ WordDocument: copy.main, [tableName]: copy.table, Data: file.stream('Data') });
  const pictures = copy.pictures - convert(prepared, 'doc', name, sink).pictures;
  const shapes = Math.floor(tableAt(FIB.shapes).length / SHAPE_BYTES);
  const objects = file.paths.filter((path) => /^objectpool\/[^/]+\/$/.test(path)).length;
  if (pictures > 0 || shapes + objects > 0) sink.section('not shown');
  if (pictures > 0) sink.line(counted(pictures, 'picture'));
  if (shapes > 0) sink.line(counted(shapes, 'floating picture or shape', 'floating pictures or shapes'));
  if (objects > 0) sink.line(counted(objects, 'embedded object'));
}

/** Each page starts with the ranges of its runs and the places of their properties, and ends with their count. */
function* formattings(main: Buffer, index: Buffer): Generator<Formatting> {
  const pages = Math.floor(index.length / 8);
  const numbers = new Set(
    Array.from({ length: pages }, (_, at) => index.readUInt32LE(4 * (pages + 1 + at)) & 0x3fffff),
  );
  for (const number of numbers) {
    const page = main.subarray(number * PAGE_BYTES, (number + 1) * PAGE_BYTES);
    const runs = page.readUInt8(PAGE_BYTES - 1);
    const byPlace = new Map<number, Formatting>();
    for (const [run, place] of page.subarray(4 * (runs + 1), 5 * runs + 4).entries()) {
      if (place === 0) continue;
      const properties = page.subarray(2 * place + 1, 2 * place + 1 + page.readUInt8(2 * place));
      if (!byPlace.has(place)) byPlace.set(place, { properties, runs: [] });
      byPlace.get(place)?.runs.push(main.subarray(page.readUInt32LE(4 * run), page.readUInt32LE(4 * run + 4)));
    }
    yield* byPlace.values();
  }
}

/** Changes properties in place to those that the converter keeps; see `SECTION_START`. A deletion shows as struck out. */
function restyle(properties: Buffer): void {
  for (let at = 0; at + 3 <= properties.length; at++) {
    const [code, operand] = [properties.readUInt16LE(at), properties.readUInt8(at + 2)];
    const set = (newCode: number, newOperand: number): void => {
      at = properties.writeUInt8(newOperand, properties.writeUInt16LE(newCode, at)) - 1;
    };
    const isOn = operand === 1 || operand === 0x81;
    if ((code === SPRM.bold || code === SPRM.italic) && isOn) set(SPRM.outline, 0);
    else if ((code === SPRM.deleted || code === SPRM.doubleStrike) && isOn) set(SPRM.strike, 1);
    else if (code === SPRM.script && operand <= 2) set(operand === 2 ? SPRM.italic : SPRM.bold, Math.min(operand, 1));
  }
}

/** Turns a move up or down into what stands for a superscript or subscript. It goes last, so nothing overrides it. */
function restyleShift({ properties, runs }: Formatting): void {
  for (let at = 0; at + 4 <= properties.length; ) {
    const code = properties.readUInt16LE(at);
    if (code !== POSITION) {
      at += 2 + (OPERAND_BYTES[code >> 13] || 1 + properties.readUInt8(at + 2));
      continue;
    }
    // A run has one byte a character, or two.
    const texts = runs.map((run) => run.toString(run.includes(0) ? 'utf16le' : 'latin1'));
    const script = texts.map((text) => shifted(text, properties.readInt16LE(at + 2))).find(Boolean);
    if (!script) return;
    const end = properties.copyWithin(at, at + 4).length - 4;
    // The byte that is left over is too short to be a property.
    properties.writeUInt16LE(1, properties.writeUInt16LE(script === 'super' ? SPRM.bold : SPRM.italic, end));
    return;
  }
}
