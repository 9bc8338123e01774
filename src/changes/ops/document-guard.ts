import type { Format } from '../../documents/formats/format.js';
import { binaryFormatOf, formatNamed } from '../../documents/recognition.js';
import { FileJackError } from '../../errors.js';
import type { Place } from '../../fence/place.js';
import { type Bytes, inMemory } from '../../text/encoding.js';

// Text must not destroy a document, nor pass for one that will not open.

/** For a file whose text is to be changed or replaced. */
export function refuseDocument(place: Place, bytes: Bytes): void {
  const format = binaryFormatOf(place.path, bytes);
  if (!format) return;
  const message = `"${place.shown}" is a ${format.name} file. Its text is only extracted, and writing text to it would destroy it.`;
  throw new FileJackError('UNSUPPORTED', message, adviceFor(format));
}

/** For text that is to be a file's whole content. A file that has been plain text under such a name may stay so. */
export function refuseImpostor(place: Place, text: Buffer, old: Bytes | undefined): void {
  const format = formatNamed(place.path);
  const isOfFormat = (bytes: Bytes): boolean =>
    format?.embedded
      ? format.embedded(bytes.read(0, bytes.size)) !== undefined
      : format?.hasSignature(bytes.read(0, 4096)) === true;
  if (!format || isOfFormat(inMemory(text))) return;
  const isShared = format.sharedExtensions?.some((extension) => place.path.toLowerCase().endsWith(`.${extension}`));
  if (old?.size ? !isOfFormat(old) : isShared) return;
  const message = `The text is not a valid ${format.name} file, so "${place.shown}" would not open. Nothing was written.`;
  throw new FileJackError('UNSUPPORTED', message, adviceFor(format));
}

function adviceFor({ name, container, embedded, isText }: Format): string {
  if (container) return 'Put the files in a folder, and pack that with copy_file to this name.';
  if (embedded)
    return 'Change cells with edit_file, or write the whole JSON, which read_file gives with encoding "utf-8".';
  if (isText) return `Write the ${name} format's own raw text, or use another name, such as a .txt file.`;
  return 'Write the text to a new file, such as a .md, .html or .csv file. For real bytes, use encoding "base64".';
}
