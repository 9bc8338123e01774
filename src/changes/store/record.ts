import { crc32 } from 'node:zlib';
import type * as z from 'zod';
import { FileJackError } from '../../errors.js';
import type { OpenFile } from '../../fence/open-file.js';
import { OsError } from '../../fence/os-error.js';
import type { Job } from '../../job.js';
import { type Content, type OpenBytes, pump, slice } from '../content.js';
import { mapStep, type Step } from '../steps.js';
import { type Blob, type Heading, schemas } from './format.js';

// A record is the one file that a change has in the store. It serves as the change's lock, then as its write-ahead
// journal, and after one rename as its entry in the undo history, so no crash can leave those three in disagreement.
//
// It is a run of frames, each `NAME LENGTH CRC32\n`, a payload and `\n`. Frames are added only at the end, so a crash can
// spoil only the last ones. Reading stops at a frame that is cut short, and ignores a payload that fails its checksum.
//
//   claim      the locked paths
//   heading    who made the change, when, and where its temporary files go
//   data       the file contents that undo needs
//   steps      what is to be done; no user's file is touched until this is flushed
//   reached    a step is about to begin (only for steps whose progress the disk does not show)
//   reverted   a step has been rolled back
//   commit     every step is made and flushed

type FrameName = 'claim' | 'heading' | 'data' | 'steps' | 'reached' | 'reverted' | 'commit';

export interface RecordContents {
  heading?: Heading | undefined;
  steps?: Step[] | undefined;
  /** Where the `steps` frame starts. */
  stepsOffset: number;
  /** For each step that has a `reached` frame, the offset of that frame. */
  reachedOffsets: Map<number, number>;
  /** The steps that have a `reverted` frame: they were rolled back after the rollback of a later step had failed. */
  reverted: Set<number>;
  committed: boolean;
  /** Where the last whole frame ends. */
  end: number;
}

const MAX_HEADER_BYTES = 40;
/** Small contents are buffered up to this size, so that many files cost few writes. */
const GATHER_BYTES = 256 << 10;
const MAX_JSON_BYTES = 500 << 20;

export class StoreFailure extends FileJackError {
  constructor(override readonly cause: OsError) {
    super(
      'IO_ERROR',
      `The undo store cannot be used, so nothing was changed. ${cause.reason}.`,
      'Ask the user to free space there, as "filejack prune" does, or to set FILEJACK_STATE_DIR to a writable folder. A permanent delete needs no space.',
    );
  }
}

export function storeFailure(error: unknown): unknown {
  return error instanceof OsError ? new StoreFailure(error) : error;
}

/** A blob's bytes, in the record that `open` gives. */
export function blobContent({ size, sha256, offset }: Blob, open: () => OpenBytes): Content {
  const notKept = (): never => {
    throw new OsError('ENOENT', 'a copy in the undo store');
  };
  const record = { size: Number.POSITIVE_INFINITY, open: offset === undefined ? notKept : open };
  return { ...slice(record, offset ?? 0, (offset ?? 0) + size, 'the undo store'), sha256 };
}

/** Reads and writes one change's file. */
export class ChangeRecord {
  size: number;

  constructor(private readonly file: OpenFile) {
    this.size = file.size;
  }

  append(name: Exclude<FrameName, 'data'>, value: unknown): void {
    const json = JSON.stringify(value);
    this.write(Buffer.from(`${name} ${Buffer.byteLength(json)} ${crc32(json).toString(16)}\n${json}\n`));
  }

  /**
   * Copies file contents into the record, and gives where each lies. The frame has no checksum: each blob has its hash.
   */
  async appendData(contents: readonly Content[], job: Job): Promise<Map<Content, Blob>> {
    const blobs = new Map<Content, Blob>();
    const total = contents.reduce((sum, { size }) => sum + size, 0);
    const gathered = Buffer.allocUnsafe(MAX_HEADER_BYTES + Math.min(total, GATHER_BYTES));
    let used = gathered.write(`data ${total} 0\n`);
    const gather = (chunk: Buffer): void => {
      if (used + chunk.length > gathered.length) {
        this.write(gathered.subarray(0, used));
        used = 0;
      }
      if (chunk.length > gathered.length) this.write(chunk);
      else used += chunk.copy(gathered, used);
    };
    for (const content of contents) {
      const offset = this.size + used;
      blobs.set(content, { size: content.size, sha256: await pump(content, job, gather), offset });
      if (!job.due) continue;
      job.report(`keeping ${blobs.size} of ${contents.length} files for undo`);
      await job.pause();
    }
    gather(Buffer.from('\n'));
    this.write(gathered.subarray(0, used));
    return blobs;
  }

  /** The paths that it locks. Undefined until they have been written whole. */
  readClaim(): string[] | undefined {
    const [first] = this.frames();
    return first?.name === 'claim' ? first.parse(schemas().claim) : undefined;
  }

  readHeading(): Heading | undefined {
    for (const frame of this.frames()) if (frame.name === 'heading') return frame.parse(schemas().heading);
    return undefined;
  }

  /** By default the steps' contents are read from this record, for as long as it is open. */
  read(contentOf = (blob: Blob): Content => this.contentOf(blob)): RecordContents {
    const contents: RecordContents = {
      stepsOffset: 0,
      reachedOffsets: new Map(),
      reverted: new Set(),
      committed: false,
      end: 0,
    };
    for (const { name, offset, end, parse } of this.frames()) {
      contents.end = end;
      if (name === 'heading') contents.heading = parse(schemas().heading);
      if (name === 'reached') contents.reachedOffsets.set(parse(schemas().stepIndex) ?? -1, offset);
      if (name === 'reverted') contents.reverted.add(parse(schemas().stepIndex) ?? -1);
      if (name === 'commit') contents.committed = true;
      if (name !== 'steps') continue;
      contents.steps = parse(schemas().steps)?.map((step) => mapStep(step, contentOf));
      contents.stepsOffset = offset;
    }
    return contents;
  }

  truncate(size: number): void {
    this.file.truncate(size);
    this.size = size;
  }

  sync(): Promise<void> {
    return this.file.sync().catch((error: unknown) => Promise.reject(storeFailure(error)));
  }

  /** The heartbeat: a fresh modification time shows processes on other machines that the owner lives. */
  touch(): void {
    this.file.setModified(Date.now());
  }

  close(): void {
    this.file.close();
  }

  private write(bytes: Buffer): void {
    try {
      this.file.write(bytes, this.size);
      this.size += bytes.length;
    } catch (error) {
      throw storeFailure(error);
    }
  }

  private readAt(offset: number, length: number): Buffer {
    return this.file.readLive(Buffer.allocUnsafe(Math.max(0, Math.min(length, this.size - offset))), offset);
  }

  contentOf(blob: Blob): Content {
    return blobContent(blob, () => ({
      size: this.size,
      read: (at, length) => this.readAt(at, length),
      readInto: (target, at) => this.file.readLive(target, at),
    }));
  }

  private *frames(): Generator<{
    name: string;
    offset: number;
    end: number;
    parse<T>(schema: z.ZodType<T>): T | undefined;
  }> {
    for (let offset = 0; ; ) {
      const [header, name = '', digits, checksum] =
        /^([a-z]+) (\d+) ([0-9a-f]+)\n/.exec(this.readAt(offset, MAX_HEADER_BYTES).toString('latin1')) ?? [];
      const start = offset + (header?.length ?? 0);
      const length = Number(digits);
      if (!header || start + length >= this.size) return;
      const parse = <T>(schema: z.ZodType<T>): T | undefined => {
        const json = this.readAt(start, Math.min(length, MAX_JSON_BYTES));
        try {
          return crc32(json).toString(16) === checksum ? schema.parse(JSON.parse(json.toString())) : undefined;
        } catch {
          return undefined;
        }
      };
      const end = start + length + 1;
      yield { name, offset, end, parse };
      offset = end;
    }
  }
}
