import { isUtf8 } from 'node:buffer';
import { hasCode } from '../errors.js';
import { closing, type OpenFile } from '../fence/open-file.js';
import type { Place } from '../fence/place.js';
import type { Job } from '../job.js';
import type { Position, Sink } from '../position.js';
import { UTF8 } from '../text/codec.js';
import { formatSize } from '../text/format.js';
import { readWhole, textOf } from './open-text.js';
import { expectMark, markOf, type TextFile } from './text-file.js';

/** Is told of a file that is being read, whose text begins at `start`, and then of each range that reaches the caller. */
export type Witness = (file: OpenFile, start: number, job: Job) => Promise<(from: number, to: number) => void>;

export interface TextSink extends Sink<string> {
  /** `onSent` is called once the last of `text` is in a reply. */
  add(text: string, at: Position, onSent?: () => void): boolean;
  readonly witness?: Witness | undefined;
  /** How much to read at a time. */
  readonly blockBytes: number;
}

/** A file that is not text. `data` is set for an image or a sound that a model can take in. */
export interface BinaryFile {
  mimeType: string;
  size: number;
  data?: Uint8Array;
}

export interface ReadOptions {
  encoding?: string | undefined;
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
    if (options.encoding?.toLowerCase() === 'base64') return sendBase64(file, place.shown, sink, job);
    const text = await textOf(place.workspace, file, place.shown, options, job);
    if (text) return sendText(text, sink, job);
    if (sink.from?.mark) expectMark(file, place.shown, sink.from.mark);
    return describeBinary(file, place.shown, options.mediaBytes ?? 0, job);
  });
}

export function describeUnread({ mimeType, size }: BinaryFile, name: string): string {
  const advice = /\.(?:pages|numbers|key)$/i.test(name)
    ? 'For its text, ask the user to save it as PDF, docx, xlsx or pptx.'
    : 'For its bytes, call read_file with encoding "base64".';
  return `Binary file: ${mimeType}, ${size} bytes. ${advice}`;
}

export function damageNote(text: TextFile, bytes: Buffer): string[] {
  const isDamaged = text.encoding.codec === UTF8 && !isUtf8(bytes);
  return isDamaged ? ['bytes that are not valid UTF-8 show as \ufffd; pass encoding if the file has another one'] : [];
}

/** A document is left out, as text cannot be written to it. An empty file has been seen at once. */
export async function witnessOf(
  text: TextFile,
  sink: TextSink,
  job: Job,
): Promise<Awaited<ReturnType<Witness>> | undefined> {
  const sent = text.facts.extracted ? undefined : await sink.witness?.(text.file, text.start, job);
  if (text.start === text.bytes.size) sent?.(0, text.start);
  return sent;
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
  return { notes: ['encoding: base64'] };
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
    return { notes: [], binary: { ...binary, data: file.read(0, file.size) } };
  if (!binary.mimeType.startsWith('image/') || mediaBytes === 0) return { notes: [], binary };
  try {
    const { data, mimeType, notes } = await fitImage(readWhole(file, shown), shown, mediaBytes, job.signal);
    return { notes, binary: { ...binary, mimeType, data } };
  } catch (error) {
    if (hasCode(error, 'UNSUPPORTED')) return { notes: [error.message], binary };
    throw error;
  }
}
