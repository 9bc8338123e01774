import type { Job } from '../job.js';
import { countUnits, lastIndexOfUnit, lengthOfLines } from '../text/lines.js';
import type { TextFile } from './text-file.js';

const STRIDE = 256 << 10;
const TAIL_STRIDE = 16 << 10;

/** Counts line ends a stride at a time until `isEnough`. The counts are kept, so no stretch is counted twice. */
async function countUntil(text: TextFile, isEnough: (counts: number[]) => boolean, job: Job): Promise<number[]> {
  const counts = text.facts.lineCounts;
  const nextOffset = (): number => text.start + (counts.length - 1) * STRIDE;
  let scratch: Buffer | undefined;
  while (nextOffset() < text.knownSize && !isEnough(counts)) {
    scratch ??= Buffer.allocUnsafeSlow(Math.min(STRIDE, text.knownSize));
    const stride = counts.length;
    const lineEnds = countUnits(await text.read(nextOffset(), STRIDE, job, scratch), text.newline);
    // Another call may have counted this stride meanwhile.
    counts[stride] = (counts[stride - 1] ?? 0) + lineEnds;
    if (!job.due) continue;
    job.report(`counted ${counts.at(-1)} lines`);
    await job.pause();
  }
  return counts;
}

/** Where a 1-based line starts, or undefined if the text has fewer lines. */
export async function offsetOfLine(text: TextFile, line: number, job: Job): Promise<number | undefined> {
  if (line === 1) return text.start;
  const counts = await countUntil(text, (known) => (known.at(-1) ?? 0) >= line - 1, job);
  const stride = counts.findIndex((count) => count >= line - 1) - 1;
  if (stride < 0) return undefined;
  const base = text.start + stride * STRIDE;
  const offset = lengthOfLines(await text.read(base, STRIDE, job), text.newline, line - 1 - (counts[stride] ?? 0));
  return (await text.read(base + offset, 1, job)).length > 0 ? base + offset : undefined;
}

/** The 1-based number of the line that holds `offset`. */
export async function lineAtOffset(text: TextFile, offset: number, job: Job): Promise<number> {
  const stride = Math.floor((offset - text.start) / STRIDE);
  const counts = await countUntil(text, (known) => known.length > stride, job);
  const base = text.start + stride * STRIDE;
  return (counts[stride] ?? 0) + countUnits(await text.read(base, offset - base, job), text.newline) + 1;
}

export async function lineCount(text: TextFile, job: Job): Promise<number> {
  const size = await text.size(job);
  return size === text.start ? 0 : lineAtOffset(text, await startOfLastLines(text, 1, size, job), job);
}

/** Where the last `lines` lines before `end` start. It reads backwards, and no further than that or `floor`. */
export async function startOfLastLines(
  text: TextFile,
  lines: number,
  end: number,
  job: Job,
  floor = text.start,
): Promise<number> {
  const unit = text.newline.length;
  let wanted = lines;
  // The last unit cannot start a line: if it is a line end, it closes the last one.
  for (let to = end - (end % unit) - unit; wanted > 0 && to > floor; to -= TAIL_STRIDE) {
    const from = Math.max(floor, to - TAIL_STRIDE);
    const bytes = await text.read(from, to - from, job);
    for (
      let at = lastIndexOfUnit(bytes, text.newline, bytes.length);
      at >= 0;
      at = lastIndexOfUnit(bytes, text.newline, at)
    ) {
      if (--wanted === 0) return from + at + unit;
    }
    if (job.due) await job.pause();
  }
  return lines === 0 ? end : floor;
}

/** It looks back from the furthest point that each line could reach, so ordinary text costs a few small reads. */
export async function hasLineLongerThan(text: TextFile, limit: number, job: Job): Promise<boolean> {
  for (let start = text.start; text.knownSize - start > limit; ) {
    const next = await startOfLastLines(text, 1, start + limit, job, start);
    if (next === start) return true;
    start = next;
  }
  return false;
}
