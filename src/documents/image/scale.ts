import { PhotonImage, resize, SamplingFilter } from '@cf-wasm/photon/node';
import { imageDoesNotFit } from '../failures.js';
import { MAX_IMAGE_SIDE } from '../limits.js';
import { flattenAndShrink, type Pixels, swapsSides, turnUpright } from './pixels.js';

const JPEG_QUALITY = 80;
const MAX_ATTEMPTS = 8;

export interface Jpeg {
  data: Uint8Array;
  width: number;
  height: number;
}

/** Encodes the image, upright, as a JPEG of at most `maxBytes` and `MAX_IMAGE_SIDE`. */
export function toJpeg(stored: Pixels, orientation: number, name: string, maxBytes: number): Jpeg {
  const [width, height] = swapsSides(orientation) ? [stored.height, stored.width] : [stored.width, stored.height];
  let scale = Math.min(1, MAX_IMAGE_SIDE / Math.max(width, height));
  const pixels = turnUpright(flattenAndShrink(stored, Math.floor(1 / scale)), orientation);

  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const newWidth = Math.max(1, Math.round(width * scale));
    const newHeight = Math.max(1, Math.round(height * scale));
    const data = encode(pixels, newWidth, newHeight);
    if (data.length <= maxBytes) return { data, width: newWidth, height: newHeight };
    // Size follows area; aiming a little low saves an attempt.
    scale *= 0.95 * Math.sqrt(maxBytes / data.length);
  }
  throw imageDoesNotFit(name, maxBytes);
}

export function decode(bytes: Uint8Array): Pixels {
  return consume(PhotonImage.new_from_byteslice(bytes), (image) => ({
    data: image.get_raw_pixels(),
    width: image.get_width(),
    height: image.get_height(),
  }));
}

function encode(pixels: Pixels, width: number, height: number): Uint8Array {
  const compress = (image: PhotonImage) => image.get_bytes_jpeg(JPEG_QUALITY);
  return consume(new PhotonImage(pixels.data, pixels.width, pixels.height), (image) =>
    width === pixels.width && height === pixels.height
      ? compress(image)
      : consume(resize(image, width, height, SamplingFilter.CatmullRom), compress),
  );
}

/** WebAssembly memory is not collected. After a failure the whole worker is discarded instead. */
function consume<T>(image: PhotonImage, use: (image: PhotonImage) => T): T {
  const result = use(image);
  image.free();
  return result;
}
