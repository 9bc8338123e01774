/** Four bytes a pixel: red, green, blue, alpha. */
export interface Pixels {
  data: Uint8Array;
  width: number;
  height: number;
}

/**
 * Lays the image on white and divides its sides by a whole `factor`, averaging each block.
 * This is cheap, and leaves the costly resampling filter few pixels to work on.
 */
export function flattenAndShrink({ data, width, height }: Pixels, factor: number): Pixels {
  const [newWidth, newHeight] = [Math.ceil(width / factor), Math.ceil(height / factor)];
  const result = new Uint8Array(newWidth * newHeight * 4).fill(255);
  for (let top = 0, to = 0; top < height; top += factor) {
    const bottom = Math.min(top + factor, height);
    for (let left = 0; left < width; left += factor, to += 4) {
      const right = Math.min(left + factor, width);
      for (let channel = 0; channel < 3; channel++) {
        let ink = 0;
        for (let y = top; y < bottom; y++) {
          for (let from = (y * width + left) * 4; from < (y * width + right) * 4; from += 4) {
            ink += (255 - (data[from + channel] ?? 0)) * (data[from + 3] ?? 0);
          }
        }
        result[to + channel] = 255.5 - ink / (255 * (bottom - top) * (right - left));
      }
    }
  }
  return { data: result, width: newWidth, height: newHeight };
}

export function swapsSides(orientation: number): boolean {
  return orientation >= 5 && orientation <= 8;
}

/** Applies an EXIF orientation. */
export function turnUpright(pixels: Pixels, orientation: number): Pixels {
  if (orientation === 1) return pixels;
  const { data, width, height } = pixels;
  const transpose = swapsSides(orientation);
  const mirrorX = [2, 3, 7, 8].includes(orientation);
  const mirrorY = [3, 4, 6, 7].includes(orientation);
  const source = new Uint32Array(data.buffer, data.byteOffset, width * height);
  const result = new Uint32Array(source.length);
  for (let y = 0; y < height; y++) {
    const row = (mirrorY ? height - 1 - y : y) * width;
    for (let x = 0; x < width; x++) {
      result[transpose ? x * height + y : y * width + x] = source[row + (mirrorX ? width - 1 - x : x)] ?? 0;
    }
  }
  return { data: new Uint8Array(result.buffer), width: transpose ? height : width, height: transpose ? width : height };
}
