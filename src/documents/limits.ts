export const MIB = 1024 * 1024;

export const JOB_TIMEOUT_MS = 30_000;
/** How long an idle worker stays. An assistant often takes most of a minute between two calls. */
export const WORKER_IDLE_MS = { small: 60_000, large: 5_000 };
/** WebAssembly memory never shrinks, so only stopping a worker gives it back. */
export const LARGE_WORKER_BYTES = 128 * MIB;
export const WORKER_HEAP_MIB = 1024;

export const MAX_TEXT_LENGTH = 32_000_000;

export const MAX_IMAGE_SIDE = 2000;
export const MAX_IMAGE_PIXELS = 120_000_000;

/** How far the process may grow during one job. Decoders allocate outside the heap, where no other cap applies. */
export const IMAGE_MEMORY_BYTES = 2560 * MIB;
export function documentMemoryBytes(inputBytes: number): number {
  return 768 * MIB + 2 * inputBytes;
}

/** The cap on the PDF engine's own memory, which holds the file and what it has parsed of it. */
export function pdfMemoryBytes(inputBytes: number): number {
  return 184 * MIB + 2 * inputBytes;
}

/** A page of the smallest print has about 30,000. */
export const MAX_PAGE_GLYPHS = 300_000;

/** Real Office files expand about 10 to 30 times; a bomb about 1000 times. */
export function maxInflatedBytes(inputBytes: number): number {
  return Math.min(Math.max(200 * inputBytes, 64 * MIB), 1024 * MIB);
}

export const MAX_DOCUMENT_BYTES = 256 * MIB;

/** For a part that is parsed whole, not as a stream. */
export const MAX_PART_BYTES = 256 * MIB;
/** Cells that a spreadsheet only declares to be copies of their neighbours. */
export const MAX_REPEATED_CELLS = 5_000_000;
export const MAX_MARKUP_DEPTH = 1000;
/** Messages attached to messages. */
export const MAX_MAIL_DEPTH = 8;
