import { isUtf8 } from 'node:buffer';
import type { OpenFile } from '../fence/open-file.js';
import type { Job } from '../job.js';
import type { Fields, Sink } from '../position.js';
import { UTF8 } from '../text/codec.js';
import type { Source } from './source.js';
import type { TextFile } from './text-file.js';

// What the ways of sending a file's text have in common.

/** Is told of a file that is being read, whose text begins at `start`, and then of each range that reaches the caller. */
export type Witness = (file: OpenFile, start: number, job: Job) => Promise<(from: number, to: number) => void>;

/** Where a block of a file's text starts. */
export const TEXT_POSITION = {
  fingerprint: 'identity',
  /** In the stored bytes. */
  offset: 'number',
  /** Set when reading by lines. */
  line: 'number?',
  /** Set if the block starts inside that line, whose number has then been shown already. */
  isInsideLine: 'boolean?',
} as const satisfies Fields;

export interface TextSink extends Pick<Sink<string, typeof TEXT_POSITION>, 'from' | 'add'> {
  readonly witness?: Witness | undefined;
  /** How much to read at a time. */
  readonly blockBytes: number;
}

export function damageNote(text: TextFile, bytes: Buffer): string[] {
  const isDamaged = text.encoding.codec === UTF8 && !isUtf8(bytes);
  return isDamaged ? ['bytes that are not valid UTF-8 show as \ufffd; pass encoding if the file has another one'] : [];
}

export function endsEarlyNote(source: Source): string[] {
  const damage = source.damage?.();
  return damage ? [`the compressed data is damaged or incomplete (${damage}), so the text may end early`] : [];
}

/** A document is left out, as text cannot be written to it. An empty file has been seen at once. */
export async function witnessOf(
  text: TextFile,
  sink: TextSink,
  job: Job,
): Promise<Awaited<ReturnType<Witness>> | undefined> {
  const { file } = text.source;
  const sent = text.facts.extracted || !file ? undefined : await sink.witness?.(file, text.start, job);
  if (text.start === text.knownSize) sent?.(0, text.start);
  return sent;
}
