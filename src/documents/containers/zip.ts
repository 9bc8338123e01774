import { isUtf8 } from 'node:buffer';
import type { Readable } from 'node:stream';
import { crc32 } from 'node:zlib';
import type { Entry, getFileNameLowLevel, RandomAccessReader, ZipFile } from 'yauzl';
import { FileJackError } from '../../errors.js';
import type { Bytes } from '../../text/encoding.js';
import type { Archive, Member, Packed } from './container.js';
import { asDamage, checkMemberCount } from './limits.js';
import { chunksOf, gather, streamOf } from './streams.js';

const UTF8_NAME_FLAG = 0x800;
const MADE_ON_UNIX = 3;
const FILE_TYPE = { mask: 0o170000, link: 0o120000, file: 0o100000, dir: 0o040000 };
const STORED_OR_DEFLATED = [0, 8];
const MAX_LINK_BYTES = 4096;

function readerOf(bytes: Bytes, reader: RandomAccessReader): RandomAccessReader {
  reader._readStreamForRange = (start, end) => streamOf(chunksOf(bytes, start, Math.min(end, bytes.size)));
  reader.read = (target, at, length, position, done) => {
    let failure: Error | null = null;
    try {
      if (bytes.read(position, length).copy(target, at) < length) failure = new Error('unexpected end of file');
    } catch (error) {
      failure = error as Error;
    }
    setImmediate(done, failure);
  };
  return reader;
}

export async function openZip(bytes: Bytes, name: string, onMember: () => void): Promise<Archive> {
  const { default: yauzl } = await import('yauzl');
  const entries = new Map<Member, () => AsyncIterable<Buffer>>();
  try {
    // The library would refuse a whole archive for one name with "../" in it, so names are decoded here.
    const options = { decodeStrings: false, validateEntrySizes: true, autoClose: false };
    const zip = await yauzl.fromRandomAccessReaderPromise(
      readerOf(bytes, new (class extends yauzl.RandomAccessReader {})()),
      bytes.size,
      options,
    );
    checkMemberCount(zip.entryCount, name);
    for await (const entry of zip.eachEntry()) {
      onMember();
      const member = describe(entry, nameOf(entry, yauzl.getFileNameLowLevel));
      const content = (): AsyncGenerator<Buffer> => contentOf(zip, entry, `${name}/${member.name}`);
      const hasTarget = member.kind === 'link' && member.size <= MAX_LINK_BYTES && !member.isEncrypted;
      entries.set(hasTarget ? { ...member, target: String(await gather(content())) } : member, content);
    }
    return {
      members: [...entries.keys()],
      async *read(members) {
        for (const member of members) yield [member, entries.get(member)?.() as AsyncIterable<Buffer>];
      },
    };
  } catch (error) {
    throw asDamage(error, name);
  }
}

/** `decode` is the library's, which is loaded only on first use. */
export function nameOf(
  { generalPurposeBitFlag, fileNameRaw, extraFields }: Entry,
  decode: typeof getFileNameLowLevel,
): string {
  // Many archivers write UTF-8 names without setting the flag.
  return decode(isUtf8(fileNameRaw) ? UTF8_NAME_FLAG : generalPurposeBitFlag, fileNameRaw, extraFields, false);
}

function describe(entry: Entry, name: string): Member {
  const mode = entry.versionMadeBy >> 8 === MADE_ON_UNIX ? entry.externalFileAttributes >>> 16 : 0;
  return {
    name,
    kind: name.endsWith('/') ? 'dir' : (mode & FILE_TYPE.mask) === FILE_TYPE.link ? 'link' : 'file',
    size: entry.uncompressedSize,
    mode: mode & 0o777 || undefined,
    mtimeMs: entry.getLastModDate().getTime(),
    isEncrypted: entry.isEncrypted(),
    isSealed: isSealed(entry),
  };
}

function isSealed(entry: Entry): boolean {
  return entry.isEncrypted() || !STORED_OR_DEFLATED.includes(entry.compressionMethod);
}

/** The library checks a member's size, but not its checksum. */
async function* contentOf(zip: ZipFile, entry: Entry, name: string): AsyncGenerator<Buffer> {
  if (isSealed(entry)) {
    const why = entry.isEncrypted() ? 'is encrypted' : `is packed by method ${entry.compressionMethod}, not by deflate`;
    throw new FileJackError('UNSUPPORTED', `"${name}" ${why}.`, 'Ask the user to unpack it.');
  }
  try {
    let checksum = 0;
    for await (const chunk of (await zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
      checksum = crc32(chunk, checksum);
      yield chunk;
    }
    if (checksum !== entry.crc32) throw new Error('its checksum does not match');
  } catch (error) {
    throw asDamage(error, name);
  }
}

export async function* packZip(members: readonly Packed[]): AsyncGenerator<Buffer> {
  const odd = members.find(({ name }) => name.includes('\\') || /^[a-z]:/i.test(name));
  if (odd) throw new FileJackError('UNSUPPORTED', `A zip file cannot hold the name "${odd.name}".`, 'Pack to .tar.gz.');
  const zip = new (await import('yazl')).default.ZipFile();
  const output = zip.outputStream as Readable;
  const fail = (error: Error): void => void output.destroy(error);
  zip.on('error', fail);
  for (const { name, kind, size, mode = kind === 'dir' ? 0o755 : 0o644, mtimeMs, target, chunks } of members) {
    const details = (type: number) => ({ mtime: new Date(mtimeMs), mode: type | mode });
    if (kind === 'dir') zip.addEmptyDirectory(name, details(FILE_TYPE.dir));
    else if (kind === 'link') zip.addBuffer(Buffer.from(target ?? ''), name, details(FILE_TYPE.link));
    else
      zip.addReadStreamLazy(name, { ...details(FILE_TYPE.file), size }, (give) =>
        give(null, streamOf(chunks()).on('error', fail)),
      );
  }
  zip.end();
  yield* output;
}
