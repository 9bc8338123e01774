import { extname } from 'node:path';
import { asDamage } from '../documents/containers/limits.js';
import { formatOf } from '../documents/recognition.js';
import { notTabular, tableTooLarge } from '../documents/tables/failures.js';
import { MAX_TABLE_BYTES } from '../documents/tables/limits.js';
import type { Content } from '../documents/tables/protocol.js';
import { FileJackError } from '../errors.js';
import type { Job } from '../job.js';
import { textOf } from '../read/open-text.js';
import { type Source, wholeOf } from '../read/source.js';

/** `bytes` has a buffer to itself, which can be handed to the worker. */
export interface Loaded {
  bytes: Buffer;
  content: Content;
}

const BLOCK_BYTES = 256 << 10;

export async function copyOf(source: Source, shown: string, job: Job): Promise<Buffer> {
  const { file } = source;
  if (!file) return Buffer.from(new Uint8Array(await wholeOf(source, shown, job, MAX_TABLE_BYTES)).buffer);
  if (file.size > MAX_TABLE_BYTES) throw tableTooLarge(shown);
  const bytes = Buffer.allocUnsafeSlow(file.size);
  let size = 0;
  for (let got = 1; got > 0; size += got) {
    got = file.readInto(bytes.subarray(size, size + BLOCK_BYTES), size).length;
    if (job.due) await job.pause();
  }
  return bytes.subarray(0, size);
}

/** A spreadsheet as it is stored, or text in UTF-8. */
export async function readSheetsOrText(
  source: Source,
  shown: string,
  encoding: string | undefined,
  job: Job,
): Promise<Loaded> {
  const format = formatOf(source.path, source.bytes);
  if (format?.loadSheets)
    return { bytes: await copyOf(source, shown, job), content: { kind: 'workbook', format: format.name } };
  if (format?.container) {
    const resolution = `Name a table inside it, such as "${shown}/data.csv". list_directory shows what it holds.`;
    throw new FileJackError('UNSUPPORTED', `"${shown}" is an archive, not a table.`, resolution);
  }
  if (source.bytes.size > MAX_TABLE_BYTES) throw tableTooLarge(shown);
  const text = format ? undefined : await textOf(source, shown, { encoding }, job);
  if (!text) throw notTabular(shown);
  let bytes = Buffer.allocUnsafeSlow(source.bytes.size);
  let size = 0;
  for await (const block of text.blocks(text.start, BLOCK_BYTES, job)) {
    const piece = text.toUtf8(block.bytes);
    if (size + piece.length > MAX_TABLE_BYTES) throw tableTooLarge(shown);
    if (size + piece.length > bytes.length) {
      const larger = Buffer.allocUnsafeSlow(2 * (size + piece.length));
      bytes.copy(larger, 0, 0, size);
      bytes = larger;
    }
    size += piece.copy(bytes, size);
    if (job.due) await job.pause();
  }
  const damage = text.source.damage?.();
  if (damage) throw asDamage(damage, shown);
  const extension = extname(source.path).slice(1).toLowerCase();
  return { bytes: bytes.subarray(0, size), content: { kind: 'text', extension } };
}
