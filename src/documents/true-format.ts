import { FileJackError } from '../errors.js';
import { damaged, encrypted } from './failures.js';
import type { Format } from './formats/format.js';
import { FORMATS } from './formats/registry.js';
import { isOleContainer, isRtf, isZip } from './formats/signatures.js';
import type { InputFile } from './jobs.js';

/** The part that only a file of that format has. In an OpenDocument file or a book, it is the media type. */
const PROOFS: Record<string, RegExp> = {
  docx: /^word\/document\d*\.xml$/,
  xlsx: /^xl\/workbook\.xml$/,
  pptx: /^ppt\/presentation\.xml$/,
  xlsb: /^xl\/workbook\.bin$/,
  odt: /^application\/vnd\.oasis\.opendocument\.text/,
  ods: /^application\/vnd\.oasis\.opendocument\.spreadsheet/,
  odp: /^application\/vnd\.oasis\.opendocument\.presentation/,
  epub: /^application\/epub\+zip/,
  doc: /^worddocument$/,
  ppt: /^powerpoint document$/,
  xls: /^(?:work)?book$/,
  msg: /^__properties_version1\.0$/,
  rtf: /^\{\\rtf$/,
};

/** Office documents are often saved under one another's extensions, so what is inside decides among them. */
export async function trueFormat(named: Format, source: InputFile): Promise<Format> {
  if (!(named.name in PROOFS)) return named;
  const parts = await partsOf(source).catch((error) => {
    throw error instanceof FileJackError ? error : damaged(source.name);
  });
  if (parts.includes('encryptedpackage')) throw encrypted(source.name);
  const isProven = ({ name }: Format): boolean => parts.some((part) => PROOFS[name]?.test(part));
  return [named, ...FORMATS].find(isProven) ?? named;
}

async function partsOf(source: InputFile): Promise<string[]> {
  if (isRtf(source.bytes)) return ['{\\rtf'];
  if (isOleContainer(source.bytes)) return new (await import('./compound-file.js')).CompoundFile(source.bytes).paths;
  if (!isZip(source.bytes)) return [];
  const file = await (await import('./zip-package.js')).ZipPackage.open(source);
  const mediaType = file.has('mimetype') ? [(await file.read('mimetype')).toString('latin1', 0, 100)] : [];
  return [...file.paths, ...mediaType].map((part) => part.toLowerCase());
}
