import { fileTypeFromBuffer } from 'file-type';
import { FileJackError } from '../../errors.js';
import { damagedImage, noSuchPage, SEE_PAGE, unsupportedImage } from '../failures.js';
import { isTiff } from '../formats/signatures.js';
import type { FittedImage, ImageJob } from '../jobs.js';
import { MAX_IMAGE_SIDE } from '../limits.js';
import { asBuffer } from '../zip.js';
import { readImageHeader } from './header.js';
import { type Pixels, swapsSides } from './pixels.js';
import { decode, toJpeg } from './scale.js';
import { firstWebpFrame, isWhole } from './whole.js';

const DECODABLE = ['png', 'apng', 'jpg', 'gif', 'webp', 'bmp', 'tif'];

/** Gives the original if it is intact and fits, and otherwise a JPEG that does. */
export async function showImage(job: ImageJob): Promise<FittedImage> {
  const type = await fileTypeFromBuffer(job.bytes).catch(() => undefined);
  if (type && !DECODABLE.includes(type.ext)) throw unsupportedImage(job.name, type.ext.toUpperCase());
  if (type?.ext === 'tif' && !isTiff(job.bytes)) throw unsupportedImage(job.name, 'BigTIFF');
  try {
    return isTiff(job.bytes) ? await showTiff(job) : showCommon(job);
  } catch (error) {
    throw error instanceof FileJackError ? error : damagedImage(job.name);
  }
}

function showCommon(job: ImageJob): FittedImage {
  const { bytes, name, maxBytes, page } = job;
  if (page !== 1) throw noSuchPage(name, page, 1);
  const { type, mimeType, width, height, orientation, animated } = readImageHeader(job);
  if (!isWhole(type, asBuffer(bytes))) throw damagedImage(name);
  const pixels = decode(type === 'webp' ? firstWebpFrame(asBuffer(bytes)) : bytes);
  if (mimeType && bytes.length <= maxBytes && Math.max(width, height) <= MAX_IMAGE_SIDE)
    return { data: bytes, mimeType, notes: [] };
  return converted(job, pixels, orientation, animated ? ['Only the first frame of the animation is shown.'] : []);
}

async function showTiff(job: ImageJob): Promise<FittedImage> {
  const { pixels, orientation, pages } = (await import('./tiff.js')).decodeTiff(job, job.page);
  return converted(job, pixels, orientation, pages > 1 ? [`This is page ${job.page} of ${pages}. ${SEE_PAGE}`] : []);
}

function converted(
  { bytes, name, maxBytes }: ImageJob,
  pixels: Pixels,
  orientation: number,
  notes: string[],
): FittedImage {
  const { data, width, height } = toJpeg(pixels, orientation, name, maxBytes);
  const size = swapsSides(orientation) ? `${pixels.height}x${pixels.width}` : `${pixels.width}x${pixels.height}`;
  const note = `The image is ${size} (${bytes.length} bytes); it is shown as a ${width}x${height} JPEG. The file is unchanged.`;
  return { data, mimeType: 'image/jpeg', notes: [note, ...notes] };
}
