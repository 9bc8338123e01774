import { scripted, struck } from '../marks.js';

/** A font's record, which starts alike in xls and xlsb. */
export type Font = Buffer;

const IS_STRUCK = 0x08;
const SCRIPTS = [undefined, 'super', 'sub'] as const;

/** `runs` has two 16-bit numbers for each change of font: the character where it starts, and the font. */
export function withFonts(text: string, runs: Buffer, fonts: Font[], scriptAt = 8): string {
  const startOf = (at: number): number => (at + 4 <= runs.length ? runs.readUInt16LE(at) : text.length);
  let result = text.slice(0, startOf(0));
  for (let at = 0; at + 4 <= runs.length; at += 4) {
    const font = fonts[runs.readUInt16LE(at + 2)];
    const piece = scripted(text.slice(startOf(at), startOf(at + 4)), SCRIPTS[font?.[scriptAt] ?? 0]);
    result += (font?.[2] ?? 0) & IS_STRUCK ? struck(piece) : piece;
  }
  return result;
}
