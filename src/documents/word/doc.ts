import { CompoundFile } from '../compound-file.js';
import { damaged, encrypted, obsolete } from '../failures.js';
import { isHtml, isOleContainer, isWebArchive } from '../formats/signatures.js';
import type { InputFile } from '../jobs.js';
import { counted } from '../marks.js';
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
  for (const properties of [tableAt(FIB.styles), ...characterProperties(main, tableAt(FIB.characterPages))])
    restyle(properties);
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
function* characterProperties(main: Buffer, index: Buffer): Generator<Buffer> {
  const pages = Math.floor(index.length / 8);
  const numbers = new Set(
    Array.from({ length: pages }, (_, at) => index.readUInt32LE(4 * (pages + 1 + at)) & 0x3fffff),
  );
  for (const number of numbers) {
    const page = main.subarray(number * PAGE_BYTES, (number + 1) * PAGE_BYTES);
    const runs = page.readUInt8(PAGE_BYTES - 1);
    for (const place of new Set(page.subarray(4 * (runs + 1), 5 * runs + 4)))
      if (place > 0) yield page.subarray(2 * place + 1, 2 * place + 1 + page.readUInt8(2 * place));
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
