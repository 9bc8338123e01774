import { isUtf8 } from 'node:buffer';
import type { Job } from '../job.js';
import { type Codec, cautious, codecFor, UTF8 } from './codec.js';
import { declaredCodec } from './declared-codec.js';
import { isMostlyUtf8, runsBeyondAscii, tellingLines, WHOLE_FILE_BYTES, WINDOW_BYTES } from './evidence.js';
import { guessCodec } from './guess-codec.js';
import { countUnits, indexOfUnit } from './lines.js';
import { escapedEncoding } from './read-only-codecs.js';
import type { Bytes } from './types.js';

export type { Bytes };

/** How a file's text is laid out in bytes. */
export interface Encoding {
  readonly codec: Codec;
  readonly bom: Buffer;
  /** What ends a line: a carriage return only in a file that has no line feed. */
  readonly lineEnd: '\n' | '\r';
  /** Set if only samples of a huge file were seen, and all were ASCII: the rest may be in any encoding. */
  readonly isProvisional?: boolean;
}

export const PLAIN: Encoding = { codec: UTF8, bom: Buffer.alloc(0), lineEnd: '\n' };

const HEAD_BYTES = 8192;
/** The share of zero bytes that a crash or a fixed-width export may leave in what is still text. */
const MAX_STRAY_ZEROS = 0.02;
const NOT_TEXT = /[\0-\x08\x0e-\x1a\x1c-\x1f\x80-\x9f\ud800-\udfff\ue000-\uf8ff\ufffe\uffff]/u;
const BOMS = Object.entries({
  'utf-8': 'efbbbf',
  'utf-32le': 'fffe0000',
  'utf-32be': '0000feff',
  'utf-16le': 'fffe',
  'utf-16be': 'feff',
}).map(([label, hex]) => ({ label, bom: Buffer.from(hex, 'hex') }));

export function inMemory(buffer: Buffer): Bytes {
  const read = (offset: number, length: number): Buffer => buffer.subarray(offset, offset + length);
  return { size: buffer.length, read, readInto: (target, offset) => read(offset, target.length) };
}

export function describeEncoding({ codec, bom }: Encoding): string {
  return bom.length > 0 ? `${codec.name} with BOM` : codec.name;
}

/**
 * The encoding of `bytes`, or undefined for a binary file. `label` overrides detection. With a `job`, even a huge file
 * is read as far as it takes to tell, so the result is never provisional.
 */
export async function detectEncoding(bytes: Bytes, label?: string, job?: Job): Promise<Encoding | undefined> {
  const head = bytes.read(0, HEAD_BYTES);
  const marked = BOMS.find(({ bom }) => bom[0] === head[0] && bom.equals(head.subarray(0, bom.length)));
  const markedCodec = marked && (await codecFor(marked.label));
  // Plain "utf-16" leaves the byte order to the mark.
  const named = label === undefined || (marked && /^utf-?(16|32)$/i.test(label)) ? undefined : await codecFor(label);
  const known = named ?? markedCodec;
  const found = known ? { codec: known } : await (head.includes(0) ? withZeros : unmarked)(bytes, head, job);
  if (!found) return undefined;
  const { codec } = found;
  const bom = marked && markedCodec?.name === codec.name ? marked.bom : PLAIN.bom;
  const holds = (window: Buffer, char: string): boolean => indexOfUnit(window, codec.encode(char), 0) >= 0;
  const onlyReturns = head.includes(13) && holds(head, '\r') && !holds(bytes.read(0, WINDOW_BYTES), '\n');
  return { ...found, bom, lineEnd: onlyReturns ? '\r' : '\n' };
}

type Found = Pick<Encoding, 'codec' | 'isProvisional'> | undefined;

async function unmarked(bytes: Bytes, head: Buffer, job: Job | undefined): Promise<Found> {
  const lines = await tellingLines(runsBeyondAscii(bytes, job));
  // Bytes that are valid UTF-8 beyond ASCII outweigh a declaration, which editors leave behind when they convert a file.
  if (lines.length > 0 && isUtf8(lines)) return { codec: UTF8 };
  const escaped = lines.length === 0 && escapedEncoding(head);
  const declared = escaped ? await codecFor(escaped) : await declaredCodec(head);
  if (lines.length === 0)
    return { codec: declared ?? UTF8, isProvisional: !declared && !job && bytes.size > WHOLE_FILE_BYTES };
  if (isMostlyUtf8(lines)) return { codec: UTF8 };
  if (declared && fits(declared, lines)) return { codec: declared };

  const guess = await guessCodec(lines);
  if (!guess) return undefined;
  const rivals = declared ? [declared, ...guess.rivals] : guess.rivals;
  if (rivals.length === 0) return { codec: guess.codec };
  const held = new Set<string>();
  for await (const run of runsBeyondAscii(bytes, job))
    for (const char of guess.codec.decode(run).replace(/[\0-\x7f]+/g, '')) held.add(char);
  return { codec: cautious(guess.codec, rivals, held) };
}

/** A file that says "ISO-8859-1" and has the quotes of Windows-1252, or says "UTF-8" and has none, is in another. */
function fits(codec: Codec, lines: Buffer): boolean {
  return !/[\x80-\x9f\ufffd](?!$)/m.test(codec.decode(lines));
}

/** UTF-16 or UTF-32 with no mark, UTF-8 with a few stray zeros, or not text. */
async function withZeros(bytes: Bytes, head: Buffer, job: Job | undefined): Promise<Found> {
  const wide = mayBeWide(head) ? (await guessCodec(head))?.codec : undefined;
  if (wide && wide.unit > 1) return { codec: wide };
  if (countUnits(head, Buffer.of(0)) > MAX_STRAY_ZEROS * head.length) return undefined;
  return isUtf8(await tellingLines(runsBeyondAscii(bytes, job))) ? { codec: UTF8 } : undefined;
}

/** The detector takes some binary files for Chinese. Real text has no control or private-use characters. */
function mayBeWide(head: Buffer): boolean {
  const units = head.subarray(0, head.length & ~3);
  const isClean = (text: string): boolean => !NOT_TEXT.test(text.slice(0, -1));
  const isText = (order: Buffer): boolean => {
    const text = order.toString('utf16le');
    // In UTF-32, every other half is the number of a plane.
    return isClean(text) || (/^(?:[^\0][\0-\x02])+$/.test(text) && isClean(text.replace(/(.)./gs, '$1')));
  };
  return isText(units) || isText(Buffer.from(units).swap16()) || isText(Buffer.from(units).swap32());
}
