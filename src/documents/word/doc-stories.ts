import { damaged } from '../failures.js';
import { SECTION_START } from './anydoc.js';

/** A Word file's text is these stories, end to end. Their lengths stand in this order from `LENGTHS` on. */
const STORIES = ['body', 'footnotes', 'headers', 'macros', 'comments', 'endnotes', 'boxes', 'headerBoxes'] as const;
type Story = (typeof STORIES)[number];
const LENGTHS = 0x4c;
const PIECE_TABLE = 0x1a2;
const ONE_BYTE_A_CHARACTER = 0x40000000;
const TITLES: [Story, string][] = [
  ['boxes', 'text boxes'],
  ['comments', 'comments'],
  ['headers', 'headers and footers'],
  ['headerBoxes', 'headers and footers: text boxes'],
];

/** A stretch of text, and where it is stored. */
interface Piece {
  length: number;
  offset: number;
  properties: number;
}

/** Gives the streams of a copy whose body goes on with the text boxes, comments and headers. */
export function withAllStories(
  main: Buffer,
  table: Buffer,
  name: string,
): { main: Buffer; table: Buffer; pictures: number } {
  const list = table.subarray(main.readUInt32LE(PIECE_TABLE)).subarray(0, main.readUInt32LE(PIECE_TABLE + 4));
  let piecesAt = 0;
  while (list[piecesAt] === 1) piecesAt += 3 + list.readUInt16LE(piecesAt + 1);
  const pieces = parsePieces(list.subarray(piecesAt + 5).subarray(0, list.readUInt32LE(piecesAt + 1)));
  if (pieces.some((piece) => endOf(piece) > main.length)) throw damaged(name);

  const lengths = STORIES.map((_, at) => main.readUInt32LE(LENGTHS + 4 * at));
  const story = (which: Story): Piece[] => {
    const index = STORIES.indexOf(which);
    return cut(pieces, sum(lengths.slice(0, index)), sum(lengths.slice(0, index + 1)));
  };
  let titles = '';
  const body = story('body').concat(
    TITLES.flatMap(([which, title]) => {
      const paragraph = `${SECTION_START}${title}\r`;
      const offset = main.length + 2 * titles.length;
      titles += paragraph;
      return [{ length: paragraph.length, offset, properties: 0 }, ...story(which)];
    }),
  );

  const newList = Buffer.concat([
    list.subarray(0, piecesAt),
    serialise([...body, ...story('footnotes'), ...story('endnotes')]),
  ]);
  const newMain = Buffer.concat([main, Buffer.from(titles, 'utf16le')]);
  for (const [at, which] of STORIES.entries()) if (!which.endsWith('notes')) newMain.writeUInt32LE(0, LENGTHS + 4 * at);
  newMain.writeUInt32LE(sum(body.map(({ length }) => length)), LENGTHS);
  newMain.writeUInt32LE(newList.length, newMain.writeUInt32LE(table.length, PIECE_TABLE));
  return { main: newMain, table: Buffer.concat([table, newList]), pictures: countPictures(main, pieces) };
}

/** A picture in the text is the character 1. In a field's instruction, which ends at 20 or 21, it is other data. */
function countPictures(main: Buffer, pieces: Piece[]): number {
  const texts = pieces.map((piece) => {
    const [end, isNarrow] = [endOf(piece), piece.offset & ONE_BYTE_A_CHARACTER];
    return main.toString(isNarrow ? 'latin1' : 'utf16le', end - (isNarrow ? 1 : 2) * piece.length, end);
  });
  return (
    texts
      .join('')
      .replace(/\x13[^\x14\x15]*/g, '')
      .split('\x01').length - 1
  );
}

function sum(numbers: number[]): number {
  return numbers.reduce((a, b) => a + b, 0);
}

/** Where a piece has one byte a character, its offset is stored doubled. */
function endOf({ offset, length }: Piece): number {
  return offset & ONE_BYTE_A_CHARACTER ? (offset ^ ONE_BYTE_A_CHARACTER) / 2 + length : offset + 2 * length;
}

function parsePieces(bytes: Buffer): Piece[] {
  const count = Math.floor(bytes.length / 12);
  return Array.from({ length: count }, (_, at) => ({
    length: bytes.readUInt32LE(4 * at + 4) - bytes.readUInt32LE(4 * at),
    offset: bytes.readUInt32LE(4 * (count + 1) + 8 * at + 2),
    properties: bytes.readUInt16LE(4 * (count + 1) + 8 * at + 6),
  }));
}

function cut(pieces: Piece[], from: number, to: number): Piece[] {
  let end = 0;
  return pieces.flatMap((piece) => {
    const skipped = Math.max(0, from - end);
    const length = Math.min(piece.length, to - end) - skipped;
    end += piece.length;
    return length > 0 ? { ...piece, length, offset: piece.offset + 2 * skipped } : [];
  });
}

function serialise(pieces: Piece[]): Buffer {
  const bytes = Buffer.alloc(9 + 12 * pieces.length);
  bytes.writeUInt32LE(bytes.length - 5, bytes.writeUInt8(2));
  let end = 0;
  for (const [at, { length, offset, properties }] of pieces.entries()) {
    bytes.writeUInt32LE((end += length), 9 + 4 * at);
    bytes.writeUInt16LE(properties, bytes.writeUInt32LE(offset, 11 + 4 * pieces.length + 8 * at));
  }
  return bytes;
}
