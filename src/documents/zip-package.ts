import { buffer } from 'node:stream/consumers';
import type { Entry, ZipFile } from 'yauzl';
import { damaged, encrypted, overExpanding } from './failures.js';
import type { InputFile } from './jobs.js';
import { MAX_PART_BYTES, maxInflatedBytes } from './limits.js';
import { entryName, openZip } from './zip.js';

/** A document that is a zip of parts. All reads share one budget of inflated bytes. */
export class ZipPackage {
  #inflated = 0;

  private constructor(
    private readonly source: InputFile,
    private readonly zip: ZipFile,
    private readonly entries: Map<string, Entry>,
  ) {}

  static async open(source: InputFile): Promise<ZipPackage> {
    const zip = await openZip(source.bytes);
    const entries = new Map<string, Entry>();
    for await (const entry of zip.eachEntry()) entries.set(entryName(entry), entry);
    return new ZipPackage(source, zip, entries);
  }

  get paths(): string[] {
    return [...this.entries.keys()];
  }

  has(path: string): boolean {
    return this.entries.has(path);
  }

  async read(path: string): Promise<Buffer> {
    if ((this.entries.get(path)?.uncompressedSize ?? 0) > MAX_PART_BYTES)
      throw overExpanding(this.source.name, MAX_PART_BYTES);
    return buffer(await this.stream(path));
  }

  /** For a library that unpacks the file by itself: proves that no part is larger than it says, or than the limits. */
  async expectBounded(): Promise<void> {
    for (const path of this.entries.keys()) for await (const _ of await this.stream(path));
  }

  stream(path: string): Promise<AsyncIterable<Buffer>> {
    const { name, bytes } = this.source;
    const entry = this.entries.get(path);
    if (!entry) throw damaged(name);
    if (entry.isEncrypted()) throw encrypted(name);
    this.#inflated += entry.uncompressedSize;
    if (this.#inflated > maxInflatedBytes(bytes.length)) throw overExpanding(name, maxInflatedBytes(bytes.length));
    return this.zip.openReadStreamPromise(entry);
  }
}
