import type { Needs } from './needs.js';
import { bitOf } from './signature.js';

const LANES = 32;
const ALL_LANES = -1;
const MEMORY_PAGE_BYTES = 4096;

/**
 * Up to 32 signatures of one size, stored bit-sliced: `rows[n]` holds bit n of each, so one read tests them all. A
 * signature's lane is its bit position in every row.
 */
interface Page {
  readonly rows: Int32Array;
  /** A bit for each lane that holds a signature. */
  used: number;
  /** The last answer, kept for the other lanes: a bit for each one that may meet `askedFor`. */
  passing: number;
  askedFor: Needs | undefined;
}

/**
 * The bit sets of texts, each in a numbered slot. Typed arrays keep them off the JavaScript heap, which would grow by
 * more.
 */
export class SignatureStore {
  bytes = 0;
  private readonly pages: (Page | undefined)[] = [];
  private readonly unusedNumbers: number[] = [];
  /** By size, the pages that have a free lane. */
  private readonly withRoom = new Map<number, Set<number>>();

  add(signature: Uint8Array): number {
    const open = this.pagesWithRoom(8 * signature.length);
    const [number = this.newPage(8 * signature.length)] = open;
    const page = this.pages[number] as Page;
    const lane = 31 - Math.clz32(~page.used);
    const { rows } = page;
    const others = ~(1 << lane);
    for (let bit = 0; bit < rows.length; bit++)
      rows[bit] = ((rows[bit] as number) & others) | ((((signature[bit >> 3] as number) >> (bit & 7)) & 1) << lane);
    page.used |= 1 << lane;
    page.askedFor = undefined;
    if (page.used === ALL_LANES) open.delete(number);
    else open.add(number);
    return number * LANES + lane;
  }

  remove(slot: number): void {
    const number = slot >> 5;
    const page = this.pages[number] as Page;
    const open = this.pagesWithRoom(page.rows.length);
    page.used &= ~(1 << slot);
    open.add(number);
    if (page.used !== 0) return;
    open.delete(number);
    this.pages[number] = undefined;
    this.unusedNumbers.push(number);
    this.bytes -= page.rows.byteLength;
  }

  /** False only if the text in this slot cannot meet `needs`. */
  mayMeet(slot: number, needs: Needs): boolean {
    const page = this.pages[slot >> 5] as Page;
    if (page.askedFor !== needs) {
      page.passing = lanesMeeting(page.rows, needs, page.used);
      page.askedFor = needs;
    }
    return (page.passing & (1 << slot)) !== 0;
  }

  private pagesWithRoom(bits: number): Set<number> {
    const pages = this.withRoom.get(bits) ?? new Set();
    this.withRoom.set(bits, pages);
    return pages;
  }

  private newPage(bits: number): number {
    const number = this.unusedNumbers.pop() ?? this.pages.length;
    const rows = new Int32Array(bufferOf(4 * bits), 0, bits);
    this.pages[number] = { rows, used: 0, passing: 0, askedFor: undefined };
    this.bytes += rows.byteLength;
    return number;
  }
}

/**
 * Starting ripgrep forks this process, which takes longer the more memory it has from `malloc`. V8 maps a resizable
 * buffer by itself, in whole pages, and leaves it out of a fork.
 */
function bufferOf(bytes: number): ArrayBuffer {
  return new ArrayBuffer(bytes, bytes % MEMORY_PAGE_BYTES === 0 ? { maxByteLength: bytes } : undefined);
}

function lanesMeeting(rows: Int32Array, { grams, choices }: Needs, among: number): number {
  let lanes = among;
  for (let at = 0; at < grams.length && lanes !== 0; at++)
    lanes &= rows[bitOf(grams[at] as number, rows.length)] as number;
  for (const options of choices) {
    if (lanes === 0) break;
    let any = 0;
    for (const option of options) any |= lanesMeeting(rows, option, lanes);
    lanes = any;
  }
  return lanes;
}
