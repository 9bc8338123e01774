import { hasCode, invalid } from '../errors.js';
import { closing, type OpenFile } from '../fence/open-file.js';
import type { Place } from '../fence/place.js';
import type { Job } from '../job.js';
import { formatSize } from '../text/format.js';
import { readWhole, textOf } from './open-text.js';
import { type LineRange, sendLines } from './read-lines.js';
import { damageNote, type TextSink, witnessOf } from './sending.js';
import { expectMark, markOf, type TextFile } from './text-file.js';

/** A file that is not text. `data` is set for an image or a sound that a model can take in. */
export interface BinaryFile {
  mimeType: string;
  size: number;
  data?: Uint8Array;
}

export interface ReadOptions extends LineRange {
  /** The most bytes of image or audio to return. With none, such a file is only described. */
  mediaBytes?: number | undefined;
}

const SNIFF_BYTES = 4100;

/** Sends a file's text, or its bytes in base64, to `sink`. A binary file sends nothing and is described instead. */
export function readFile(
  place: Place,
  options: ReadOptions,
  sink: TextSink,
  job: Job,
): Promise<{ notes: string[]; binary?: BinaryFile }> {
  return closing(place.open(), async (file) => {
    const isRange = (options.start_line ?? options.end_line ?? options.tail) !== undefined;
    const isBase64 = options.encoding?.toLowerCase() === 'base64';
    if (isBase64 && isRange) throw invalid('Bytes in base64 have no lines.', 'Leave out the range, or the encoding.');
    if (isBase64) return sendBase64(file, place.shown, sink, job);
    const text = await textOf(place.workspace, file, place.shown, options, job);
    if (text) return isRange ? { notes: await sendLines(text, options, sink, job) } : sendText(text, sink, job);
    if (sink.from?.mark) expectMark(file, place.shown, sink.from.mark);
    return describeBinary(file, place.shown, options.mediaBytes ?? 0, job);
  });
}

export function describeUnread({ mimeType, size }: BinaryFile, name: string): string {
  const advice = /\.(?:pages|numbers|key)$/i.test(name)
    ? 'For its text, ask the user to save it as PDF, docx, xlsx or pptx.'
    : 'For its bytes, call read_file with encoding "base64".';
  return `${mimeType.startsWith('audio/') ? 'Sound' : 'Binary'} file: ${mimeType}, ${size} bytes. ${advice}`;
}

async function sendText(text: TextFile, sink: TextSink, job: Job): Promise<{ notes: string[] }> {
  if (sink.from?.mark) text.expect(sink.from.mark);
  const notes = new Set(text.notes);
  const sent = await witnessOf(text, sink, job);
  for (const { offset, bytes } of text.blocks(sink.from?.offset ?? text.start, sink.blockBytes)) {
    if (!sink.add(text.decode(bytes), { offset, mark: text.mark }, () => sent?.(offset, offset + bytes.length))) {
      notes.add(`the whole text is ${formatSize(text.bytes.size)}; read_lines and grep_file go straight to a part`);
      break;
    }
    for (const note of damageNote(text, bytes)) notes.add(note);
    if (job.due) await job.pause();
  }
  return { notes: [...notes] };
}

async function sendBase64(file: OpenFile, shown: string, sink: TextSink, job: Job): Promise<{ notes: string[] }> {
  if (sink.from) expectMark(file, shown, sink.from.mark);
  const mark = markOf(file, file.size);
  // Whole groups of three bytes need no padding, so the pages join.
  const step = 3 * Math.floor(sink.blockBytes / 4);
  const sent = await sink.witness?.(file, 0, job);
  for (let offset = sink.from?.offset ?? 0; offset < file.size; offset += step) {
    if (!sink.add(file.read(offset, step).toString('base64'), { offset, mark }, () => sent?.(offset, offset + step)))
      break;
    if (job.due) await job.pause();
  }
  return { notes: [file.size === 0 ? 'the file is empty' : 'encoding: base64'] };
}

async function describeBinary(
  file: OpenFile,
  shown: string,
  mediaBytes: number,
  job: Job,
): Promise<{ notes: string[]; binary: BinaryFile }> {
  const { identify, fitImage } = await import('../documents/index.js');
  const binary = {
    mimeType: (await identify(file.read(0, SNIFF_BYTES)))?.mime ?? 'application/octet-stream',
    size: file.size,
  };
  if (binary.mimeType.startsWith('audio/') && file.size <= mediaBytes)
    return {
      notes: [`this is a sound file (${binary.mimeType}, ${formatSize(file.size)}), sent as audio; it has no text`],
      binary: { ...binary, data: file.read(0, file.size) },
    };
  if (!binary.mimeType.startsWith('image/') || mediaBytes === 0) return { notes: [], binary };
  try {
    const { data, mimeType, notes } = await fitImage(readWhole(file, shown), shown, mediaBytes, job.signal);
    return { notes, binary: { ...binary, mimeType, data } };
  } catch (error) {
    if (hasCode(error, 'UNSUPPORTED')) return { notes: [error.message], binary };
    throw error;
  }
}
