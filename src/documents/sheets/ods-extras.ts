import { OdfStyles } from '../markup/odf-styles.js';
import { parseXml } from '../markup/tree.js';
import type { ZipPackage } from '../zip-package.js';

const CONTENT = 'content.xml';

/**
 * What the spreadsheet library passes over in an ods file: which sheets are hidden, and the parts to replace so that
 * raised, lowered and struck-out characters show in the text itself. Only the styles are parsed, as sheets are large.
 */
export async function odsExtras(file: ZipPackage): Promise<{ hidden: boolean[]; parts: Record<string, Buffer> }> {
  const content = (await file.read(CONTENT)).toString();
  const styles = new OdfStyles(parseXml(content.slice(0, Math.max(0, content.indexOf('<office:body')))));
  const hidden = [...content.matchAll(/<table:table\s[^<>]*>/g)].map(
    ([tag]) => styles.property('table', /table:style-name="([^"]*)"/.exec(tag)?.[1], 'display') === 'false',
  );
  const marked = content.replace(/(?<=<text:span text:style-name="([^"<]*)">)[^<]+/g, (text, style) =>
    styles.apply('text', style, text),
  );
  return { hidden, parts: marked === content ? {} : { [CONTENT]: Buffer.from(marked) } };
}
