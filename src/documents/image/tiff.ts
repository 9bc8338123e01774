import UTIF, { type IFD } from 'utif2';
import { damagedImage, noSuchPage, unsupportedImage } from '../failures.js';
import type { InputFile } from '../jobs.js';
import { expectDecodable } from './header.js';
import type { Pixels } from './pixels.js';

const TAG = {
  subfileType: 254,
  width: 256,
  height: 257,
  compression: 259,
  colours: 262,
  stripOffsets: 273,
  orientation: 274,
  samples: 277,
  stripLengths: 279,
  planes: 284,
  tileOffsets: 324,
  tileLengths: 325,
};
/** None, three kinds of fax, LZW, two of JPEG, two of deflate, and PackBits. Any other would come out blank. */
const COMPRESSIONS = [1, 2, 3, 4, 5, 6, 7, 8, 32_946, 32_773];
const [GREY_TO_PALETTE, CMYK, Y_CB_CR] = [3, 5, 6];
const THUMBNAIL = 1;

const values = (directory: IFD, tag: number): number[] => (directory[`t${tag}`] as number[] | undefined) ?? [];

export function decodeTiff(
  { bytes, name }: InputFile,
  page: number,
): { pixels: Pixels; orientation: number; pages: number } {
  const buffer = new Uint8Array(bytes).buffer;
  const images = UTIF.decode(buffer).filter((each) => values(each, TAG.width).length > 0);
  const pages = images.filter((each, at) => at === 0 || !((values(each, TAG.subfileType)[0] ?? 0) & THUMBNAIL));
  const directory = pages[page - 1];
  if (!directory) throw pages.length > 0 ? noSuchPage(name, page, pages.length) : damagedImage(name);
  const value = (tag: number, usual: number): number => values(directory, tag)[0] ?? usual;
  const [width, height] = [value(TAG.width, 0), value(TAG.height, 0)];
  expectDecodable(name, width, height);

  const [compression, colours] = [value(TAG.compression, 1), value(TAG.colours, 0)];
  const isJpeg = compression === 6 || compression === 7;
  const hasKnownColours = colours <= GREY_TO_PALETTE || colours === CMYK || (colours === Y_CB_CR && isJpeg);
  const isInPlanes = value(TAG.planes, 1) !== 1 && value(TAG.samples, 1) > 1;
  if (!COMPRESSIONS.includes(compression) || !hasKnownColours || isInPlanes)
    throw unsupportedImage(name, 'a rare TIFF');

  const offsets = [...values(directory, TAG.stripOffsets), ...values(directory, TAG.tileOffsets)];
  const lengths = [...values(directory, TAG.stripLengths), ...values(directory, TAG.tileLengths)];
  if (offsets.length === 0 || offsets.some((offset, at) => offset + (lengths[at] ?? 0) > bytes.length))
    throw damagedImage(name);

  UTIF.decodeImage(buffer, directory);
  const pixels = { data: UTIF.toRGBA8(directory), width, height };
  return { pixels, orientation: value(TAG.orientation, 1), pages: pages.length };
}
