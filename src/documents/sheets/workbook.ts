import type { CellObject, WorkBook, WorkSheet } from '@e965/xlsx';
import { encrypted } from '../failures.js';
import { isOleContainer, isZip } from '../formats/signatures.js';
import type { Source } from '../jobs.js';
import { openOdf } from '../markup/odf-package.js';
import { decodeMarkup } from '../markup/tree.js';
import { CFB, read } from '../sheetjs.js';
import { asBuffer } from '../zip.js';
import { ZipPackage } from '../zip-package.js';
import { xlsExtras } from './biff.js';
import { odsExtras } from './ods-extras.js';
import { markedXlsbParts } from './xlsb-strings.js';

/** A value as it is stored. A date is a number whose format says so. */
export type Value =
  | { type: 'number'; value: number; format: string }
  | { type: 'text' | 'error' | 'formula'; value: string }
  | { type: 'boolean'; value: boolean };

export interface Cell {
  /** From 0. */
  column: number;
  /** Absent if the cell has only a comment. A formula is given only if it was never calculated. */
  content: Value | undefined;
  link: string | undefined;
  comments: { author: string | undefined; text: string }[];
}

export interface Sheet {
  name: string;
  isHidden: boolean;
  /** Those that have cells. They count from 1. */
  rows(): Iterable<{ number: number; cells: Cell[] }>;
}

export interface Workbook {
  sheets: Sheet[];
  is1904: boolean;
  /** How many pictures, charts and the like it has. */
  drawings: Record<string, number>;
}

/** The typed cells of an xls, xlsb or ods file, or of an Excel 2003 XML file. */
export async function openWorkbook(source: Source): Promise<Workbook> {
  const { bytes, name } = source;
  const { data, hidden, drawings }: Prepared = isZip(bytes)
    ? await prepareZip(source)
    : isOleContainer(bytes) || isBareBiff(bytes)
      ? { data: asBuffer(bytes) }
      : { data: await decodeMarkup(asBuffer(bytes)) };
  const extras = xlsExtras(source);
  const book = parse(data, name);
  return {
    sheets: book.SheetNames.map((name, index) => ({
      name,
      isHidden: hidden?.[index] ?? Boolean(book.Workbook?.Sheets?.[index]?.Hidden),
      rows: () => rowsOf(book.Sheets[name], (row, column) => extras.richTexts.get(`${index},${row},${column}`)),
    })),
    is1904: Boolean(book.Workbook?.WBProps?.date1904),
    drawings: drawings ?? extras.drawings,
  };
}

interface Prepared {
  data: Buffer | string;
  hidden?: boolean[];
  drawings?: Workbook['drawings'];
}

async function prepareZip(source: Source): Promise<Prepared> {
  await (await openOdf(source)).expectBounded();
  const file = await ZipPackage.open(source);
  const { hidden, parts } = file.has('content.xml')
    ? await odsExtras(file)
    : { hidden: [], parts: await markedXlsbParts(file) };
  const count = (pattern: RegExp): number => file.paths.filter((path) => pattern.test(path)).length;
  const drawings = {
    picture: count(/^(?:xl\/media|Pictures|media)\/./),
    chart: count(/^xl\/charts\/chart[^/]*$/),
    'embedded object': count(/^xl\/embeddings\/.|\/content\.xml$/),
  };
  return { data: withParts(asBuffer(source.bytes), parts), hidden, drawings };
}

function withParts(zip: Buffer, parts: Record<string, Buffer>): Buffer {
  if (Object.keys(parts).length === 0) return zip;
  const container = CFB.read(zip, { type: 'buffer' });
  for (const [path, content] of Object.entries(parts)) CFB.utils.cfb_add(container, `/${path}`, content);
  return Buffer.from(CFB.write(container, { type: 'buffer', fileType: 'zip' }));
}

/** Before Excel 5, a file was the bare stream of records. */
export function isBareBiff(bytes: Uint8Array): boolean {
  return bytes[0] === 9 && [0, 2, 4, 8].includes(bytes[1] ?? 1) && bytes[3] === 0;
}

function parse(data: Buffer | string, name: string): WorkBook {
  try {
    const type = typeof data === 'string' ? 'string' : 'buffer';
    return read(data, { type, dense: true, cellNF: true, cellText: false, cellHTML: false, UTC: true });
  } catch (error) {
    throw /password|encrypt/i.test(String(error)) ? encrypted(name) : error;
  }
}

function* rowsOf(
  sheet: WorkSheet | undefined,
  richText: (row: number, column: number) => string | undefined,
): ReturnType<Sheet['rows']> {
  const rows: CellObject[][] = sheet?.['!data'] ?? [];
  for (let index = 0; index < rows.length; index++) {
    const cells = rows[index]?.flatMap((cell, column) => {
      if (!cell) return [];
      const comments = cell.c?.map(({ a, t }) => ({ author: a, text: t ?? '' })) ?? [];
      return {
        column,
        content: contentOf(cell.t === 's' ? { ...cell, v: richText(index, column) ?? cell.v } : cell),
        link: cell.l?.Target,
        comments,
      };
    });
    if (cells?.length) yield { number: index + 1, cells };
  }
}

const ERRORS: Record<number, string> = {
  0: '#NULL!',
  7: '#DIV/0!',
  15: '#VALUE!',
  23: '#REF!',
  29: '#NAME?',
  36: '#NUM!',
  42: '#N/A',
};

function contentOf({ t: type, v: value, z: format, f: formula }: CellObject): Value | undefined {
  if (value === undefined || type === 'z') return formula ? { type: 'formula', value: `=${formula}` } : undefined;
  if (type === 'e') return { type: 'error', value: ERRORS[Number(value)] ?? '#ERROR' };
  if (typeof value === 'number') return { type: 'number', value, format: String(format ?? 'General') };
  return typeof value === 'boolean' ? { type: 'boolean', value } : { type: 'text', value: String(value) };
}
