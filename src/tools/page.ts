import { crc32 } from 'node:zlib';
import { FileJackError, staleCursor } from '../errors.js';
import type { Fields, Output, Sink } from '../position.js';
import { TEXT_POSITION, type TextSink, type Witness } from '../read/sending.js';
import { clip, formatSize, oneLine, prefixWithin } from '../text/format.js';
import { type ReplyLimit, sizeWithin } from './client-limits.js';
import { type Cursor, decodeCursor, encodeCursor, positionIn } from './cursor.js';

export type ContentBlock = { type: 'text'; text: string } | { type: 'image' | 'audio'; data: string; mimeType: string };

export interface PageOptions {
  limit: ReplyLimit;
  /** What to do past the limit: give a cursor, shorten the text, or refuse. */
  overflow: 'cursor' | 'clip' | 'refuse';
  /** The tool's name and arguments, without the cursor. A cursor is valid only for the same. */
  call: () => string;
  cursor?: string | undefined;
  witness?: Witness | undefined;
}

/** A position of whichever operation fills the page. */
type At = Readonly<Record<string, unknown>>;

/** One result on the page. */
interface Piece {
  /** As its operation gave it. */
  readonly whole: string;
  /** How many characters of `whole` earlier pages had. */
  readonly sent: number;
  /** The part of `whole` that this page has. */
  readonly text: string;
  readonly bytes: number;
  readonly at: At;
  readonly onSent: (() => void) | undefined;
}

const NOTE_ALLOWANCE = 256;
const MAX_NOTES = 200;
const MIN_PART_BYTES = 32;
const MAX_BLOCK_BYTES = 256 << 10;
const CHECKED_CHARS = 256 << 10;

/**
 * One reply: a block with the results, and a block with notes and the cursor. An operation adds results until they are
 * over the budget. `finish` then cuts between two of them, or inside a large one, and gives the cursor for the cut. The
 * first blocks of successive pages join to the whole answer.
 */
export class Page implements Output<string> {
  /** How much of a file to read at a time, so that a few reads fill the page. */
  readonly blockBytes: number;
  /** An image or a sound, which is sent in place of the results. */
  media: ContentBlock | undefined;
  changeId: string | undefined;
  private readonly cursor: Cursor | undefined;
  private fields: Fields = {};
  private readonly pieces: Piece[] = [];
  private readonly notes = new Set<string>();
  private readonly budget: number;
  private used = 0;
  /** Where to go on, if the operation stopped before the page was full. */
  private next: Cursor | undefined;
  private endsWithLine = false;
  private frame: ((count: number) => string) | undefined;

  constructor(private readonly options: PageOptions) {
    this.cursor = options.cursor === undefined ? undefined : decodeCursor(options.call(), options.cursor);
    this.budget = options.limit.bytes;
    this.blockBytes = Math.min(MAX_BLOCK_BYTES, Math.floor((this.budget - NOTE_ALLOWANCE) / 4));
  }

  /** Whether the call came with no cursor. */
  get isFirst(): boolean {
    return this.cursor === undefined;
  }

  get isEmpty(): boolean {
    return this.pieces.length === 0;
  }

  get isFull(): boolean {
    return this.used > this.budget;
  }

  /** How many characters of the next result were on earlier pages. The operation adds it whole, and they are dropped. */
  get alreadySent(): number {
    return this.isEmpty ? (this.cursor?.sent ?? 0) : 0;
  }

  /** Whether the cursor has a checksum in place of a path that was too long for it. */
  get lacksPath(): boolean {
    return this.cursor?.values.some(Array.isArray) === true;
  }

  /** Puts that path back, by finding the one among `paths` that has the checksum. */
  async restorePath(paths: AsyncIterable<string[]>): Promise<void> {
    const values = this.cursor?.values ?? [];
    const index = values.findIndex(Array.isArray);
    const [sum] = values[index] as unknown[];
    for await (const some of paths) {
      values[index] = some.find((path) => crc32(path) === sum);
      if (values[index] !== undefined) return;
    }
    throw staleCursor('The folder');
  }

  /** For results that are text, and are joined as they are. */
  open<F extends Fields>(fields: F): Sink<string, F> {
    if (this.options.overflow === 'clip') throw new Error('A tool that pages needs a cursor among its arguments');
    this.fields = fields;
    return {
      from: this.cursor?.values.length ? positionIn(fields, this.cursor.values) : undefined,
      add: (text, at, onSent) => this.add(text, at, onSent),
      stopAt: (at) => {
        if (!this.isFull) this.next = this.cursorAt(at);
      },
    };
  }

  /** For results that `format` makes lines of. They are joined by line feeds, with none after the very last. */
  lines<T = string>(format: (item: T) => string = String): Output<T> {
    const add = (item: T, at: At): boolean => {
      const hasRoom = this.add(`${format(item)}\n`, at);
      this.endsWithLine = true;
      return hasRoom;
    };
    return { open: (fields) => ({ ...this.open(fields), add }) };
  }

  /** For a file's text. */
  openText(): TextSink {
    const { from, add } = this.open(TEXT_POSITION);
    return { from, add, blockBytes: this.blockBytes, witness: this.witness };
  }

  get witness(): Witness | undefined {
    return this.options.witness;
  }

  /** For an answer that is one text. If that is too long for a page, the next call must give the same text again. */
  answer(text: string): void {
    if (!this.isEmpty) throw new Error('An answer of several results needs positions; use open or lines');
    this.add(text, {});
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

  finish(): { content: ContentBlock[]; cursor: string | undefined } {
    const { budget } = this;
    const { overflow } = this.options;
    // The result that the last page ended in has not come again.
    if (this.alreadySent > 0) throw staleCursor('The result');
    const notes = [
      clip([...this.notes].slice(0, MAX_NOTES).join('\n'), Math.floor(budget / 3)),
      this.notes.size > MAX_NOTES && `and ${this.notes.size - MAX_NOTES} more notes`,
      this.changeId && `change id: ${this.changeId}`,
    ].filter(Boolean);
    const notesFor = (cursor: Cursor | undefined): string =>
      (cursor ? [...notes, `next cursor: ${this.encode(cursor)}`] : notes).join('\n');
    let { next } = this;
    let trailer = notesFor(next);
    let payload: string;
    if (this.used + this.sizeOf(trailer) <= budget) {
      payload = this.endsWithLine && !next ? this.payload().slice(0, -1) : this.payload();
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
    for (const { whole, sent, text, onSent } of this.pieces) if (sent + text.length === whole.length) onSent?.();
    const first = this.media ?? { type: 'text', text: payload.toWellFormed() };
    const content: ContentBlock[] = trailer === '' ? [first] : [first, { type: 'text', text: trailer.toWellFormed() }];
    return { content, cursor: next && this.encode(next) };
  }

  /** False once the page is over its budget. The result that took it over is kept until `finish` decides where to cut. */
  private add(whole: string, at: At, onSent?: () => void): boolean {
    if (this.isFull) return false;
    const sent = this.alreadySent;
    if (sent > 0 && this.cursor?.textSum !== this.textSum(whole, sent, at)) throw staleCursor('The result');
    const text = sent === 0 && whole.length <= this.budget ? whole : whole.slice(sent, sent + this.budget + 1);
    const bytes = this.sizeOf(text);
    this.pieces.push({ whole, sent, text, bytes, at, onSent });
    this.used += bytes;
    this.endsWithLine = false;
    return !this.isFull;
  }

  private sizeOf(text: string): number {
    return sizeWithin(this.options.limit, text);
  }

  private cursorAt(at: At, sent = 0, textSum = 0): Cursor {
    return { sent, textSum, values: Object.keys(this.fields).map((name) => at[name]) };
  }

  /**
   * A path that would take too much of the page is replaced by `[its checksum]`. Only paths get that long,
   * so an array in a cursor always stands for one.
   */
  private encode(cursor: Cursor): string {
    const values = cursor.values.map((value) =>
      typeof value === 'string' && Buffer.byteLength(JSON.stringify(value)) > this.budget / 6 ? [crc32(value)] : value,
    );
    return encodeCursor(this.options.call(), { ...cursor, values });
  }

  /**
   * A checksum of what has been sent of a result that was cut in two, by which the next page knows that it is the same.
   * Its length counts too, unless its position has an identity: then the operation checks, and may let a log grow.
   */
  private textSum(whole: string, sent: number, at: At): number {
    const hasIdentity = Object.entries(this.fields).some(([name, type]) => type.startsWith('identity') && at[name]);
    return crc32(whole.slice(Math.max(0, sent - CHECKED_CHARS), sent), hasIdentity ? 0 : whole.length);
  }

  private payload(): string {
    return this.frame ? this.frame(this.pieces.length) : this.pieces.map(({ text }) => text).join('');
  }

  /**
   * Drops results from the end until the rest fits together with the cursor, and gives that cursor. A result is cut in
   * two only if it is the first, or if dropping it would leave the page more than half empty. `roomBeside` gives the
   * bytes that the notes and a cursor leave for results.
   */
  private cut(roomBeside: (cursor: Cursor) => number): Cursor | undefined {
    let following = this.next;
    for (let piece = this.pieces.pop(); piece; piece = this.pieces.pop()) {
      const { whole, sent, text, bytes, at } = piece;
      this.used -= bytes;
      const isFirst = this.pieces.length === 0;
      if (isFirst && this.frame) {
        this.pieces.push(piece);
        return following;
      }
      // Where the cut falls depends on the cursor's length, so room is left for the longest that it could be.
      const longest = this.cursorAt(at, whole.length, 2 ** 32);
      const room = this.frame ? 0 : Math.min(roomBeside(longest), roomBeside(following ?? longest)) - this.used;
      if (isFirst || (room > this.budget / 2 && room < bytes)) {
        // Something always goes out, even if the cursor alone overflows the budget.
        const kept = firstPart(text, Math.max(room, MIN_PART_BYTES), this.options.limit);
        const end = sent + kept.length;
        this.pieces.push({ ...piece, text: kept });
        return end === whole.length ? following : this.cursorAt(at, end, this.textSum(whole, end, at));
      }
      following = this.cursorAt(at);
      if (this.used <= roomBeside(following)) break;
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
