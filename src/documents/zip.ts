import { type Entry, fromBufferPromise, getFileNameLowLevel, type ZipFile } from 'yauzl';
import { nameOf } from './containers/zip.js';

/** Streams of the returned archive fail as soon as they outgrow the size that their header declares. */
export function openZip(bytes: Uint8Array): Promise<ZipFile> {
  // Decoding names here would refuse a whole archive for one `../` entry; nothing is ever extracted.
  return fromBufferPromise(asBuffer(bytes), { decodeStrings: false, validateEntrySizes: true });
}

export function entryName(entry: Entry): string {
  return nameOf(entry, getFileNameLowLevel);
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
