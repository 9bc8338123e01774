import { formatOf } from '../documents/recognition.js';
import { invalid } from '../errors.js';
import type { Place } from '../fence/place.js';
import type { Job } from '../job.js';
import { withSource } from '../read/archive.js';
import { withText } from '../read/open-text.js';
import { type BinaryFile, type ReadOptions, readFile } from '../read/read-file.js';
import { sendLines } from '../read/read-lines.js';
import type { TextSink } from '../read/sending.js';
import { wholeOf } from '../read/source.js';
import { findPart, mayHaveParts, partsOf } from './parts.js';

export interface PartOptions {
  /** A definition, a heading, a sheet, or the numbers of pages, slides or cells. */
  part?: string | undefined;
  as_image?: boolean | undefined;
}

/** As `readFile`, or for one part of the file, or for one page as a picture. */
export async function readFileOrPart(
  place: Place,
  options: ReadOptions & PartOptions,
  sink: TextSink,
  job: Job,
): Promise<{ notes: string[]; binary?: BinaryFile }> {
  const { part, as_image, start_line, end_line, tail, encoding } = options;
  if (!part && !as_image) return readFile(place, { ...options, hasOutline: mayHaveParts(place.path) }, sink, job);
  if ((start_line ?? end_line ?? tail) !== undefined || encoding?.toLowerCase() === 'base64')
    throw invalid('A part or a picture has its own extent.', 'Leave out start_line, end_line, tail and base64.');
  if (as_image || !part) return drawPage(place, part ?? '1', options.mediaBytes ?? 0, job);
  return withText(place, options, job, async (text) => {
    const range = findPart(await partsOf(text, job), part, place.shown);
    return { notes: [`lines ${range.start_line}-${range.end_line}`, ...(await sendLines(text, range, sink, job))] };
  });
}

export function drawPage(
  place: Place,
  part: string,
  maxBytes: number,
  job: Job,
): Promise<{ notes: string[]; binary: Required<BinaryFile> }> {
  const page = Number(/^(?:page|p\.?)? *(\d+)$/i.exec(part.trim())?.[1]);
  if (!page) throw invalid('as_image draws one page at a time.', 'Set part to the number of a page, from 1.');
  return withSource(place, job, async (source) => {
    const { fitImage, identify, renderPage } = await import('../documents/index.js');
    const [format, bytes] = [formatOf(source.path, source.bytes), await wholeOf(source, place.shown, job)];
    if (!format && !(await identify(bytes))?.mime.startsWith('image/'))
      throw invalid(`"${place.shown}" is neither a PDF nor an image.`, 'Leave out as_image.');
    const { notes, ...image } = await (format
      ? renderPage(format, bytes, place.shown, page, maxBytes, job.signal)
      : fitImage(bytes, place.shown, maxBytes, job.signal, page));
    return { notes, binary: { ...image, size: bytes.length } };
  });
}
