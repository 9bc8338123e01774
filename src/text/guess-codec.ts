import { isAscii, isUtf8 } from 'node:buffer';
import { type Codec, codecFor, UTF8 } from './codec.js';
import type { Bytes } from './encoding.js';
import { countUnits } from './lines.js';

export const WINDOW_BYTES = 64 << 10;
const WHOLE_FILE_BYTES = 16 << 20;
const EVIDENCE_BYTES = 16 << 10;
/** The share of zero bytes that a crash or a fixed-width export may leave in what is still text. */
const MAX_STRAY_ZEROS = 0.02;
const NOT_TEXT = /[\0-\x08\x0e-\x1a\x1c-\x1f\x80-\x9f\ud800-\udfff\ue000-\uf8ff\ufffe\uffff]/u;
const WIDE = ['utf-16-le', 'utf-16-be'];
const LATIN_AND_CJK = 'cp1252 cp1250 cp1254 cp1257 iso-8859-2 cp932 euc-jp gb18030 big5 cp949'.split(' ');
/** Text in these has whole words beyond ASCII. Offered anything else, the detector takes French for Russian. */
const OTHER_ALPHABETS = 'cp1251 koi8-r cp1253 cp1255 cp1256 cp874'.split(' ');
/** With less of a lead over the commonest legacy encoding, the detector is guessing. */
const MIN_LEAD = 0.02;

/** The encoding of bytes that have no byte order mark, or undefined if they are not text. */
export async function guessCodec(bytes: Bytes, head: Buffer): Promise<Codec | undefined> {
  if (head.includes(0)) {
    const [best] = mayBeUtf16(head) ? await askDetector(head, WIDE) : [];
    if (best?.encoding && best.confidence > 0.5) return codecFor(best.encoding);
    const areStray = countUnits(head, Buffer.of(0)) <= MAX_STRAY_ZEROS * head.length;
    return areStray && sample(bytes).every((window) => isUtf8(window)) ? UTF8 : undefined;
  }
  const windows = sample(bytes);
  if (windows.every((window) => isUtf8(window))) return UTF8;
  if (isDamagedUtf8(windows) || holdsUtf8Words(windows)) return UTF8;
  const evidence = linesBeyondAscii(windows);
  const hasForeignWords = /[\xa1-\xff]{3}/.test(evidence.toString('latin1'));
  const guesses = await askDetector(evidence, hasForeignWords ? [...LATIN_AND_CJK, ...OTHER_ALPHABETS] : LATIN_AND_CJK);
  const [best] = guesses;
  if (!best?.encoding) return undefined;
  const western = guesses.find((guess) => guess.encoding === 'cp1252');
  return codecFor(western && best.confidence - western.confidence < MIN_LEAD ? 'cp1252' : best.encoding);
}

/** The detector takes some binary files for Chinese. Real text has no control or private-use characters. */
function mayBeUtf16(head: Buffer): boolean {
  const units = head.subarray(0, head.length & ~1);
  const isClean = (bytes: Buffer): boolean => !NOT_TEXT.test(bytes.toString('utf16le').slice(0, -1));
  return !head.includes('\0\0\0') && (isClean(units) || isClean(Buffer.from(units).swap16()));
}

async function askDetector(
  bytes: Buffer,
  includeEncodings: string[],
): Promise<{ encoding: string | null; confidence: number }[]> {
  const { chardet } = await import('jschardet');
  const options = { includeEncodings, noMatchEncoding: includeEncodings[0], ignoreThreshold: true, compatNames: false };
  return chardet.detectAll(bytes, options);
}

/** All of a modest file; the start, middle and end of a huge one, less the characters that the cuts split. */
function sample(bytes: Bytes): Buffer[] {
  if (bytes.size <= WHOLE_FILE_BYTES) return [bytes.read(0, bytes.size)];
  return [0, Math.floor(bytes.size / 2), bytes.size - WINDOW_BYTES].map((offset) => {
    const window = bytes.read(offset, WINDOW_BYTES);
    const isBoundary = (byte: number): boolean => (byte & 0xc0) !== 0x80;
    const newline = window.subarray(0, 4096).indexOf(10);
    const start = offset === 0 ? 0 : Math.max(newline, window.findIndex(isBoundary), 0);
    return window.subarray(start, window.findLastIndex(isBoundary));
  });
}

/** A window in runs of whole lines, so that it is never decoded all at once. Runs of plain ASCII tell nothing. */
function* runsBeyondAscii(window: Buffer): Generator<Buffer> {
  for (let start = 0; start < window.length; ) {
    const run = window.subarray(start, window.indexOf(10, start + WINDOW_BYTES) + 1 || window.length);
    if (!isAscii(run)) yield run;
    start += run.length;
  }
}

/** Each line with a byte beyond ASCII: a little of what comes before the first such byte, and the rest. */
function* tellingLines(window: Buffer): Generator<[lead: string, rest: string]> {
  for (const run of runsBeyondAscii(window)) {
    const text = run.toString('latin1');
    for (const { 0: rest, index } of text.matchAll(/[\x80-\xff][^\n]*/g)) {
      const before = text.slice(Math.max(0, index - 200), index);
      yield [before.slice(before.lastIndexOf('\n') + 1), rest];
    }
  }
}

/** The ASCII lines of a log or of source code would drown out the few that tell the encoding. So would repeats. */
function linesBeyondAscii(windows: Buffer[]): Buffer {
  const lines = new Set<string>();
  for (const window of windows) {
    let taken = 0;
    for (const [lead, rest] of tellingLines(window)) {
      lines.add(`${lead}${rest.slice(0, EVIDENCE_BYTES)}\n`);
      taken += rest.length;
      if (taken > EVIDENCE_BYTES) break;
    }
  }
  return Buffer.from([...lines].join('').replaceAll('\x1b', ''), 'latin1');
}

/** UTF-8 with a few stray bytes, as a truncated log line leaves. No legacy text is mostly valid UTF-8. */
function isDamagedUtf8(windows: Buffer[]): boolean {
  let [all, valid] = [0, 0];
  for (const run of windows.flatMap((window) => [...runsBeyondAscii(window)])) {
    const beyondAscii = run.toString().replace(/\ufffd$|[\0-\x7f]+/gm, '');
    all += beyondAscii.length;
    valid += beyondAscii.replaceAll('\ufffd', '').length;
  }
  return valid > 0 && valid >= 0.66 * all;
}

/** An accented Latin letter or a typographic mark in UTF-8, with ASCII on both sides. Legacy text seldom has one by chance. */
const UTF8_IN_A_WORD = /(?<![\x80-\xff])(?:[\xc2-\xc5][\x80-\xbf]|\xe2[\x80-\x9e][\x80-\xbf]){1,2}(?![\x80-\xff])/g;

/** Mostly ASCII text, in which UTF-8 letters are not far outnumbered by stray bytes. */
function holdsUtf8Words(windows: Buffer[]): boolean {
  const text = linesBeyondAscii(windows).toString('latin1');
  return 5 * (text.match(UTF8_IN_A_WORD)?.length ?? 0) >= (text.match(/[\x80-\xff]+/g)?.length ?? 1);
}
