import { FileJackError } from '../errors.js';
import type { Disk } from '../fence/disk.js';
import { type Entry, isSameInode, isUnmodified } from '../fence/entry.js';
import type { Job } from '../job.js';
import { digest } from '../read/digest.js';
import { type Bytes, inMemory } from '../text/encoding.js';

export interface OpenBytes extends Bytes {
  close?(): void;
}

/** A file's bytes, wherever they are for now. Nothing is read until it is needed. */
export interface Content {
  readonly size: number;
  /** Set for bytes from the undo store, which must still have this hash. */
  readonly sha256?: string;
  open(): OpenBytes;
}

const INTERFERENCES = {
  changed: ['changed "%" during the call', 'Call again.'],
  open: [
    'has "%" open for writing, and what it writes next would be lost',
    'Call again when that program has closed it. append_file works meanwhile.',
  ],
} as const;

/** Another program is in a change's way. */
export class Interference extends FileJackError {
  constructor(
    private readonly kind: keyof typeof INTERFERENCES,
    readonly path: string,
  ) {
    const [what, resolution] = INTERFERENCES[kind];
    super('CONFLICT', `Another program ${what.replace('%', () => path)}. Nothing was changed.`, resolution);
  }

  restated(path: string): Interference {
    return new Interference(this.kind, path);
  }
}

export function changedMeanwhile(path: string): Interference {
  return new Interference('changed', path);
}

export function fromBuffer(buffer: Buffer): Content {
  return { size: buffer.length, open: () => inMemory(buffer) };
}

export const EMPTY = fromBuffer(Buffer.alloc(0));

/** The file that `entry` describes. It may grow meanwhile, as a log does, but not be replaced. */
export function fromDisk(disk: Disk, path: string, entry: Entry): Content {
  const open = (): OpenBytes => {
    const file = disk.open(path);
    if (isUnmodified(entry, file.entry) || (isSameInode(entry, file.entry) && file.size > entry.size)) return file;
    file.close();
    throw changedMeanwhile(path);
  };
  return slice({ size: entry.size, open }, 0, entry.size, path);
}

/** A range of `content`. Reading it throws if bytes are missing, so a file that has shrunk is never taken for whole. */
export function slice(content: Content, start: number, end: number, name = 'a file'): Content {
  const size = end - start;
  const open = (): OpenBytes => {
    const bytes = content.open();
    const checked = (got: Buffer, offset: number, length: number): Buffer => {
      const wanted = Math.max(0, Math.min(length, size - offset));
      if (got.length < wanted) throw changedMeanwhile(name);
      return got.subarray(0, wanted);
    };
    return {
      size,
      read: (offset, length) => checked(bytes.read(start + offset, Math.min(length, size - offset)), offset, length),
      readInto: (target, offset) => checked(bytes.readInto(target, start + offset), offset, target.length),
      close: () => bytes.close?.(),
    };
  };
  return { size, open };
}

export function concat(head: Content, tail: Content): Content {
  if (head.size === 0) return tail;
  const open = (): OpenBytes => {
    const [first, second] = [head.open(), tail.open()];
    const read = (offset: number, length: number): Buffer => {
      const start = offset < head.size ? first.read(offset, length) : Buffer.alloc(0);
      return Buffer.concat([start, second.read(Math.max(0, offset - head.size), length - start.length)]);
    };
    const close = (): void => {
      first.close?.();
      second.close?.();
    };
    return { size: head.size + tail.size, read, readInto: (target, offset) => read(offset, target.length), close };
  };
  return { size: head.size + tail.size, open };
}

export async function using<T>(content: Content, action: (bytes: Bytes) => T | Promise<T>): Promise<T> {
  const bytes = content.open();
  try {
    return await action(bytes);
  } finally {
    bytes.close?.();
  }
}

export function toBuffer(content: Content): Buffer {
  const bytes = content.open();
  try {
    return bytes.read(0, content.size);
  } finally {
    bytes.close?.();
  }
}

/** Passes the content through `onChunk`, and gives its SHA-256. */
export async function pump(content: Content, job: Job, onChunk?: (chunk: Buffer) => void): Promise<string> {
  const sha256 = await using(content, (bytes) => digest(bytes, job, onChunk));
  if (content.sha256 !== undefined && content.sha256 !== sha256) {
    const resolution = 'Restore the file another way. Other changes can still be undone.';
    throw new FileJackError('IO_ERROR', 'The copy in the undo store is damaged. Nothing was changed.', resolution);
  }
  return sha256;
}
