import { imageMeta } from 'image-meta';
import { damagedImage, tooManyPixels } from '../failures.js';
import type { InputFile } from '../jobs.js';
import { MAX_IMAGE_PIXELS } from '../limits.js';

/** The formats that can be decoded, and the media type of those that clients accept as they are. */
const FORMATS = new Map([
  ['png', 'image/png'],
  ['jpg', 'image/jpeg'],
  ['gif', 'image/gif'],
  ['webp', 'image/webp'],
  ['bmp', undefined],
]);

export interface ImageHeader {
  type: string;
  mimeType: string | undefined;
  width: number;
  height: number;
  /** As in EXIF: 1 is upright. */
  orientation: number;
  animated: boolean;
}

/** Refuses a pixel bomb without decoding any of it. */
export function readImageHeader({ bytes, name }: InputFile): ImageHeader {
  const { type = 'unknown', width, height, orientation = 1, animated = false } = measure(bytes, name);
  if (!FORMATS.has(type)) throw damagedImage(name);
  expectDecodable(name, width, height);
  return { type, mimeType: FORMATS.get(type), width, height, orientation, animated };
}

export function expectDecodable(name: string, width: number, height: number): void {
  if (!(width > 0 && height > 0)) throw damagedImage(name);
  if (width * height > MAX_IMAGE_PIXELS) throw tooManyPixels(name, width, height);
}

function measure(bytes: Uint8Array, name: string): ReturnType<typeof imageMeta> {
  try {
    return imageMeta(bytes);
  } catch {
    throw damagedImage(name);
  }
}
