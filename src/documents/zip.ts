import { isUtf8 } from 'node:buffer';
import { type Entry, fromBufferPromise, getFileNameLowLevel, type ZipFile } from 'yauzl';

const UTF8_NAME_FLAG = 0x800;

/** Streams of the returned archive fail as soon as they outgrow the size that their header declares. */
export function openZip(bytes: Uint8Array): Promise<ZipFile> {
  // Decoding names here would refuse a whole archive for one `../` entry; nothing is ever extracted.
  return fromBufferPromise(asBuffer(bytes), { decodeStrings: false, validateEntrySizes: true });
}

export function entryName({ generalPurposeBitFlag, fileNameRaw, extraFields }: Entry): string {
  // Many archivers write UTF-8 names without setting the flag.
  const flags = isUtf8(fileNameRaw) ? UTF8_NAME_FLAG : generalPurposeBitFlag;
  return getFileNameLowLevel(flags, fileNameRaw, extraFields, false);
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
