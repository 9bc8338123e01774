import { crc32 } from 'node:zlib';
import { FileJackError, staleCursor } from '../errors.js';
import type { Position } from '../position.js';
import type { TextSink, Witness } from '../read/sending.js';
import { clip, formatSize, oneLine, prefixWithin } from '../text/format.js';
import { type ReplyLimit, sizeWithin } from './client-limits.js';
import { type Cursor, decodeCursor, encodeCursor } from './cursor.js';

export type ContentBlock = { type: 'text'; text: string } | { type: 'image' | 'audio'; data: string; mimeType: string };

export interface PageOptions {
  limit: ReplyLimit;
  /** What to do past the budget: give a cursor, shorten the text, or refuse. */
  overflow: 'cursor' | 'clip' | 'refuse';
  /** Identifies the call, less its cursor. */
  call: () => string;
  cursor?: string | undefined;
  witness?: Witness | undefined;
}

interface Piece {
  /** One result, as its operation gave it. `text` is the part of it that this page has. */
  readonly whole: string;
  /** Characters of `whole` that earlier pages had. */
  readonly skip: number;
  readonly text: string;
  readonly bytes: number;
  readonly at: Position;
  readonly onSent: (() => void) | undefined;
}

const NOTE_ALLOWANCE = 256;
const MAX_NOTES = 200;
const MIN_PART_BYTES = 32;
const MAX_BLOCK_BYTES = 256 << 10;
const CHECKED_CHARS = 256 << 10;

/**
 * One reply. Operations add results until it is full; it then cuts between two of them, or inside one that is large,
 * and gives the cursor for the cut. The payloads of successive pages join to the whole answer.
 */
export class Page implements TextSink {
  readonly from: Cursor | undefined;
  readonly blockBytes: number;
  readonly witness: Witness | undefined;
  /** Stands in for the text payload. */
  media: ContentBlock | undefined;
  changeId: string | undefined;
  private readonly pieces: Piece[] = [];
  private readonly notes = new Set<string>();
  private readonly budget: number;
  private used = 0;
  /** The cursor, if the last page ended inside a result, until that result has been added again. */
  private split: Cursor | undefined;
  /** Where to go on, if the operation stopped before the page was full. */
  private next: Position | undefined;
  private endsWithLine = false;
  private frame: ((count: number) => string) | undefined;

  constructor(private readonly options: PageOptions) {
    const cursor = options.cursor === undefined ? undefined : decodeCursor(options.call(), options.cursor);
    this.budget = options.limit.bytes;
    this.from = cursor;
    this.witness = options.witness;
    this.split = cursor?.skip ? cursor : undefined;
    this.blockBytes = Math.min(MAX_BLOCK_BYTES, Math.floor((this.budget - NOTE_ALLOWANCE) / 4));
  }

  get isEmpty(): boolean {
    return this.pieces.length === 0;
  }

  get isFull(): boolean {
    return this.used > this.budget;
  }

  /** Whether the cursor had room only for the checksum of its path. */
  get lacksPath(): boolean {
    return this.from?.pathSum !== undefined;
  }

  /** Restores that path, which must be among `paths`. */
  async recall(paths: AsyncIterable<string[]>): Promise<void> {
    const { from } = this;
    if (!from) return;
    for await (const some of paths) {
      from.path = some.find((path) => crc32(path) === from.pathSum);
      if (from.path !== undefined) return;
    }
    throw staleCursor('The folder');
  }

  /** False once the page is over its budget. The result that took it over is kept until `finish` decides where to cut. */
  add(whole: string, at: Position = {}, onSent?: () => void): boolean {
    if (this.isFull) return false;
    const skip = this.split?.skip ?? 0;
    if (this.split && this.split.check !== checkOf(whole, skip, at)) throw staleCursor('The result');
    this.split = undefined;
    const text = skip === 0 && whole.length <= this.budget ? whole : whole.slice(skip, skip + this.budget + 1);
    const bytes = this.sizeOf(text);
    this.pieces.push({ whole, skip, text, bytes, at, onSent });
    this.used += bytes;
    this.endsWithLine = false;
    return !this.isFull;
  }

  /** Lines are joined by line feeds, with none after the very last. */
  addLine(line: string, at: Position = {}): boolean {
    const isTaken = this.add(`${line}\n`, at);
    this.endsWithLine = true;
    return isTaken;
  }

  /**
   * Makes every page a whole document, such as JSON. `frame` writes the one that holds the first `count` results that
   * were added. Their texts then serve only to measure them, and none is cut in two.
   */
  frameWith(frame: (count: number) => string): void {
    this.frame = frame;
    this.used += this.sizeOf(frame(0));
  }

  /** Each note stays one line, so that a name inside it cannot pass for another note or a cursor. */
  note(...notes: (string | undefined)[]): void {
    for (const note of notes) if (note) this.notes.add(oneLine(note));
  }

  /** There is more, though the page is not full. */
  continueAt(position: Position): void {
    this.next = position;
  }

  finish(): { content: ContentBlock[]; cursor: string | undefined } {
    const { budget } = this;
    const { overflow } = this.options;
    if (this.split) throw staleCursor('The result');
    const notes = [
      clip([...this.notes].slice(0, MAX_NOTES).join('\n'), Math.floor(budget / 3)),
      this.notes.size > MAX_NOTES && `and ${this.notes.size - MAX_NOTES} more notes`,
      this.changeId && `change id: ${this.changeId}`,
    ].filter(Boolean);
    const notesFor = (cursor: Cursor | undefined): string =>
      (cursor ? [...notes, `next cursor: ${this.encode(cursor)}`] : notes).join('\n');
    let next: Cursor | undefined = this.next;
    let trailer = notesFor(next);
    let payload: string;
    if (this.used + this.sizeOf(trailer) <= budget) {
      payload = this.endsWithLine && !this.next ? this.payload().slice(0, -1) : this.payload();
    } else if (overflow === 'cursor') {
      next = this.cut((cursor) => budget - this.sizeOf(notesFor(cursor)));
      trailer = notesFor(next);
      payload = this.payload();
    } else if (overflow === 'clip') {
      payload = clip(this.pieces.map(({ whole }) => whole).join(''), budget - this.sizeOf(trailer));
    } else {
      throw new FileJackError(
        'TOO_LARGE',
        `The reply would be larger than ${formatSize(budget)}.`,
        'Ask for less, or use an MCP client, which gets pages.',
      );
    }
    for (const { whole, skip, text, onSent } of this.pieces) if (skip + text.length === whole.length) onSent?.();
    const first = this.media ?? { type: 'text', text: payload.toWellFormed() };
    const content: ContentBlock[] = trailer === '' ? [first] : [first, { type: 'text', text: trailer.toWellFormed() }];
    return { content, cursor: next && this.encode(next) };
  }

  private sizeOf(text: string): number {
    return sizeWithin(this.options.limit, text);
  }

  private encode(cursor: Cursor): string {
    const { path = '' } = cursor;
    const fits = Buffer.byteLength(JSON.stringify(path)) <= this.budget / 6;
    return encodeCursor(this.options.call(), fits ? cursor : { ...cursor, path: undefined, pathSum: crc32(path) });
  }

  private payload(): string {
    return this.frame ? this.frame(this.pieces.length) : this.pieces.map(({ text }) => text).join('');
  }

  /**
   * Drops results from the end until the rest fits together with the cursor, and gives that cursor. A result is cut in
   * two only if it is the first, or if dropping it would leave the page more than half empty.
   */
  private cut(roomBeside: (cursor: Cursor) => number): Cursor | undefined {
    let following = this.next;
    for (let piece = this.pieces.pop(); piece; piece = this.pieces.pop()) {
      const { whole, skip, text, bytes, at } = piece;
      this.used -= bytes;
      const isFirst = this.pieces.length === 0;
      if (isFirst && this.frame) {
        this.pieces.push(piece);
        return following;
      }
      // No real cursor into this result is longer than this one.
      const inside = { ...at, skip: whole.length, check: 2 ** 32 };
      const room = this.frame ? 0 : Math.min(roomBeside(inside), roomBeside(following ?? inside)) - this.used;
      if (isFirst || (room > this.budget / 2 && room < bytes)) {
        // Something always goes out, even if the cursor alone overflows the budget.
        const kept = firstPart(text, Math.max(room, MIN_PART_BYTES), this.options.limit);
        const end = skip + kept.length;
        this.pieces.push({ ...piece, text: kept });
        return end === whole.length ? following : { ...at, skip: end, check: checkOf(whole, end, at) };
      }
      following = at;
      if (this.used <= roomBeside(at)) break;
    }
    return following;
  }
}

/** As much as fits, ending on a line where that wastes little. */
function firstPart(text: string, room: number, limit: ReplyLimit): string {
  let part = prefixWithin(text, room);
  for (let size = sizeWithin(limit, part); size > room; size = sizeWithin(limit, part))
    part = prefixWithin(part, Math.floor((Buffer.byteLength(part) * room) / size));
  const lineEnd = part.lastIndexOf('\n') + 1;
  return part.length < text.length && lineEnd > part.length / 2 ? part.slice(0, lineEnd) : part;
}

/**
 * A checksum of what has been sent of a result that was cut in two, by which the next page knows that it is the same.
 * Its length counts too, unless its position has a mark: then the operation checks the file, which may have grown.
 */
function checkOf(whole: string, skip: number, { mark }: Position): number {
  return crc32(whole.slice(Math.max(0, skip - CHECKED_CHARS), skip), mark === undefined ? whole.length : 0);
}
