import type { Bytes } from '../text/encoding.js';
import type { Format } from './formats/format.js';
import { FORMATS } from './formats/registry.js';

const HEAD_BYTES = 4096;
const MAGIC_BYTES = 64;
const BY_EXTENSION = new Map(FORMATS.flatMap((format) => format.extensions.map((extension) => [extension, format])));
const BY_MAGIC = FORMATS.flatMap((format) =>
  format.magic ? { format, start: new RegExp(`^(?:${format.magic})`) } : [],
);

/** For ripgrep: matches at least every file that is of some format under any name. */
export const ANY_MAGIC = `(?-iu:^(?:${BY_MAGIC.map(({ format }) => format.magic).join('|')}))`;

/** The format that a name suggests. Of `.tar.gz` and `.gz`, the longer ending counts. */
export function formatNamed(name: string): Format | undefined {
  const last = name.lastIndexOf('.');
  const endingFrom = (dot: number): Format | undefined =>
    dot < 0 ? undefined : BY_EXTENSION.get(name.slice(dot + 1).toLowerCase());
  const format = endingFrom(last);
  return format && (endingFrom(name.lastIndexOf('.', last - 1)) ?? format);
}

/** The format of these bytes, or undefined for plain text and for what no reader knows. */
export function formatOf(name: string, bytes: Bytes): Format | undefined {
  const head = bytes.read(0, HEAD_BYTES);
  const named = formatNamed(name);
  if (named?.hasSignature(head)) return named;
  const [start = ''] = head.toString('latin1', 0, MAGIC_BYTES).split(/[\r\n]/, 1);
  // What is binary and bears a format's name is best refused by its reader, which can say what is wrong.
  return BY_MAGIC.find((each) => each.start.test(start))?.format ?? (isBinary(head) ? named : undefined);
}

/** The kind of archive that these bytes are, whatever their name. Any gzip file counts, as does an Office package. */
export function archiveFormatOf(bytes: Bytes): Format | undefined {
  const head = bytes.read(0, HEAD_BYTES);
  return head.includes(0) ? FORMATS.find((format) => format.container && format.hasSignature(head)) : undefined;
}

/** Text in UTF-16 has zero bytes too, and is what many programs write as an .xls file. */
function isBinary(head: Buffer): boolean {
  return head.includes(0) && !['fffe', 'feff'].includes(head.toString('hex', 0, 2));
}

/**
 * As `formatOf`, but undefined for a document whose bytes are themselves text, such as a web page named `.doc`. An
 * archive counts under any name.
 */
export function binaryFormatOf(name: string, bytes: Bytes): Format | undefined {
  const format = formatOf(name, bytes);
  if (!format || format.isText) return archiveFormatOf(bytes);
  const head = bytes.read(0, HEAD_BYTES);
  return format.hasMarkupForm && !head.includes(0) && /^\s*(?:<|\{\\rtf)/.test(head.toString()) ? undefined : format;
}
