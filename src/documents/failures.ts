import { FileJackError, invalid } from '../errors.js';
import { JOB_TIMEOUT_MS, MAX_IMAGE_PIXELS, MIB } from './limits.js';

const SPLIT = 'If the file is trusted, ask the user to split it into smaller files, and read those.';
const CONVERT = 'Ask the user for a smaller copy saved as PNG or JPEG, and read that.';

export const SEE_PAGE = 'To see a page, call read_file with part set to its number and as_image true.';

function mebibytes(bytes: number): string {
  return `${Math.round(bytes / MIB)} MiB`;
}

export function encrypted(name: string): FileJackError {
  return new FileJackError(
    'UNSUPPORTED',
    `${name} is encrypted: it needs a password to open.`,
    'Ask the user to save a copy without the password, and read that.',
  );
}

export function encryptedMail(name: string): FileJackError {
  return new FileJackError(
    'UNSUPPORTED',
    `${name} is encrypted: it needs its recipient's key to open.`,
    'Ask the user to open it in their mail program and save its text, and read that.',
  );
}

export function copyProtected(name: string): FileJackError {
  return new FileJackError(
    'UNSUPPORTED',
    `${name} is encrypted with copy protection (DRM).`,
    'Ask the user for an edition that is sold without it.',
  );
}

/** Thrown by a parser, which does not know the file's name. The worker turns it into `tooComplex`. */
export class NestedTooDeeply extends Error {}

export function tooComplex(name: string): FileJackError {
  return new FileJackError('TOO_LARGE', `${name} has more elements, or deeper nesting, than can be converted.`, SPLIT);
}

export function scanned(name: string, pages: number): FileJackError {
  return new FileJackError(
    'UNSUPPORTED',
    `${name} has no text layer: ${pages === 1 ? 'its one page is' : `its ${pages} pages are`} scanned, drawn or blank.`,
    SEE_PAGE,
  );
}

export function noSuchPage(name: string, page: number, pages: number): FileJackError {
  return invalid(`${name} has no page ${page}.`, pages === 1 ? 'It has only page 1.' : `Its pages are 1 to ${pages}.`);
}

export function notDrawable(name: string): FileJackError {
  return new FileJackError('UNSUPPORTED', `The pages of ${name} cannot be shown as images.`, 'Read it as text.');
}

export function obsolete(name: string, format: string): FileJackError {
  return new FileJackError(
    'UNSUPPORTED',
    `${name} is in the format of ${format}, which cannot be read.`,
    'Ask the user to save a copy as .docx, .xlsx, .pptx or PDF, and read that.',
  );
}

export function damagedImage(name: string): FileJackError {
  return new FileJackError(
    'UNSUPPORTED',
    `${name} is a damaged image: it is cut short, or its data cannot be decoded.`,
    'Ask the user for an intact copy. If a program is still writing it, read it again afterwards.',
  );
}

export function legacyOffice(name: string): FileJackError {
  return new FileJackError(
    'UNSUPPORTED',
    `${name} is in the binary format of Office 97-2003, despite its extension.`,
    'Ask the user to save a copy as .docx, .xlsx, .pptx or PDF, and read that.',
  );
}

export function damaged(name: string): FileJackError {
  return new FileJackError(
    'UNSUPPORTED',
    `${name} is damaged, or is not in the format its name suggests.`,
    'Ask the user for an intact copy, or to open it in its own application and save it again.',
  );
}

export function inputTooLarge(name: string, limit: number): FileJackError {
  return new FileJackError('TOO_LARGE', `${name} is over the limit of ${mebibytes(limit)} for conversion.`, SPLIT);
}

export function overExpanding(name: string, limit: number): FileJackError {
  return new FileJackError(
    'TOO_LARGE',
    `${name} expands to more than ${mebibytes(limit)} when decompressed; it may be a decompression bomb.`,
    SPLIT,
  );
}

export function timedOut(name: string): FileJackError {
  return new FileJackError('TIMEOUT', `Converting ${name} took more than ${JOB_TIMEOUT_MS / 1000} seconds.`, SPLIT);
}

export function cancelled(name: string): FileJackError {
  return new FileJackError('CANCELLED', `Reading ${name} was cancelled.`, 'Repeat the call if it is still needed.');
}

export function workerFailed(name: string): FileJackError {
  return new FileJackError(
    'INTERNAL',
    `The document reader stopped unexpectedly while reading ${name}.`,
    'Repeat the call. If every document fails this way, reinstall FileJack.',
  );
}

export function unsupportedImage(name: string, format: string): FileJackError {
  return new FileJackError(
    'UNSUPPORTED',
    `${name} is an image in ${format} format, which cannot be shown or scaled.`,
    'Ask the user for a copy saved as PNG or JPEG, and read that.',
  );
}

export function tooManyPixels(name: string, width: number, height: number): FileJackError {
  return new FileJackError(
    'TOO_LARGE',
    `${name} is ${width}x${height} pixels, over the limit of ${MAX_IMAGE_PIXELS / 1e6} megapixels.`,
    CONVERT,
  );
}

export function imageDoesNotFit(name: string, maxBytes: number): FileJackError {
  return new FileJackError('TOO_LARGE', `${name} cannot be scaled down to ${maxBytes} bytes.`, CONVERT);
}
