import { crc32 } from 'node:zlib';
import { staleCursor } from '../errors.js';
import type { OpenFile } from '../fence/open-file.js';
import { UTF8, wholeCharacters } from '../text/codec.js';
import { type Bytes, describeEncoding, type Encoding } from '../text/encoding.js';
import { lastIndexOfUnit } from '../text/lines.js';

export interface Block {
  readonly offset: number;
  readonly bytes: Buffer;
  readonly endsLine: boolean;
}

/** What has been learned of one version of a file. */
export interface TextFacts {
  readonly encoding: Encoding;
  /** Line ends before each stride of the text, as far as anyone has counted. */
  readonly lineCounts: number[];
  /** The length of a run of NULs before the text. */
  readonly padding?: number;
  /** A document's extracted text. */
  readonly extracted?: Buffer;
  readonly notes?: readonly string[];
}

const MARK_WINDOW_BYTES = 1024;

/** The text of an open file, read in blocks so that its size does not matter. Offsets count stored bytes. */
export class TextFile {
  readonly encoding: Encoding;
  readonly newline: Buffer;
  readonly start: number;
  private cachedMark: string | undefined;

  constructor(
    readonly file: OpenFile,
    readonly shown: string,
    readonly bytes: Bytes,
    readonly facts: TextFacts,
  ) {
    this.encoding = facts.encoding;
    this.newline = facts.encoding.codec.encode(facts.encoding.lineEnd);
    this.start = (facts.padding ?? 0) + facts.encoding.bom.length;
  }

  /** Whether the stored bytes are already UTF-8 with line feeds. */
  get isPlain(): boolean {
    return this.encoding.codec === UTF8 && this.encoding.lineEnd === '\n';
  }

  get notes(): string[] {
    const isDefault = this.encoding.codec === UTF8 && this.encoding.bom.length === 0;
    const isEmpty = this.bytes.size === this.start && !this.facts.extracted;
    return [
      ...(isEmpty ? ['the file is empty'] : []),
      ...(isDefault ? [] : [`encoding: ${describeEncoding(this.encoding)}`]),
      ...(this.facts.notes ?? []),
    ];
  }

  /** Blocks of at most `size` bytes. Each ends a line or, inside a longer line, a character, and is good until the next. */
  *blocks(from: number, size: number): Generator<Block> {
    const { codec } = this.encoding;
    const scratch = this.bytes.size - from > size ? Buffer.allocUnsafe(size) : undefined;
    for (let offset = from; offset < this.bytes.size; ) {
      let bytes = scratch ? this.bytes.readInto(scratch, offset) : this.bytes.read(offset, size);
      if (bytes.length === 0) return;
      const isLast = bytes.length < size || offset + size >= this.bytes.size;
      const lineEnd = isLast ? -1 : lastIndexOfUnit(bytes, this.newline, bytes.length - this.newline.length + 1);
      if (lineEnd >= 0) bytes = bytes.subarray(0, lineEnd + this.newline.length);
      else if (!isLast) {
        bytes = wholeCharacters(codec, bytes);
        // A carriage return stays with the line feed that may follow it.
        if (bytes.subarray(-codec.unit).equals(codec.encode('\r'))) bytes = bytes.subarray(0, -codec.unit);
      }
      yield { offset, bytes, endsLine: isLast || lineEnd >= 0 };
      offset += bytes.length;
    }
  }

  decode(bytes: Buffer): string {
    return this.encoding.codec.decode(bytes);
  }

  /** The text with every line ending as a line feed. */
  decodeLines(bytes: Buffer): string {
    return this.decode(bytes).replaceAll(this.encoding.lineEnd === '\r' ? '\r' : '\r\n', '\n');
  }

  /** UTF-8 in which a line feed ends each line. */
  toUtf8(bytes: Buffer): Buffer {
    if (this.isPlain) return bytes;
    return Buffer.from(this.encoding.lineEnd === '\r' ? this.decodeLines(bytes) : this.decode(bytes));
  }

  /** Identifies this version of the file, for a cursor. */
  get mark(): string {
    this.cachedMark ??= markOf(this.file, this.file.size);
    return this.cachedMark;
  }

  /** A log that has only grown can still be paged; a document that has changed at all cannot. */
  expect(mark: string | undefined): void {
    expectMark(this.file, this.shown, mark, { mayGrow: this.facts.extracted === undefined });
  }
}

export function markOf(file: OpenFile, size: number): string {
  const window = Math.min(size, MARK_WINDOW_BYTES);
  const ends = crc32(file.read(size - window, window), crc32(file.read(0, window), Number(file.entry.ino) % 2 ** 32));
  return [size, ends, crc32(String(file.entry.mtimeMs))].map((part) => part.toString(36)).join('.');
}

export function expectMark(file: OpenFile, shown: string, mark = '', { mayGrow = false } = {}): void {
  const size = Number.parseInt(mark, 36);
  const withoutTime = (text: string): string => text.slice(0, text.lastIndexOf('.'));
  const grew = mayGrow && size >= 0 && size < file.size && withoutTime(markOf(file, size)) === withoutTime(mark);
  if (!grew && markOf(file, file.size) !== mark) throw staleCursor(`"${shown}"`);
}
