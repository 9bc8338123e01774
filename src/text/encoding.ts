import { type Codec, codecFor, UTF8 } from './codec.js';
import { guessCodec, WINDOW_BYTES } from './guess-codec.js';
import { indexOfUnit } from './lines.js';

/** Random access to a file, or to bytes in memory. */
export interface Bytes {
  readonly size: number;
  /** Short only at the end. */
  read(offset: number, length: number): Buffer;
  /** As `read`, into a buffer that the caller reuses. */
  readInto(target: Buffer, offset: number): Buffer;
}

/** How a file's text is laid out in bytes. */
export interface Encoding {
  readonly codec: Codec;
  readonly bom: Buffer;
  /** What ends a line: a carriage return only in a file that has no line feed. */
  readonly lineEnd: '\n' | '\r';
}

export const PLAIN: Encoding = { codec: UTF8, bom: Buffer.alloc(0), lineEnd: '\n' };

const HEAD_BYTES = 8192;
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

/** The encoding of `bytes`, or undefined for a binary file. `label` overrides detection. */
export async function detectEncoding(bytes: Bytes, label?: string): Promise<Encoding | undefined> {
  const head = bytes.read(0, HEAD_BYTES);
  const marked = BOMS.find(({ bom }) => bom[0] === head[0] && bom.equals(head.subarray(0, bom.length)));
  const markedCodec = marked && (await codecFor(marked.label));
  // Plain "utf-16" leaves the byte order to the mark.
  const named = label === undefined || (marked && /^utf-?(16|32)$/i.test(label)) ? undefined : await codecFor(label);
  const codec = named ?? markedCodec ?? (await guessCodec(bytes, head));
  if (!codec) return undefined;
  const bom = marked && markedCodec?.name === codec.name ? marked.bom : PLAIN.bom;
  const holds = (window: Buffer, char: string): boolean => indexOfUnit(window, codec.encode(char), 0) >= 0;
  const onlyReturns = head.includes(13) && holds(head, '\r') && !holds(bytes.read(0, WINDOW_BYTES), '\n');
  return { codec, bom, lineEnd: onlyReturns ? '\r' : '\n' };
}
