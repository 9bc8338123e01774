import { crc32 } from 'node:zlib';
import type { Format } from '../documents/formats/format.js';
import { staleCursor } from '../errors.js';
import type { Job } from '../job.js';
import { UTF8, wholeCharacters } from '../text/codec.js';
import { describeEncoding, type Encoding, inMemory } from '../text/encoding.js';
import { lastIndexOfUnit } from '../text/lines.js';
import { readAt, type Source, wholeOf } from './source.js';

export interface Block {
  readonly offset: number;
  readonly bytes: Buffer;
  readonly endsLine: boolean;
  readonly isLast: boolean;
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
  /** The line at which each page, slide, sheet or cell of that text starts. */
  readonly sections?: readonly { title: string; line: number }[] | undefined;
  readonly notes?: readonly string[];
}

const FINGERPRINT_WINDOW_BYTES = 1024;

/** The text of an open source, read in blocks so that its size does not matter. Offsets count stored bytes. */
export class TextFile {
  readonly encoding: Encoding;
  readonly newline: Buffer;
  readonly start: number;
  /** What the text is read from: the source itself, or what was extracted from it. */
  private readonly stored: Source;
  private cachedFingerprint: string | undefined;

  constructor(
    readonly source: Source,
    readonly shown: string,
    readonly facts: TextFacts,
    /** Set if the text was extracted. */
    readonly format?: Format,
  ) {
    this.stored = facts.extracted ? { ...source, bytes: inMemory(facts.extracted), stream: undefined } : source;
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
    const isEmpty = this.knownSize === this.start && !this.facts.extracted;
    return [
      ...(isEmpty ? ['the file is empty'] : []),
      ...(isDefault ? [] : [`encoding: ${describeEncoding(this.encoding)}`]),
      ...(this.facts.notes ?? []),
    ];
  }

  /** False for a long stream, in which going back or finding the end means decompressing it. */
  get isSeekable(): boolean {
    return this.stored.stream === undefined;
  }

  /** Infinite for a stream whose end nobody has reached yet. */
  get knownSize(): number {
    return (this.stored.stream ?? this.stored.bytes).size;
  }

  async size(job: Job): Promise<number> {
    await this.stored.stream?.read(Number.MAX_SAFE_INTEGER, 0, job);
    return this.knownSize;
  }

  /** Short only at the end. With `scratch`, the result is good until that is used again. */
  read(offset: number, length: number, job: Job, scratch?: Buffer): Buffer | Promise<Buffer> {
    if (scratch && this.isSeekable) return this.stored.bytes.readInto(scratch.subarray(0, length), offset);
    return readAt(this.stored, offset, length, job);
  }

  async whole(job: Job, maxBytes?: number): Promise<string> {
    return this.decode((await wholeOf(this.stored, this.shown, job, maxBytes)).subarray(this.start));
  }

  /**
   * Blocks of at most `size` bytes. Each ends a line or, inside a longer line, a character, and is good until the next.
   */
  async *blocks(from: number, size: number, job: Job): AsyncGenerator<Block> {
    const { codec } = this.encoding;
    const scratch = this.knownSize - from > size ? Buffer.allocUnsafe(size + 1) : undefined;
    for (let offset = from; offset < this.knownSize; ) {
      // One byte more tells whether this block is the last.
      const ahead = await this.read(offset, size + 1, job, scratch);
      if (ahead.length === 0) return;
      const isLast = ahead.length <= size;
      let bytes = ahead.subarray(0, size);
      const lineEnd = isLast ? -1 : lastIndexOfUnit(bytes, this.newline, bytes.length - this.newline.length + 1);
      if (lineEnd >= 0) bytes = bytes.subarray(0, lineEnd + this.newline.length);
      else if (!isLast) {
        bytes = wholeCharacters(codec, bytes);
        // A carriage return stays with the line feed that may follow it.
        if (bytes.subarray(-codec.unit).equals(codec.encode('\r'))) bytes = bytes.subarray(0, -codec.unit);
      }
      yield { offset, bytes, endsLine: isLast || lineEnd >= 0, isLast };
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
  get fingerprint(): string {
    this.cachedFingerprint ??= fingerprintOf(this.source);
    return this.cachedFingerprint;
  }

  /**
   * Refuses a cursor from another version of the file. `mayGrow` is for positions that text added at the end cannot
   * shift, and lets a live log be paged. A document that has changed at all never passes.
   */
  expect(fingerprint: string | undefined, { mayGrow = false } = {}): void {
    expectFingerprint(this.source, this.shown, fingerprint, { mayGrow: mayGrow && this.facts.extracted === undefined });
  }
}

export function fingerprintOf({ bytes, entry }: Source, size = bytes.size): string {
  const window = Math.min(size, FINGERPRINT_WINDOW_BYTES);
  const scratch = Buffer.allocUnsafe(window);
  const ends = crc32(
    bytes.readInto(scratch, size - window),
    crc32(bytes.readInto(scratch, 0), Number(entry.ino) % 2 ** 32),
  );
  return [size, ends, crc32(String(entry.mtimeMs))].map((part) => part.toString(36)).join('.');
}

export function expectFingerprint(source: Source, shown: string, fingerprint = '', { mayGrow = false } = {}): void {
  const size = Number.parseInt(fingerprint, 36);
  const withoutTime = (text: string): string => text.slice(0, text.lastIndexOf('.'));
  const isLonger = mayGrow && size >= 0 && size < (source.file?.size ?? 0);
  const grew = isLonger && withoutTime(fingerprintOf(source, size)) === withoutTime(fingerprint);
  if (!grew && fingerprintOf(source) !== fingerprint) throw staleCursor(`"${shown}"`);
}
