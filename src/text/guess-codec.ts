import { type Codec, knownCodec } from './codec.js';

export interface Guess {
  readonly codec: Codec;
  /** Other encodings in common use that fit the text about as well. */
  readonly rivals: readonly Codec[];
}

export const EVIDENCE_BYTES = 16 << 10;
/** A smaller difference in the detector's confidence is chance. */
const NOISE = 0.02;
const COMMON = /^(?:cp125[0-7]|cp874|cp932|cp949|iso8859-2|koi8-r|gb18030|big5hkscs|euc_jis_2004)$/;
const CJK = /^(?:cp9|gb|big5|euc)/;
const OTHER_ALPHABET = /^(?:cp(?:125[1356]|7[23]\d|85[56]|86[2469]|874|1125)|iso8859-[5-8]|koi8|tis|mac-(?:cyr|greek))/;

/** The encoding that the detector finds for `evidence`, or undefined if it is not text. */
export async function guessCodec(evidence: Buffer): Promise<Guess | undefined> {
  const { chardet } = await import('jschardet');
  const found = chardet.detectAll(evidence, { ignoreThreshold: true, compatNames: false, maxBytes: EVIDENCE_BYTES });
  // A few words tell the detector little. It would take French for Russian, which has whole words beyond ASCII.
  const text = evidence.toString('latin1');
  const hasForeignWords = /[\x80-\xff]{3}/.test(text.replace(/[äöüßÄÖÜ]/g, ''));
  const isShort = (found[0]?.confidence ?? 0) < chardet.MINIMUM_THRESHOLD;
  // It leaves out an encoding that scores nothing, as Western text does whose only such byte is a no-break space.
  if (isShort && !hasForeignWords && !/[\x81\x8d\x8f\x90\x9d]/.test(text))
    found.push({ encoding: 'cp1252', confidence: 0, language: null, mimeType: null });
  const candidates = [];
  for (const { encoding, confidence } of found) {
    const codec = encoding && (await knownCodec(encoding));
    if (!codec || (isShort && !hasForeignWords && OTHER_ALPHABET.test(encoding))) continue;
    const isCommon = COMMON.test(encoding);
    const headStart = isShort ? NOISE * (Number(isCommon) + Number(encoding === 'cp1252')) : 0;
    const canRival = isCommon && (hasForeignWords || !CJK.test(encoding));
    candidates.push({ codec, confidence, canRival, rank: confidence + headStart });
  }
  const [best, ...rest] = candidates.sort((a, b) => b.rank - a.rank);
  if (!best) return undefined;
  const rivals = rest.filter(({ canRival, confidence }) => canRival && confidence > best.confidence - NOISE);
  return { codec: best.codec, rivals: rivals.map(({ codec }) => codec) };
}
