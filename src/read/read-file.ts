import { invalid } from '../errors.js';
import type { Place } from '../fence/place.js';
import type { Job } from '../job.js';
import { formatSize } from '../text/format.js';
import { withStoredSource } from './archive.js';
import { expectNoHiddenMember } from './hidden-members.js';
import { textOf } from './open-text.js';
import { type LineRange, sendLines } from './read-lines.js';
import { damageNote, endsEarlyNote, type TextSink, witnessOf } from './sending.js';
import { readAt, type Source, wholeOf } from './source.js';
import { expectFingerprint, fingerprintOf, type TextFile } from './text-file.js';

/** A file that is not text. `data` is set for an image or a sound that a model can take in. */
export interface BinaryFile {
  mimeType: string;
  size: number;
  data?: Uint8Array;
}

export interface ReadOptions extends LineRange {
  /** The most bytes of image or audio to return. With none, such a file is only described. */
  mediaBytes?: number | undefined;
  /** Makes a first page say that the file can be read by its parts. */
  hasOutline?: boolean;
}

const SNIFF_BYTES = 4100;

/** Sends a file's text, or its bytes in base64, to `sink`. A binary file sends nothing and is described instead. */
export function readFile(
  place: Place,
  options: ReadOptions,
  sink: TextSink,
  job: Job,
): Promise<{ notes: string[]; binary?: BinaryFile }> {
  return withStoredSource(place, job, async (source) => {
    const isRange = (options.start_line ?? options.end_line ?? options.tail) !== undefined;
    const isBase64 = options.encoding?.toLowerCase() === 'base64';
    if (isBase64 && isRange) throw invalid('Bytes in base64 have no lines.', 'Leave out the range, or the encoding.');
    if (isBase64) return sendBase64(source, place.shown, sink, job);
    const text = await textOf(source, place.shown, options, job);
    if (text)
      return isRange ? { notes: await sendLines(text, options, sink, job) } : sendText(text, options, sink, job);
    if (sink.from) expectFingerprint(source, place.shown, sink.from.fingerprint);
    return describeBinary(source, place.shown, options.mediaBytes ?? 0, job);
  });
}

/** All of a file's bytes, for one that is known to be small. */
export function readBytes(place: Place, job: Job): Promise<Buffer> {
  return withStoredSource(place, job, async (source) => {
    await expectNoHiddenMember(source, place.shown, job);
    return wholeOf(source, place.shown, job);
  });
}

export function describeUnread({ mimeType, size }: BinaryFile, name: string): string {
  const advice = /\.(?:pages|numbers|key)$/i.test(name)
    ? 'For its text, ask the user to save it as PDF, docx, xlsx or pptx.'
    : 'For its bytes, call read_file with encoding "base64".';
  return `${mimeType.startsWith('audio/') ? 'Sound' : 'Binary'} file: ${mimeType}, ${size} bytes. ${advice}`;
}

async function sendText(
  text: TextFile,
  { hasOutline }: ReadOptions,
  sink: TextSink,
  job: Job,
): Promise<{ notes: string[] }> {
  if (sink.from) text.expect(sink.from.fingerprint, { mayGrow: true });
  const notes = new Set(text.notes);
  const sent = await witnessOf(text, sink, job);
  for await (const { offset, bytes } of text.blocks(sink.from?.offset ?? text.start, sink.blockBytes, job)) {
    if (
      !sink.add(text.decode(bytes), { offset, fingerprint: text.fingerprint }, () =>
        sent?.(offset, offset + bytes.length),
      )
    ) {
      const size = Number.isFinite(text.knownSize)
        ? formatSize(text.knownSize)
        : `over ${formatSize(text.source.bytes.size)}`;
      const ways =
        hasOutline && !sink.from
          ? 'outline lists its parts, and part reads one'
          : 'read_lines and grep_file go straight to a part';
      notes.add(`the whole text is ${size}; ${ways}`);
      break;
    }
    for (const note of damageNote(text, bytes)) notes.add(note);
    if (job.due) await job.pause();
  }
  return { notes: [...notes, ...endsEarlyNote(text.source)] };
}

async function sendBase64(source: Source, shown: string, sink: TextSink, job: Job): Promise<{ notes: string[] }> {
  await expectNoHiddenMember(source, shown, job);
  if (sink.from) expectFingerprint(source, shown, sink.from.fingerprint);
  const fingerprint = fingerprintOf(source);
  // Whole groups of three bytes need no padding, so the pages join.
  const step = 3 * Math.floor(sink.blockBytes / 4);
  const sent = source.file && (await sink.witness?.(source.file, 0, job));
  for (let offset = sink.from?.offset ?? 0; ; offset += step) {
    const bytes = await readAt(source, offset, step, job);
    if (
      bytes.length === 0 ||
      !sink.add(bytes.toString('base64'), { offset, fingerprint }, () => sent?.(offset, offset + step))
    )
      break;
    if (job.due) await job.pause();
  }
  return { notes: [source.bytes.size === 0 ? 'the file is empty' : 'encoding: base64', ...endsEarlyNote(source)] };
}

async function describeBinary(
  source: Source,
  shown: string,
  mediaBytes: number,
  job: Job,
): Promise<{ notes: string[]; binary: BinaryFile }> {
  const { identify, fitImage } = await import('../documents/index.js');
  await source.stream?.read(Number.MAX_SAFE_INTEGER, 0, job);
  const { size } = source.stream ?? source.bytes;
  const mimeType = (await identify(source.bytes.read(0, SNIFF_BYTES)))?.mime ?? 'application/octet-stream';
  if (mimeType.startsWith('audio/') && size <= mediaBytes)
    return {
      notes: [`this is a sound file (${mimeType}, ${formatSize(size)}), sent as audio; it has no text`],
      binary: { mimeType, size, data: await wholeOf(source, shown, job) },
    };
  if (!mimeType.startsWith('image/') || mediaBytes === 0) return { notes: [], binary: { mimeType, size } };
  const { notes, ...image } = await fitImage(await wholeOf(source, shown, job), shown, mediaBytes, job.signal);
  return { notes, binary: { ...image, size } };
}
