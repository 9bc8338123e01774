import { formatNamed, formatOf } from '../../documents/recognition.js';
import { FileJackError, invalid } from '../../errors.js';
import type { Place } from '../../fence/place.js';
import { bytesAfter, paddingOf } from '../../read/padding.js';
import { declaredCodec } from '../../text/declared-codec.js';
import { type Bytes, describeEncoding, detectEncoding, type Encoding, inMemory, PLAIN } from '../../text/encoding.js';
import { lastEnding, withEnding } from '../../text/endings.js';
import { isAscii } from '../../text/names.js';
import { type Content, fromBuffer, pump, using } from '../content.js';
import type { Plan } from '../plan.js';
import type { FileItem } from '../steps.js';
import { refuseDocument, refuseImpostor } from './document-guard.js';
import { announceOverwrite } from './overwrite.js';

export interface WriteOptions {
  /** A text encoding, or `base64` for bytes. By default a file keeps the encoding it has. */
  encoding?: string | undefined;
  if_hash?: string | undefined;
  /** Sets or clears the execute bits. By default a file keeps its mode. */
  executable?: boolean | undefined;
}

const ENDING_SAMPLE_BYTES = 64 << 10;

/** Gives the number of bytes written. */
export async function planWrite(
  plan: Plan,
  path: string,
  content: string,
  options: WriteOptions = {},
): Promise<number> {
  const place = plan.locate(path);
  if (!place.entry && plan.workspace.paths.namesFolder(path))
    throw invalid(
      `"${path}" ends in a slash, so it names a folder.`,
      'Add the name of the file, or use create_directory.',
    );
  const file = place.entry && (await writableFile(plan, place));
  await checkHash(plan, place, file?.content, options.if_hash);
  const bytes =
    options.encoding?.toLowerCase() === 'base64'
      ? decodeBase64(content)
      : await encodeWhole(plan, place, file, content, options.encoding);
  const { executable, if_hash } = options;
  if (file) await announceOverwrite(plan, place, fromBuffer(bytes), { bytes, isKnown: if_hash !== undefined });
  plan.authored.add(place.path);
  if (file) plan.rewrite(place, file, fromBuffer(bytes), { mode: modeFor(file, executable) });
  else plan.put(place, null, { kind: 'file', content: fromBuffer(bytes), executable });
  return bytes.length;
}

/** Whoever may read a file may then run it. A file that an earlier step creates has no mode yet, and gets the usual one. */
export function modeFor({ mode }: FileItem, executable: boolean | undefined): number | undefined {
  if (executable === undefined) return mode;
  const plain = (mode ?? 0o644) & ~0o111;
  return executable ? (mode ?? plain) | ((plain & 0o444) >> 2) : plain;
}

/** Gives the number of bytes added. */
export async function planAppend(plan: Plan, path: string, content: string, label?: string): Promise<number> {
  const place = plan.locate(path);
  if (!place.entry) return planWrite(plan, path, content, { encoding: label });
  const file = await writableFile(plan, place);
  const bytes = await using(file.content, async (old) => {
    // ASCII is the same in every encoding that a sample could miss, so a huge log need not be read through for it.
    const encoding = await editableEncoding(plan, place, old, { label, maySample: isAscii(content) });
    if (formatOf(place.path, old)?.embedded?.(old.read(0, old.size)))
      throw invalid(
        `"${place.shown}" would no longer open with text added at its end.`,
        'Use edit_file on its last cell.',
      );
    const from = Math.max(0, old.size - ENDING_SAMPLE_BYTES);
    const end = encoding.codec.decode(old.read(from - (from % encoding.codec.unit), ENDING_SAMPLE_BYTES + 4));
    const ending = lastEnding(end);
    return encoding.codec.encode(ending === '\n' ? content : withEnding(content, ending));
  });
  if (bytes.length > 0) plan.rewrite(place, file, fromBuffer(bytes), { at: file.content.size });
  return bytes.length;
}

export async function writableFile(plan: Plan, place: Place): Promise<FileItem> {
  const file = await plan.file(place);
  plan.expectNoPrivateKey(place);
  plan.expectWritable(place);
  return file;
}

export async function checkHash(
  plan: Plan,
  place: Place,
  content: Content | undefined,
  expected: string | undefined,
): Promise<void> {
  if (expected === undefined) return;
  if (!/^[0-9a-f]{64}$/i.test(expected))
    throw invalid('if_hash is not a SHA-256 in hex.', 'Get it from get_metadata with hash: true.');
  if (content) plan.workspace.policy.checkSize(content.size, place.shown);
  const actual = content && (await pump(content, plan.job));
  if (actual === expected.toLowerCase()) return;
  const message = `"${place.shown}" ${actual ? 'has changed: its SHA-256 no longer matches if_hash' : 'no longer exists'}. Nothing was written.`;
  throw new FileJackError(
    'CONFLICT',
    message,
    'Read the file again, and get its hash from get_metadata with hash: true.',
  );
}

/** The encoding of a file whose text is to be changed. Documents and binary files are refused. */
export async function editableEncoding(
  plan: Plan,
  place: Place,
  bytes: Bytes,
  { label, maySample }: { label?: string | undefined; maySample?: boolean },
): Promise<Encoding> {
  plan.workspace.policy.checkSize(bytes.size, place.shown);
  refuseDocument(place, bytes);
  if (label?.toLowerCase() === 'base64')
    throw invalid('Only write_file takes bytes in base64.', 'Leave out encoding, and send text.');
  const encoding = await detectEncoding(
    bytesAfter(bytes, await paddingOf(bytes, plan.job)),
    label,
    maySample ? undefined : plan.job,
  );
  if (encoding) return noted(plan, encoding);
  throw new FileJackError(
    'UNSUPPORTED',
    `"${place.shown}" is a binary file, not text.`,
    'Replace it with write_file and encoding "base64".',
  );
}

function noted(plan: Plan, encoding: Encoding): Encoding {
  if (describeEncoding(encoding) !== describeEncoding(PLAIN)) plan.notes.add(`encoding: ${describeEncoding(encoding)}`);
  return encoding;
}

async function encodeWhole(
  plan: Plan,
  place: Place,
  file: FileItem | undefined,
  text: string,
  label: string | undefined,
): Promise<Buffer> {
  if (!file && formatNamed(place.path)) refuseImpostor(place, Buffer.from(text), undefined);
  const existing =
    file &&
    (await using(file.content, (old) => {
      refuseDocument(place, old);
      if (formatNamed(place.path)) refuseImpostor(place, Buffer.from(text), old);
      return detectEncoding(old, undefined, isAscii(text) ? undefined : plan.job);
    }));
  const named = label === undefined ? undefined : await detectEncoding(inMemory(PLAIN.bom), label);
  const isMisencoded = existing?.codec.unit === 1 && existing.bom.length === 0 && mustBeUtf8(place.path, text);
  let encoding = isMisencoded ? PLAIN : (existing ?? PLAIN);
  if (!named && existing && encoding.codec !== existing.codec)
    plan.notes.add(`saved as UTF-8, which this kind of file must be; it looked like ${existing.codec.name} before`);
  const mayDeclare = encoding.bom.length === 0 && encoding.codec.unit === 1;
  const declared = mayDeclare && (await declaredCodec(Buffer.from(text.slice(0, 4096))));
  if (declared) encoding = { ...encoding, codec: declared };
  // An encoding that the caller names is no longer a guess.
  if (named?.codec.name === encoding.codec.name) encoding = { ...encoding, codec: named.codec };
  else if (named) {
    // Other programs need the mark to recognise UTF-16.
    encoding = { ...named, bom: named.codec.unit > 1 ? named.codec.encode('\ufeff') : PLAIN.bom };
  }
  const { codec, bom } = noted(plan, encoding);
  return bom.length === 0 ? codec.encode(text) : Buffer.concat([bom, codec.encode(text.replace(/^\ufeff/, ''))]);
}

/** Their own tools refuse these kinds in a legacy encoding, so a stray byte in the old text must not decide. */
function mustBeUtf8(path: string, text: string): boolean {
  const declaresEncoding = /^(?:.*\r?\n)?[ \t]*#.*coding[:=][ \t]*(?!utf-?8)\w/i.test(text.slice(0, 1000));
  return /\.(?:pyi?|rb|jsonl?|ipynb|toml|ya?ml|rs|go|swift|dart|exs?|[cm]?[jt]sx?)$/i.test(path) && !declaresEncoding;
}

function decodeBase64(text: string): Buffer {
  const bytes = Buffer.from(text, 'base64');
  // Node skips what it cannot decode, which would silently write other bytes.
  if (
    bytes.toString('base64url').length === text.replace(/\s+/g, '').replace(/={1,2}$/, '').length &&
    !/[^\w\s+/=-]/.test(text)
  )
    return bytes;
  throw invalid('The content is not valid base64.', 'Send base64 text only, or leave out encoding to write text.');
}
