import { PhotonImage, resize, SamplingFilter } from '@cf-wasm/photon/node';
import { imageDoesNotFit } from '../failures.js';
import type { FittedImage, Source } from '../jobs.js';
import { MAX_IMAGE_SIDE } from '../limits.js';
import { readImageHeader } from './header.js';
import { flattenAndShrink, type Pixels, swapsSides, turnUpright } from './pixels.js';

/** Models see no more detail than this. An area, not a side, so that a long screenshot stays legible. */
const TARGET_PIXELS = 4_000_000;
const JPEG_QUALITY = 80;
const MAX_ATTEMPTS = 8;

/** Re-encodes the image as a JPEG of at most `maxBytes`. */
export function scaleImage(source: Source, maxBytes: number): FittedImage {
  const { orientation, animated, ...stored } = readImageHeader(source);
  const [width, height] = swapsSides(orientation) ? [stored.height, stored.width] : [stored.width, stored.height];
  let scale = Math.min(1, Math.sqrt(TARGET_PIXELS / (width * height)), MAX_IMAGE_SIDE / Math.max(width, height));
  const pixels = turnUpright(flattenAndShrink(decode(source.bytes), Math.max(1, Math.round(1 / scale))), orientation);
  scale = Math.min(scale, Math.max(pixels.width, pixels.height) / Math.max(width, height));

  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const newWidth = Math.max(1, Math.round(width * scale));
    const newHeight = Math.max(1, Math.round(height * scale));
    const data = encode(pixels, newWidth, newHeight);
    if (data.length <= maxBytes) {
      const notes = [
        `The image is ${width}x${height} (${source.bytes.length} bytes); it is shown as a ${newWidth}x${newHeight} JPEG. The file is unchanged.`,
      ];
      if (animated) notes.push('Only the first frame of the animation is shown.');
      return { data, mimeType: 'image/jpeg', notes };
    }
    // Size follows area; aiming a little low saves an attempt.
    scale *= 0.95 * Math.sqrt(maxBytes / data.length);
  }
  throw imageDoesNotFit(source.name, maxBytes);
}

function decode(bytes: Uint8Array): Pixels {
  return consume(PhotonImage.new_from_byteslice(bytes), (image) => ({
    data: image.get_raw_pixels(),
    width: image.get_width(),
    height: image.get_height(),
  }));
}

function encode(pixels: Pixels, width: number, height: number): Uint8Array {
  const toJpeg = (image: PhotonImage) => image.get_bytes_jpeg(JPEG_QUALITY);
  return consume(new PhotonImage(pixels.data, pixels.width, pixels.height), (image) =>
    width === pixels.width && height === pixels.height
      ? toJpeg(image)
      : consume(resize(image, width, height, SamplingFilter.CatmullRom), toJpeg),
  );
}

/** WebAssembly memory is not collected. After a failure the whole worker is discarded instead. */
function consume<T>(image: PhotonImage, use: (image: PhotonImage) => T): T {
  const result = use(image);
  image.free();
  return result;
}
