import { invalid } from '../errors.js';
import type { Place } from '../fence/place.js';
import type { Job } from '../job.js';
import { count } from '../text/format.js';
import { lengthOfLines } from '../text/lines.js';
import { lineAtOffset, lineCount, offsetOfLine, startOfLastLines } from './line-offsets.js';
import { withText } from './open-text.js';
import { damageNote, endsEarlyNote, type TextSink, witnessOf } from './sending.js';
import type { TextFile } from './text-file.js';

export interface LineRange {
  start_line?: number | undefined;
  end_line?: number | undefined;
  tail?: number | undefined;
  line_numbers?: boolean | undefined;
  encoding?: string | undefined;
}

/** Sends the lines, joined by line feeds, to `sink`. Gives the notes. */
export function readLines(place: Place, range: LineRange, sink: TextSink, job: Job): Promise<string[]> {
  return withText(place, range, job, (text) => sendLines(text, range, sink, job));
}

export async function sendLines(text: TextFile, range: LineRange, sink: TextSink, job: Job): Promise<string[]> {
  if (sink.from) text.expect(sink.from.fingerprint, { mayGrow: true });
  const start = sink.from ?? (await startOf(text, range, job));
  const last = tailOf(range) ? Number.POSITIVE_INFINITY : (range.end_line ?? Number.POSITIVE_INFINITY);
  const notes = new Set(text.notes);
  const sent = await witnessOf(text, sink, job);
  let line = start.line ?? 1;
  let startsLine = !sink.from?.isInsideLine;
  for await (const { offset, bytes, endsLine, isLast } of text.blocks(start.offset, sink.blockBytes, job)) {
    const at = { offset, line, fingerprint: text.fingerprint, isInsideLine: startsLine ? undefined : true };
    const decoded = text.decodeLines(bytes);
    const lines = (endsLine ? decoded.replace(/\n$/, '') : decoded).split('\n');
    const taken = lines.slice(0, last - line + 1);
    const isEnd = isLast || (endsLine && line + lines.length > last);
    const shown = range.line_numbers
      ? taken.map((body, i) => (i > 0 || startsLine ? `${line + i}: ${body}` : body))
      : taken;
    const end =
      offset + (taken.length < lines.length ? lengthOfLines(bytes, text.newline, taken.length) : bytes.length);
    if (!sink.add(shown.join('\n') + (endsLine && !isEnd ? '\n' : ''), at, () => sent?.(offset, end))) break;
    for (const note of damageNote(text, bytes)) notes.add(note);
    line += taken.length - Number(!endsLine);
    if (isEnd && line <= last && Number.isFinite(last)) notes.add(`the file ends at line ${line - 1}`);
    if (isEnd) break;
    startsLine = endsLine;
    if (job.due) await job.pause();
  }
  return [...notes, ...endsEarlyNote(text.source)];
}

function tailOf({ tail = 0 }: LineRange): number {
  return Math.max(tail, 0);
}

async function startOf(text: TextFile, range: LineRange, job: Job): Promise<{ offset: number; line: number }> {
  const tail = tailOf(range);
  if (tail) {
    const offset = await startOfLastLines(text, tail, await text.size(job), job);
    // Numbering the tail means counting the whole file, so it is done only on request.
    return { offset, line: range.line_numbers ? await lineAtOffset(text, offset, job) : 1 };
  }
  const { start_line: line = 1, end_line: last = line } = range;
  if (Math.min(line, last) < 1)
    throw invalid(
      'Lines are numbered from 1.',
      'Leave out end_line to read to the end, or use tail for the last lines.',
    );
  if (line > last)
    throw invalid(`start_line (${line}) is after end_line (${last}).`, 'Give a start_line that is at most end_line.');
  const offset = await offsetOfLine(text, line, job);
  if (offset !== undefined) return { offset, line };
  const total = count(await lineCount(text, job), 'line');
  throw invalid(
    `start_line ${line} is past the end of "${text.shown}", which has ${total}.`,
    'Use a smaller start_line, or tail.',
  );
}
