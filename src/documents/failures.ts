import { FileJackError } from '../errors.js';
import { JOB_TIMEOUT_MS, MAX_IMAGE_PIXELS, MIB } from './limits.js';

const SPLIT = 'If the file is trusted, ask the user to split it into smaller files, and read those.';
const CONVERT = 'Ask the user for a smaller copy saved as PNG or JPEG, and read that.';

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

export function scanned(name: string): FileJackError {
  return new FileJackError(
    'UNSUPPORTED',
    `${name} has no text layer: its pages are scanned images, drawings or blank.`,
    'Ask the user to run OCR on it, or to export its pages as PNG or JPEG images, and read the result.',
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
    `${name} is an image in ${format.toUpperCase()} format, which cannot be shown or scaled.`,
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
