import CFB from 'cfb';
import { asBuffer } from './zip.js';

/** From [MS-CFB]. */
const HEADER = { tableSectors: 0x2c, directory: 0x30, smallTable: 0x3c, smallTableSectors: 0x40, table: 0x4c };
const SIZE_IN_ENTRY = 120;
const SECTOR_BYTES = 512;
const SMALL_SECTOR_BYTES = 64;

/** The container of Office 97-2003 files and Outlook messages: a small file system of streams. */
export class CompoundFile {
  readonly #container: { FullPaths: string[]; FileIndex: { content?: Uint8Array | number[] }[] };

  constructor(bytes: Uint8Array) {
    this.#container = CFB.parse(asBuffer(bytes));
  }

  /** In lower case, without the root's name. A folder's path ends in a slash. */
  get paths(): string[] {
    return this.#container.FullPaths.map((path) => path.slice(path.indexOf('/') + 1).toLowerCase());
  }

  stream(path: string): Buffer | undefined {
    const content = this.#container.FileIndex[this.paths.indexOf(path.toLowerCase())]?.content;
    return content && (content instanceof Uint8Array ? asBuffer(content) : Buffer.from(content));
  }

  static of(streams: Record<string, Buffer | undefined>): Uint8Array {
    const container = CFB.utils.cfb_new();
    for (const [name, content] of Object.entries(streams)) if (content) CFB.utils.cfb_add(container, name, content);
    return withUnusedSectorsFree(CFB.write(container, { type: 'buffer' }));
  }
}

/** The library fills up its two tables of sectors with end-of-chain marks, which stricter readers refuse. */
function withUnusedSectorsFree(file: Buffer): Buffer {
  const offsetOf = (field: number): number => SECTOR_BYTES * (1 + file.readUInt32LE(field));
  const free = (startField: number, countField: number, used: number): void => {
    const table = file.subarray(offsetOf(startField)).subarray(0, SECTOR_BYTES * file.readUInt32LE(countField));
    table.subarray(4 * used).fill(0xff);
  };
  const smallStreamBytes = file.readUInt32LE(offsetOf(HEADER.directory) + SIZE_IN_ENTRY);
  free(HEADER.table, HEADER.tableSectors, Math.ceil(file.length / SECTOR_BYTES) - 1);
  free(HEADER.smallTable, HEADER.smallTableSectors, Math.ceil(smallStreamBytes / SMALL_SECTOR_BYTES));
  return file;
}
