import { FileJackError } from '../errors.js';
import { UTF8 } from './codec.js';
import type { Encoding } from './encoding.js';
import { adoptEndings, endingFinder } from './endings.js';
import { changedLines } from './line-changes.js';

/**
 * A file being edited, as a string with one character for each code unit. Nothing is decoded, so every byte
 * outside a splice survives, even one that is not valid in the encoding.
 */
export class Draft {
  private units: string;
  private flattened: string | undefined;
  private bom: Buffer;
  private readonly oddByte: Buffer;

  constructor(
    bytes: Buffer,
    private readonly encoding: Encoding,
    /** The file as it is saved, if earlier steps of the change have led from there to `bytes`. */
    private readonly saved: () => Buffer = () => bytes,
  ) {
    const { codec, bom } = encoding;
    if (codec.unit > 2) {
      throw new FileJackError(
        'UNSUPPORTED',
        `${codec.name} text cannot be edited in place.`,
        'Rewrite the file with write_file.',
      );
    }
    const end = bytes.length - (bytes.length % codec.unit);
    this.units = this.toUnits(bytes.subarray(bom.length, end));
    this.bom = bom;
    this.oddByte = bytes.subarray(end);
  }

  /** The units with every line ending as a line feed. Offsets given to and by this class refer to it. */
  get flat(): string {
    this.flattened ??= this.units.includes('\r') ? this.units.replace(/\r\n?/g, '\n') : this.units;
    return this.flattened;
  }

  get length(): number {
    return this.units.length * this.encoding.codec.unit;
  }

  get hasBom(): boolean {
    return this.bom.length > 0;
  }

  setBom(isWanted: boolean): void {
    this.bom = this.encoding.codec.encode(isWanted ? '\ufeff' : '');
  }

  /** Whether `text` stands at `offset` with the very same line endings. */
  holdsExactly(offset: number, text: string): boolean {
    return this.units.startsWith(this.encode(text), this.rawOffsets()(offset));
  }

  /** `text` as it would stand in `flat`. */
  needle(text: string): string {
    return this.encode(text).replace(/\r\n?/g, '\n');
  }

  /** Where `needle` starts on a character, overlapping matches included. */
  *find(needle: string): Generator<number> {
    for (let at = this.flat.indexOf(needle); at >= 0; at = this.flat.indexOf(needle, at + 1)) {
      if (this.startsCharacter(at)) yield at;
    }
  }

  /** Replaces `length` units at each of the ascending, disjoint `offsets`. `verbatim` keeps the endings in `text`. */
  splice(offsets: readonly number[], length: number, text: string, verbatim = false): void {
    const replacement = this.encode(text);
    const toRaw = this.rawOffsets();
    const endingAt = endingFinder(this.units);
    let result = '';
    let kept = 0;
    for (const offset of offsets) {
      const [start, end] = [toRaw(offset), toRaw(offset + length)];
      const adopted = verbatim
        ? replacement
        : adoptEndings(this.units.slice(start, end), replacement, () => endingAt(start));
      result += this.units.slice(kept, start) + adopted;
      kept = end;
    }
    this.units = result + this.units.slice(kept);
    this.flattened = undefined;
  }

  /** The numbers that these lines have in the saved file. A caller can look up no others. */
  linesOnDisk(lines: number[]): number[] {
    const [now, saved] = [this.flat, new Draft(this.saved(), this.encoding).flat];
    const changes = now === saved ? [] : [...changedLines(now.split('\n'), saved.split('\n'))];
    return lines.map((line) => {
      const { to = 0, newFrom = 0, newTo = 0 } = changes.findLast(({ from }) => from < line) ?? {};
      return line <= to ? newFrom + 1 : line + newTo - to;
    });
  }

  wasOnDisk(text: string): boolean {
    const needle = this.needle(text);
    return !this.flat.includes(needle) && new Draft(this.saved(), this.encoding).flat.includes(needle);
  }

  decode(units: string): string {
    return this.encoding.codec.decode(this.toBytes(units));
  }

  bytes(): Buffer {
    return Buffer.concat([this.bom, this.toBytes(this.units), this.oddByte]);
  }

  /** Maps ascending offsets in `flat` to offsets in `units`. */
  private rawOffsets(): (offset: number) => number {
    let dropped = 0;
    let pair = this.flat.length === this.units.length ? -1 : this.units.indexOf('\r\n');
    return (offset) => {
      for (; pair >= 0 && pair - dropped < offset; pair = this.units.indexOf('\r\n', pair + 2)) dropped++;
      return offset + dropped;
    };
  }

  /** In Shift-JIS and its kin, the second byte of a character can look like ASCII. No byte below "0" is one. */
  private startsCharacter(offset: number): boolean {
    const { codec } = this.encoding;
    if (codec === UTF8 || codec.unit > 1 || codec.decode(Buffer.of(0xb0, 0xa1, 0x88, 0x9f)).length === 4) return true;
    let from = offset;
    while (from > 0 && this.flat.charCodeAt(from - 1) >= 0x30) from--;
    return !this.decode(this.flat.slice(from, offset)).endsWith('\ufffd');
  }

  private encode(text: string): string {
    return this.toUnits(this.encoding.codec.encode(text));
  }

  private toUnits(bytes: Buffer): string {
    if (this.encoding.codec.unit === 1) return bytes.toString('latin1');
    return (this.isBigEndian ? Buffer.from(bytes).swap16() : bytes).toString('utf16le');
  }

  private toBytes(units: string): Buffer {
    const bytes = Buffer.from(units, this.encoding.codec.unit === 1 ? 'latin1' : 'utf16le');
    return this.isBigEndian ? bytes.swap16() : bytes;
  }

  private get isBigEndian(): boolean {
    return this.encoding.codec.name === 'UTF-16BE';
  }
}
