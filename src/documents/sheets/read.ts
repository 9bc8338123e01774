import { damaged } from '../failures.js';
import { isBareBiff, isHtml, isOfficePackage, isSpreadsheetXml, isWebArchive } from '../formats/signatures.js';
import type { InputFile } from '../jobs.js';
import type { LineWriter } from '../text-sink.js';
import { writeWorkbook } from './text.js';

/** A web page is read as one, since a spreadsheet library would guess at its numbers and dates. */
export async function readExcel(source: InputFile, sink: LineWriter): Promise<void> {
  const { bytes, name } = source;
  if (isOfficePackage(bytes) || isBareBiff(bytes) || isSpreadsheetXml(bytes))
    return writeWorkbook(await (await import('./excel.js')).openExcel(source), sink);
  if (isWebArchive(bytes)) return (await import('../mail/eml.js')).readEml(source, sink);
  if (isHtml(bytes)) return (await import('../markup/html.js')).readHtml(source, sink);
  throw damaged(name);
}

export async function readOds(source: InputFile, sink: LineWriter): Promise<void> {
  return writeWorkbook(await (await import('./ods.js')).openOds(source), sink);
}

export async function readXlsx(source: InputFile, sink: LineWriter): Promise<void> {
  return writeWorkbook(await (await import('../office/workbook.js')).Workbook.open(source), sink);
}
