import { posix } from 'node:path';
import { unescape as percentDecoded } from 'node:querystring';
import { copyProtected, damaged } from '../failures.js';
import type { InputFile } from '../jobs.js';
import { mark } from '../marks.js';
import type { LineWriter } from '../text-sink.js';
import { ZipPackage } from '../zip-package.js';
import { ClassStyles } from './css.js';
import { htmlText } from './html.js';
import { allNamed, decodeMarkup, type ParentNode, parseXml, plainText, writeLines } from './tree.js';

const ENCRYPTION = 'META-INF/encryption.xml';
const FACTS = { title: 'Title', creator: 'Author' };

export async function readEpub(source: InputFile, sink: LineWriter): Promise<void> {
  const file = await ZipPackage.open(source);
  const xml = async (path: string): Promise<ParentNode> => parseXml(await decodeMarkup(await file.read(path)));
  const packagePath = allNamed(await xml('META-INF/container.xml'), 'rootfile')[0]?.attribs['full-path'] ?? '';
  const book = await xml(packagePath);
  const items = new Map(allNamed(book, 'item').map(({ attribs }) => [attribs.id, attribs]));
  // Books that anyone may read list their fonts here too.
  const references = file.has(ENCRYPTION) ? allNamed(await xml(ENCRYPTION), 'CipherReference') : [];
  const locked = new Set(references.map(({ attribs }) => percentDecoded(attribs.URI ?? '')));

  for (const [name, label] of Object.entries(FACTS))
    for (const element of allNamed(book, name)) writeLines(`${label}: ${plainText(element).trim()}`, sink);
  const styles = new ClassStyles();
  for (const path of file.paths) if (path.endsWith('.css')) styles.add((await file.read(path)).toString());
  const spine = allNamed(book, 'itemref');
  if (spine.length === 0) throw damaged(source.name);
  for (const [index, { attribs }] of spine.entries()) {
    const item = items.get(attribs.idref);
    const path = posix.join(posix.dirname(packagePath), percentDecoded(item?.href ?? ''));
    if (locked.has(path)) throw copyProtected(source.name);
    sink.section(`chapter ${index + 1}`);
    if (!file.has(path)) sink.line(mark('missing from the file', item?.href));
    else if (item?.['media-type']?.startsWith('image/')) sink.line(mark('picture'));
    else writeLines(htmlText(await decodeMarkup(await file.read(path)), styles), sink);
  }
}
