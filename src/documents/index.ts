import type { Signal } from '../job.js';
import { inputTooLarge } from './failures.js';
import type { Format } from './formats/format.js';
import type { ExtractedText, FittedImage } from './jobs.js';
import { documentMemoryBytes, IMAGE_MEMORY_BYTES, MAX_DOCUMENT_BYTES, MAX_IMAGE_SIDE } from './limits.js';
import { JobQueue } from './queue.js';

export type { ExtractedText, FittedImage };

const queue = new JobQueue();

/** The same bytes always give the same text. `bytes` is left intact. */
export async function extractText(
  format: Format,
  bytes: Uint8Array,
  name: string,
  signal?: Signal,
): Promise<ExtractedText> {
  if (bytes.length > MAX_DOCUMENT_BYTES) throw inputTooLarge(name, MAX_DOCUMENT_BYTES);
  return queue.run({ task: 'text', format: format.name, bytes, name }, documentMemoryBytes(bytes.length), signal);
}

/** Gives a PNG, JPEG, GIF or WebP image of at most `maxBytes`: the original, if that will do. */
export async function fitImage(
  bytes: Uint8Array,
  name: string,
  maxBytes: number,
  signal?: Signal,
): Promise<FittedImage> {
  if (bytes.length > MAX_DOCUMENT_BYTES) throw inputTooLarge(name, MAX_DOCUMENT_BYTES);
  if (bytes.length <= maxBytes) {
    const { readImageHeader } = await import('./image/header.js');
    const { mimeType, width, height } = readImageHeader({ bytes, name });
    if (mimeType && Math.max(width, height) <= MAX_IMAGE_SIDE) return { data: bytes, mimeType, notes: [] };
  }
  return queue.run({ task: 'image', bytes, name, maxBytes }, IMAGE_MEMORY_BYTES, signal);
}

/** Recognises a format from the first bytes of a file. */
export async function identify(head: Uint8Array): Promise<{ mime: string; extension: string } | undefined> {
  const { fileTypeFromBuffer } = await import('file-type');
  // A head that stops in the middle of a structure makes the detector throw.
  const type = await fileTypeFromBuffer(head).catch(() => undefined);
  return type && { mime: type.mime, extension: type.ext };
}
