import { damaged } from '../failures.js';
import { isHtml, isOleContainer, isSpreadsheetXml, isWebArchive } from '../formats/signatures.js';
import type { Source } from '../jobs.js';
import type { TextSink } from '../text-sink.js';
import { readWorkbook } from './text.js';
import { isBareBiff } from './workbook.js';

/** A web page is read as one, since a spreadsheet library would guess at its numbers and dates. */
export async function readXls(source: Source, sink: TextSink): Promise<void> {
  const { bytes, name } = source;
  if (isOleContainer(bytes) || isBareBiff(bytes) || isSpreadsheetXml(bytes)) return readWorkbook(source, sink);
  if (isWebArchive(bytes)) return (await import('../mail/eml.js')).readEml(source, sink);
  if (isHtml(bytes)) return (await import('../markup/html.js')).readHtml(source, sink);
  throw damaged(name);
}
