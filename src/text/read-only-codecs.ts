import { FileJackError } from '../errors.js';
import type { Codec } from './types.js';

type Decode = (bytes: Buffer, encoding: string) => string;

/** The escape with which ISO-2022 text, all of it ASCII bytes, announces Japanese or Korean. */
export function escapedEncoding(head: Buffer): string | undefined {
  if (head.includes('\x1b$)C')) return 'iso-2022-kr';
  return head.includes('\x1b$B') || head.includes('\x1b$@') ? 'iso-2022-jp' : undefined;
}

const DECODERS = new Map<string, (bytes: Buffer, decode: Decode) => string>([
  ['iso-2022-jp', (bytes, decode) => decode(bytes, 'iso-2022-jp')],
  ['iso-2022-kr', fromIso2022Kr],
  ['johab', fromJohab],
]);

/** Each line of these reads by itself, so they can be paged and searched. Text cannot be spliced into them. */
export function readOnlyCodec(name: string, decode: Decode): Codec | undefined {
  const decoder = DECODERS.get(name);
  const encode = (text: string): Buffer => {
    if (/^[\r\n]*$/.test(text)) return Buffer.from(text);
    const resolution = 'Rewrite the whole file with write_file and encoding "utf-8".';
    throw new FileJackError('UNSUPPORTED', `Text in ${name} can be read, but not written.`, resolution);
  };
  return decoder && { name, unit: 1, decode: (bytes) => decoder(bytes, decode), encode };
}

/** RFC 1557: between shift-out and shift-in stands EUC-KR without its high bits. */
function fromIso2022Kr(bytes: Buffer, decode: Decode): string {
  const raise = (byte: string): string => String.fromCharCode(byte.charCodeAt(0) | 0x80);
  const raised = bytes
    .toString('latin1')
    .replace(/\x1b\$\)C|\x0f|\x0e([^\x0f\n]*)/g, (_, korean = '') => korean.replace(/[!-~]/g, raise));
  return decode(Buffer.from(raised, 'latin1'), 'euc-kr');
}

/** The letter for each value of the three five-bit fields of a Johab syllable, from KS X 1001, annex 3. */
const INITIALS = '..ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ';
const VOWELS = '...ㅏㅐㅑㅒㅓ..ㅔㅕㅖㅗㅘㅙ..ㅚㅛㅜㅝㅞㅟ..ㅠㅡㅢㅣ';
const FINALS = '..ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁ.ㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ';

function fromJohab(bytes: Buffer, decode: Decode): string {
  return bytes.toString('latin1').replace(/[\x80-\xff][\x31-\xfe]?/g, (pair) => {
    const [lead, trail] = [pair.charCodeAt(0), pair.charCodeAt(1)];
    if (pair.length < 2 || lead === 0xd8) return '\ufffd';
    if (lead < 0xd8) return syllable((lead << 8) | trail);
    // Symbols and Chinese characters are those of EUC-KR, two rows to a lead byte.
    const cell = trail - (trail < 0x91 ? 0x31 : 0x43);
    const row = (lead < 0xe0 ? 2 * (lead - 0xd9) : 2 * lead - 0x197) + Math.floor(cell / 94);
    return decode(Buffer.of(0xa1 + row, 0xa1 + (cell % 94)), 'euc-kr');
  });
}

function syllable(code: number): string {
  const letters = [INITIALS[(code >> 10) & 31], VOWELS[(code >> 5) & 31], FINALS[code & 31]];
  const [initial = -1, vowel = -1, final = -1] = [INITIALS, VOWELS, FINALS].map((table, field) =>
    table.replaceAll('.', '').indexOf(letters[field] ?? '.'),
  );
  if (initial >= 0 && vowel >= 0) return String.fromCharCode(0xac00 + (initial * 21 + vowel) * 28 + final + 1);
  return letters.join('').replaceAll('.', '') || '\u3000';
}
