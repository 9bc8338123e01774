import type { Signal } from '../job.js';
import type { Language } from './code/languages.js';
import type { Part } from './code/part.js';
import { inputTooLarge, notDrawable } from './failures.js';
import type { Format } from './formats/format.js';
import { isTiff } from './formats/signatures.js';
import type { ExtractedText, FittedImage } from './jobs.js';
import { documentMemoryBytes, IMAGE_MEMORY_BYTES, MAX_DOCUMENT_BYTES } from './limits.js';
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

/**
 * Gives a PNG, JPEG, GIF or WebP image of at most `maxBytes`: the original, if that will do. Every image is decoded
 * first, since a model's API that is sent a damaged one refuses the rest of the conversation.
 */
export async function fitImage(
  bytes: Uint8Array,
  name: string,
  maxBytes: number,
  signal?: Signal,
  page = 1,
): Promise<FittedImage> {
  if (bytes.length > MAX_DOCUMENT_BYTES) throw inputTooLarge(name, MAX_DOCUMENT_BYTES);
  return queue.run({ task: 'image', bytes, name, maxBytes, page }, IMAGE_MEMORY_BYTES, signal);
}

/** Draws one page, counted from 1, as an image of at most `maxBytes`. */
export async function renderPage(
  format: Format,
  bytes: Uint8Array,
  name: string,
  page: number,
  maxBytes: number,
  signal?: Signal,
): Promise<FittedImage> {
  if (!format.loadRenderer) throw notDrawable(name);
  if (bytes.length > MAX_DOCUMENT_BYTES) throw inputTooLarge(name, MAX_DOCUMENT_BYTES);
  const job = { task: 'page', format: format.name, bytes, name, page, maxBytes } as const;
  return queue.run(job, documentMemoryBytes(bytes.length), signal);
}

/** The definitions in source code whose lines end in line feeds. */
export function findDefinitions(language: Language, source: string, name: string, signal?: Signal): Promise<Part[]> {
  const bytes = Buffer.from(source);
  return queue.run({ task: 'code', language, bytes, name }, documentMemoryBytes(bytes.length), signal);
}

/** Recognises a format from the first bytes of a file. */
export async function identify(head: Uint8Array): Promise<{ mime: string; extension: string } | undefined> {
  const { fileTypeFromBuffer } = await import('file-type');
  // A head that stops in the middle of a structure makes the detector throw.
  const type = await fileTypeFromBuffer(head).catch(() => undefined);
  if (type) return { mime: type.mime, extension: type.ext };
  // The detector wants a TIFF's directory, which scanners write after the pixels.
  return isTiff(head) ? { mime: 'image/tiff', extension: 'tif' } : undefined;
}
