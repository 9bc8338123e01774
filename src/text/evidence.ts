import { isAscii } from 'node:buffer';
import type { Job } from '../job.js';
import { EVIDENCE_BYTES } from './guess-codec.js';
import type { Bytes } from './types.js';

export const WINDOW_BYTES = 64 << 10;
/** Looking through this much takes a moment. Of a larger file, a reader sees three samples. */
export const WHOLE_FILE_BYTES = 64 << 20;
const CONTEXT_CHARS = 200;

/** In no encoding is a byte below "0" part of a longer character. */
const standsAlone = (byte: number): boolean => byte < 0x30;

/**
 * The stretches of a file that are not plain ASCII, each good until the next. With a `job` they come from all of it,
 * whatever its size.
 */
export async function* runsBeyondAscii(bytes: Bytes, job: Job | undefined): AsyncGenerator<Buffer> {
  const scratch = bytes.size > WINDOW_BYTES ? Buffer.allocUnsafe(WINDOW_BYTES) : undefined;
  const isSampled = !job && bytes.size > WHOLE_FILE_BYTES;
  const samples = isSampled ? [Math.floor(bytes.size / 2), bytes.size - WINDOW_BYTES] : [];
  for (let offset = 0; offset < bytes.size; ) {
    const window = scratch ? bytes.readInto(scratch, offset) : bytes.read(offset, WINDOW_BYTES);
    if (window.length === 0) return;
    const start = isSampled && offset > 0 ? window.findIndex(standsAlone) + 1 : 0;
    const isLast = offset + window.length >= bytes.size;
    const end = (!isLast && window.findLastIndex(standsAlone) + 1) || window.length;
    const run = window.subarray(start, end);
    if (!isAscii(run)) yield run;
    offset = isSampled ? (samples.shift() ?? bytes.size) : offset + end;
    if (job?.due) await job.pause();
  }
}

/** The first lines that tell the encoding. The ASCII lines of a log or of source code would drown them out. */
export async function tellingLines(runs: AsyncIterable<Buffer>): Promise<Buffer> {
  const lines = new Set<string>();
  let taken = 0;
  for await (const run of runs) {
    const text = run.toString('latin1');
    for (const { 0: rest, index } of text.matchAll(/[\x80-\xff][^\n]*/g)) {
      const before = text.slice(Math.max(0, index - CONTEXT_CHARS), index);
      lines.add(before.slice(before.lastIndexOf('\n') + 1) + rest);
      taken += rest.length;
      if (taken > EVIDENCE_BYTES) break;
    }
    if (taken > EVIDENCE_BYTES) break;
  }
  // The detector takes the colour codes of a log for binary data.
  return Buffer.from([...lines, ''].join('\n').replaceAll('\x1b', ''), 'latin1');
}

/** An accented Latin letter or a typographic mark in UTF-8, with ASCII on both sides. Legacy text seldom has one by chance. */
const UTF8_IN_A_WORD = /(?<![\x80-\xff])(?:[\xc2-\xc5][\x80-\xbf]|\xe2[\x80-\x9e][\x80-\xbf]){1,2}(?![\x80-\xff])/g;

/** Whether `lines` are UTF-8 but for a few stray bytes, as a pasted quote or a line cut short leaves. */
export function isMostlyUtf8(lines: Buffer): boolean {
  const beyondAscii = lines.toString().replace(/\ufffd$|[\0-\x7f]+/gm, '');
  const valid = beyondAscii.replaceAll('\ufffd', '').length;
  if (valid > 0 && valid >= 0.66 * beyondAscii.length) return true;
  const text = lines.toString('latin1');
  return 5 * (text.match(UTF8_IN_A_WORD)?.length ?? 0) >= (text.match(/[\x80-\xff]+/g)?.length ?? 1);
}
