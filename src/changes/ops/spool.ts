import type { OpenFile } from '../../fence/open-file.js';
import { openScratchFile } from '../../fence/scratch-file.js';
import { type Content, fromBuffer } from '../content.js';
import type { Plan } from '../plan.js';

const IN_MEMORY_BYTES = 32 << 20;

/** Holds the bytes that a plan packs or unpacks until they are staged: the first in memory, the rest in a scratch file. */
class Spool {
  private inMemory = 0;
  private file: OpenFile | undefined;
  private fileSize = 0;

  async add(chunks: AsyncIterable<Buffer>, plan: Plan): Promise<Content> {
    const held: Buffer[] = [];
    const start = this.fileSize;
    let size = 0;
    for await (const chunk of chunks) {
      held.push(chunk);
      size += chunk.length;
      if (this.inMemory + size > IN_MEMORY_BYTES) for (const piece of held.splice(0)) this.write(piece);
      if (plan.job.due) await plan.job.pause();
    }
    const { file } = this;
    if (!file || this.fileSize === start) {
      this.inMemory += size;
      return fromBuffer(Buffer.concat(held));
    }
    const readInto = (target: Buffer, offset: number): Buffer =>
      file.readLive(target.subarray(0, Math.max(0, size - offset)), start + offset);
    const read = (offset: number, length: number): Buffer =>
      readInto(Buffer.allocUnsafe(Math.min(length, size)), offset);
    return { size, open: () => ({ size, read, readInto }) };
  }

  close(): void {
    this.file?.close();
  }

  private write(bytes: Buffer): void {
    this.file ??= openScratchFile();
    this.file.write(bytes, this.fileSize);
    this.fileSize += bytes.length;
  }
}

const spools = new WeakMap<Plan, Spool>();

/** The content stays readable until `releaseSpool` is called for the plan. */
export function spool(plan: Plan, chunks: AsyncIterable<Buffer>): Promise<Content> {
  const own = spools.get(plan) ?? new Spool();
  spools.set(plan, own);
  return own.add(chunks, plan);
}

export function releaseSpool(plan: Plan): void {
  spools.get(plan)?.close();
  spools.delete(plan);
}
