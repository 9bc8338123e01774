import { FileJackError, invalid } from '../errors.js';
import { readOnlyCodec } from './read-only-codecs.js';
import type { Codec } from './types.js';

export type { Codec };

export const UTF8: Codec = {
  name: 'UTF-8',
  unit: 1,
  decode: (bytes) => bytes.toString(),
  encode: (text) => Buffer.from(wellFormed(text)),
};

const NAMES: Record<string, string> = {
  cp932: 'Shift_JIS',
  cp949: 'EUC-KR',
  euc_jis_2004: 'EUC-JP',
  shift_jis_2004: 'Shift_JIS',
  big5hkscs: 'Big5',
};

function wellFormed(text: string): string {
  if (text.isWellFormed()) return text;
  throw invalid('The text has a lone surrogate, which no encoding can hold.', 'Send whole characters only.');
}

function usualName(label: string): string {
  const wide = /^(?:utf|ucs)[-_]?(16|32|2)[-_]?(le|be)?$/.exec(label);
  if (wide) return `UTF-${wide[1] === '32' ? 32 : 16}${wide[2] === 'be' ? 'BE' : 'LE'}`;
  return NAMES[label] ?? label.replace(/^cp(?=125\d$|874$)/, 'windows-').replace(/^iso(?=8859)/, 'iso-');
}

export async function codecFor(label: string): Promise<Codec> {
  const codec = await knownCodec(label);
  if (codec) return codec;
  throw invalid(`Unknown encoding "${label}".`, 'Use a name such as utf-8, utf-16le, windows-1252, shift_jis or gbk.');
}

export async function knownCodec(label: string): Promise<Codec | undefined> {
  if (/^utf[-_]?8$/i.test(label)) return UTF8;
  const { default: iconv } = await import('iconv-lite');
  const name = usualName(label.trim().toLowerCase());
  const readOnly = readOnlyCodec(name, iconv.decode);
  if (readOnly) return readOnly;
  // These libraries' extras carry state from byte to byte, so a file in them could not be paged or spliced.
  if (/utf.?7|2022|hex|base64|^hz/i.test(name) || !iconv.encodingExists(name)) return undefined;
  const decode = (bytes: Buffer): string => iconv.decode(bytes, name, { stripBOM: false });
  const holds = (text: string): boolean => decode(iconv.encode(text, name)) === text;
  const encode = (text: string): Buffer => {
    const bytes = iconv.encode(wellFormed(text), name);
    if (decode(bytes) === text) return bytes;
    throw new FileJackError(
      'INVALID_PARAMS',
      `The encoding ${name} cannot hold "${[...new Set(text)].find((char) => !holds(char)) ?? ''}".`,
      'Leave that character out, or rewrite the whole file with write_file and encoding "utf-8".',
    );
  };
  return { name, unit: iconv.encode('a', name).length, decode, encode };
}

/**
 * A guessed `codec` that writes only what is right whichever of its `rivals` the file is really in: characters on whose
 * bytes they all agree, and those `held` by the file, which go back as the bytes that they came from.
 */
export function cautious(codec: Codec, rivals: readonly Codec[], held: ReadonlySet<string>): Codec {
  const isSafe = (char: string): boolean =>
    held.has(char) || rivals.every((rival) => rival.decode(codec.encode(char)) === char);
  const encode = (text: string): Buffer => {
    const bytes = codec.encode(text);
    const risky = [...new Set(text.replace(/[\0-\x7f]+/g, ''))].find((char) => !isSafe(char));
    if (risky === undefined) return bytes;
    const rival = rivals.find((other) => other.decode(codec.encode(risky)) !== risky);
    throw invalid(
      `The file's encoding is a guess: it may be ${codec.name} or ${rival?.name}, which do not store "${risky}" alike.`,
      `If its text reads right, repeat the call with encoding "${codec.name}". If not, find the encoding with read_file.`,
    );
  };
  return { ...codec, encode };
}

/** Nearly all of `bytes`, ending on a whole character, given that it starts on one. */
export function wholeCharacters(codec: Codec, bytes: Buffer): Buffer {
  const aligned = bytes.length - (bytes.length % codec.unit);
  if (codec === UTF8) {
    let lead = aligned - 1;
    while (lead > 0 && lead > aligned - 4 && ((bytes[lead] ?? 0) & 0xc0) === 0x80) lead--;
    return lead > 0 && (bytes[lead] ?? 0) >= 0xc0 ? bytes.subarray(0, lead) : bytes;
  }
  // A cut is clean if what comes before it reads the same with the next character's bytes in sight.
  const text = codec.decode(bytes);
  for (let end = aligned - 4; end > 0 && end > aligned - 8; end -= codec.unit) {
    const start = codec.decode(bytes.subarray(0, end));
    if (text.startsWith(start) && !/[\ud800-\udbff]/.test(start.slice(-1))) return bytes.subarray(0, end);
  }
  return bytes.subarray(0, aligned);
}
