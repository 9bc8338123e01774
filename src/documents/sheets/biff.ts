import { encrypted } from '../failures.js';
import { type Font, withFonts } from './fonts.js';

/** What the spreadsheet library passes over in an xls file. The records are those of [MS-XLS]. */
export interface XlsExtras {
  /** How many pictures, charts and shapes there are. */
  drawings: Record<string, number>;
  /** The text of cells with raised, lowered or struck-out characters, by `sheet,row,column` from 0. */
  richTexts: Map<string, string>;
}

const RECORD = { password: 0x2f, font: 0x31, more: 0x3c, object: 0x5d, sheet: 0x85, strings: 0xfc, stringCell: 0xfd };
const OBJECT_KINDS: Record<number, string> = { 5: 'chart', 6: 'shape', 8: 'picture' };
const FLAG = { wide: 1, phonetic: 4, rich: 8 };

export function xlsExtras(stream: Buffer, name: string): XlsExtras {
  const extras: XlsExtras = { drawings: {}, richTexts: new Map() };
  const fonts: Font[] = [];
  const sheetStarts = new Map<number, number>();
  const stringParts: Buffer[] = [];
  let strings: Map<number, string> | undefined;
  let [sheet, continued] = [0, 0];
  for (let at = 0; at + 4 <= stream.length; at += 4 + stream.readUInt16LE(at + 2)) {
    const type = stream.readUInt16LE(at);
    const body = stream.subarray(at + 4, at + 4 + stream.readUInt16LE(at + 2));
    if (type === RECORD.password) throw encrypted(name);
    sheet = sheetStarts.get(at) ?? sheet;
    if (type !== RECORD.more) continued = type;
    if (continued === RECORD.strings) stringParts.push(body);
    else if (body.length < 6) continue;
    else if (type === RECORD.sheet) sheetStarts.set(body.readUInt32LE(0), sheetStarts.size);
    // No font has the number 4.
    else if (type === RECORD.font) fonts.push(...(fonts.length === 4 ? [body, body] : [body]));
    else if (type === RECORD.object) {
      const kind = OBJECT_KINDS[body.readUInt16LE(4)];
      if (kind) extras.drawings[kind] = (extras.drawings[kind] ?? 0) + 1;
    } else if (type === RECORD.stringCell) {
      const text = (strings ??= richStrings(stringParts, fonts)).get(body.readUInt32LE(6));
      if (text) extras.richTexts.set(`${sheet},${body.readUInt16LE(0)},${body.readUInt16LE(2)}`, text);
    }
  }
  return extras;
}

/** The shared strings that their fonts change, by index. Characters that go on in the next record say their width anew. */
function richStrings(parts: Buffer[], fonts: Font[]): Map<number, string> {
  const bytes = Buffer.concat(parts);
  let total = 0;
  const ends = parts.map(({ length }) => (total += length));
  const strings = new Map<number, string>();
  for (let [at, index, part] = [8, 0, 0]; at + 9 <= bytes.length; index++) {
    const [length, flags] = [bytes.readUInt16LE(at), bytes.readUInt8(at + 2)];
    at += 3;
    const runCount = flags & FLAG.rich ? bytes.readUInt16LE((at += 2) - 2) : 0;
    const phoneticBytes = flags & FLAG.phonetic ? bytes.readUInt32LE((at += 4) - 4) : 0;
    let text = '';
    for (let width = 1 + (flags & FLAG.wide); ; width = 1 + ((bytes[at++] ?? 0) & FLAG.wide)) {
      while ((ends[part] ?? at) < at) part++;
      const end = Math.min(at + width * (length - text.length), ends[part] ?? at);
      text += bytes.toString(width === 2 ? 'utf16le' : 'latin1', at, (at = end));
      if (text.length >= length || at >= bytes.length) break;
    }
    if (runCount > 0) {
      const rich = withFonts(text, bytes.subarray(at, at + 4 * runCount), fonts);
      if (rich !== text) strings.set(index, rich);
    }
    at += 4 * runCount + phoneticBytes;
  }
  return strings;
}
