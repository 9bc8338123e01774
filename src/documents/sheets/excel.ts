import type { CellObject, WorkSheet } from '@e965/xlsx';
// SheetJS publishes a checksum for this build, and it holds the code pages of older files.
import sheetJs from '@e965/xlsx/dist/xlsx.full.min.js';
import CFB from 'cfb';
import { CompoundFile } from '../compound-file.js';
import { damaged } from '../failures.js';
import { isBareBiff, isOleContainer, isZip } from '../formats/signatures.js';
import type { InputFile } from '../jobs.js';
import { decodeMarkup } from '../markup/tree.js';
import { type NumberStyle, styleOf } from '../office/xlsx-numbers.js';
import { asBuffer } from '../zip.js';
import { ZipPackage } from '../zip-package.js';
import { type XlsExtras, xlsExtras } from './biff.js';
import type { Row, Sheet, Value, Workbook } from './model.js';
import { numberOrDate } from './values.js';
import { markedXlsbParts } from './xlsb-strings.js';

const ERRORS: Record<number, string> = {
  0: '#NULL!',
  7: '#DIV/0!',
  15: '#VALUE!',
  23: '#REF!',
  29: '#NAME?',
  36: '#NUM!',
  42: '#N/A',
};

type Prepared = Partial<XlsExtras> & { data: Buffer | string };

/** The typed cells of an xls or xlsb file, or of an Excel 2003 XML file. */
export async function openExcel(source: InputFile): Promise<Workbook> {
  const { data, drawings = {}, richTexts } = await prepare(source);
  const type = typeof data === 'string' ? 'string' : 'buffer';
  const book = sheetJs.read(data, {
    type,
    dense: true,
    cellNF: true,
    cellStyles: false,
    cellText: false,
    cellHTML: false,
    UTC: true,
  });
  const contentOf = cellReader(Boolean(book.Workbook?.WBProps?.date1904));

  function eachRowOf(sheet: WorkSheet | undefined, index: number, visit: (row: Row) => void): void {
    const rows: (CellObject[] | undefined)[] = sheet?.['!data'] ?? [];
    for (const [row, stored] of rows.entries()) {
      const cells = stored?.flatMap((cell, column) => {
        if (!cell) return [];
        const rich = richTexts?.size ? richTexts.get(`${index},${row},${column}`) : undefined;
        const comments = cell.c?.map(({ a, t }) => ({ author: a, text: t ?? '' }));
        return {
          column: column + 1,
          content: contentOf(rich ? { t: 's', v: rich } : cell),
          link: cell.l?.Target,
          comments,
        };
      });
      if (cells?.length) visit({ number: row + 1, isHidden: Boolean(sheet?.['!rows']?.[row]?.hidden), cells });
    }
  }
  const sheets = book.SheetNames.map(
    (name, index): Sheet => ({
      name,
      isHidden: Boolean(book.Workbook?.Sheets?.[index]?.Hidden),
      eachRow: (visit) => eachRowOf(book.Sheets[name], index, visit),
    }),
  );
  return { sheets, drawings };
}

async function prepare(source: InputFile): Promise<Prepared> {
  const { bytes, name } = source;
  if (isZip(bytes)) return prepareXlsb(source);
  if (isBareBiff(bytes)) return { data: asBuffer(bytes), ...xlsExtras(asBuffer(bytes), name) };
  if (!isOleContainer(bytes)) return { data: await decodeMarkup(asBuffer(bytes)) };
  const file = new CompoundFile(bytes);
  const data = file.stream('Workbook') ?? file.stream('Book');
  if (!data || !isBareBiff(data)) throw damaged(name);
  return { data, ...xlsExtras(data, name) };
}

async function prepareXlsb(source: InputFile): Promise<Prepared> {
  await (await ZipPackage.open(source)).expectBounded();
  const file = await ZipPackage.open(source);
  if (!file.has('xl/workbook.bin')) throw damaged(source.name);
  const count = (pattern: RegExp): number => file.paths.filter((path) => pattern.test(path)).length;
  const drawings = {
    picture: count(/^xl\/media\/./),
    chart: count(/^xl\/charts\/chart[^/]*$/),
    'embedded object': count(/^xl\/embeddings\/./),
  };
  const parts = Object.entries(await markedXlsbParts(file));
  if (parts.length === 0) return { data: asBuffer(source.bytes), drawings };
  const container = CFB.read(asBuffer(source.bytes), { type: 'buffer' });
  for (const [path, content] of parts) CFB.utils.cfb_add(container, `/${path}`, content);
  return { data: CFB.write(container, { type: 'buffer', fileType: 'zip' }), drawings };
}

function cellReader(is1904: boolean): (cell: CellObject) => Value | undefined {
  const styles = new Map<string, NumberStyle>();
  return ({ t: type, v: value, z, f: formula }) => {
    if (value === undefined || type === 'z') return formula ? { type: 'formula', value: `=${formula}` } : undefined;
    if (type === 'e') return { type: 'error', value: ERRORS[Number(value)] ?? '#ERROR' };
    if (typeof value === 'boolean') return { type: 'boolean', value };
    if (typeof value !== 'number') return { type: 'text', value: String(value) };
    const format = String(z ?? 'General');
    const style = styles.get(format) ?? styleOf(format);
    styles.set(format, style);
    return numberOrDate(String(value), style, is1904);
  };
}
