import type { ZipPackage } from '../zip-package.js';
import { withFonts } from './fonts.js';

const [STRINGS, STYLES] = ['xl/sharedStrings.bin', 'xl/styles.bin'];
/** From [MS-XLSB]. */
const RECORD = { string: 19, font: 43 };
const SCRIPT_IN_FONT = 6;
const IS_RICH = 1;

/** The parts to replace, so that raised, lowered and struck-out characters show in the shared strings themselves. */
export async function markedXlsbParts(file: ZipPackage): Promise<Record<string, Buffer>> {
  if (!file.has(STRINGS) || !file.has(STYLES)) return {};
  const fonts = [...recordsOf(await file.read(STYLES))].flatMap(({ type, body }) =>
    type === RECORD.font ? [body] : [],
  );
  const strings = await file.read(STRINGS);
  const parts: Buffer[] = [];
  let copied = 0;
  for (const { type, body, start, end } of recordsOf(strings)) {
    if (type !== RECORD.string || !((body[0] ?? 0) & IS_RICH)) continue;
    const textEnd = 5 + 2 * body.readUInt32LE(1);
    const text = body.toString('utf16le', 5, textEnd);
    const rich = withFonts(
      text,
      body.subarray(textEnd + 4).subarray(0, 4 * body.readUInt32LE(textEnd)),
      fonts,
      SCRIPT_IN_FONT,
    );
    if (rich === text) continue;
    const size = 5 + 2 * rich.length;
    const header = Buffer.from([type, size | 0x80, (size >> 7) | 0x80, size >> 14, 0, 0, 0, 0, 0]);
    header.writeUInt32LE(rich.length, 5);
    parts.push(strings.subarray(copied, start), header, Buffer.from(rich, 'utf16le'));
    copied = end;
  }
  return copied > 0 ? { [STRINGS]: Buffer.concat([...parts, strings.subarray(copied)]) } : {};
}

/** A record's type and size each take seven bits from every byte, for as long as the eighth is set. */
function* recordsOf(bytes: Buffer): Generator<{ type: number; body: Buffer; start: number; end: number }> {
  let at = 0;
  const next = (): number => {
    const byte = bytes.readUInt8(at++);
    return byte < 0x80 ? byte : (byte & 0x7f) + 0x80 * next();
  };
  while (at < bytes.length) {
    const [start, type, size] = [at, next(), next()];
    yield { type, body: bytes.subarray(at, (at += size)), start, end: at };
  }
}
