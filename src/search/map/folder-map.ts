import { FileJackError } from '../../errors.js';
import { closing } from '../../fence/open-file.js';
import type { Place } from '../../fence/place.js';
import type { CacheSlot } from '../../fence/stamp-cache.js';
import { Job } from '../../job.js';
import { highlightsOf } from '../../parts/highlights.js';
import { isCode, isDocument, isProse } from '../../parts/parts.js';
import { textOf } from '../../read/open-text.js';
import { fileSource } from '../../read/source.js';
import { clip, showName, someOf } from '../../text/format.js';
import { statEntries } from '../folder-totals.js';
import { Skipped } from '../skipped.js';
import { type Item, mapText } from './map-text.js';
import {
  type Branch,
  growTree,
  interestOfFile,
  interestOfFolder,
  interestOfSize,
  nameOf,
  removeFile,
  sizeUnlessHidden,
} from './tree.js';

export interface MapOptions {
  include_ignored?: boolean | undefined;
  /** What the map and its notes may take, if that is less than usual. */
  maxBytes?: number;
}

export interface FolderMap {
  map: string;
  /** What was left out, and why. */
  notes: string[];
}

/** One thing that could be put on the map. Taking it says about how many bytes it added, and how to take it back. */
interface Offer {
  score: number;
  take(): Promise<Taken | undefined> | Taken;
}
type Taken = { bytes: number; undo(): unknown };

const MAP_BYTES = 8000;
/** More entries than this could never fit. */
const MAX_OFFERS_PER_FOLDER = 800;
const MAX_SOURCE_BYTES = 512 << 10;
const MAX_DOCUMENT_BYTES = 32 << 20;
/** All the source code and Markdown that one map parses. */
const PARSED_BYTES = 3 << 20;
const FILE_PATIENCE_MS = 4000;
const PATIENCE_MS = 12_000;
const README = /^readme(?:\.(?:md|markdown|rst|txt))?$/i;
const LANDMARK =
  /^(?:package\.json|pyproject\.toml|cargo\.toml|go\.mod|pom\.xml|makefile|cmakelists\.txt|(?:index|main|lib|app)\.\w+)$/i;
const HIGHLIGHTS: CacheSlot<string[]> = {
  capacity: 4 << 20,
  weigh: (phrases) => 2 * phrases.join('').length + 40 * phrases.length,
};

/**
 * A map of a tree of any size. Each folder divides its share of the reader's attention among its entries, and each file
 * among its names. The largest shares go on the map until it is full, so only files that appear on it are read.
 */
export async function folderMap(place: Place, options: MapOptions, job: Job): Promise<FolderMap> {
  const bytes = Math.min(options.maxBytes ?? MAP_BYTES, MAP_BYTES);
  const skipped = new Skipped();
  const branch = await growTree(place, options.include_ignored ?? false, skipped, job);
  const root: Item = { name: place.shown.replace(/[\\/]+$/, ''), branch, children: [], highlights: [] };
  const chooser = new Chooser(skipped, job);
  await chooser.offerEntries(root, branch, 1);
  const notes = (): string[] =>
    [...skipped.notes(), ...ignoredNote(place, skipped)].map((note) => clip(note, bytes / 20)).slice(0, 4);
  const room = (): number => bytes - Buffer.byteLength([mapText(root), ...notes()].join('\n'));
  const taken: Taken[] = [];
  // The estimates only say when to measure again.
  for (let left = room(); left > 0 && chooser.hasOffers; left = room()) {
    for (let spent = 0; spent < left / 2 && chooser.hasOffers; ) {
      if (job.due) await job.pause();
      const step = await chooser.takeBest();
      if (step) taken.push(step);
      spent += step?.bytes ?? 0;
    }
  }
  while (taken.length > 0 && room() < 0) taken.pop()?.undo();
  return { map: mapText(root), notes: notes() };
}

class Chooser {
  /** The best is last. */
  private readonly offers: Offer[] = [];
  private readonly deadline: number;
  private parsed = 0;

  constructor(
    private readonly skipped: Skipped,
    private readonly job: Job,
  ) {
    this.deadline = Math.min(job.deadline, performance.now() + PATIENCE_MS);
  }

  get hasOffers(): boolean {
    return this.offers.length > 0;
  }

  takeBest(): ReturnType<Offer['take']> | undefined {
    return this.offers.pop()?.take();
  }

  async offerEntries(item: Item, branch: Branch, share: number): Promise<void> {
    const { folder } = branch;
    const isRoot = !branch.parent;
    // Twice the files earn less than twice the room, above all at the top, where every folder matters.
    const damping = isRoot ? 0.6 : 0.9;
    const best = <T extends { weight: number }>(entries: T[]): T[] =>
      entries.sort((a, b) => b.weight - a.weight).slice(0, MAX_OFFERS_PER_FOLDER);
    const weightOf = (name: string): number =>
      README.test(name)
        ? isRoot
          ? 4
          : 0.7
        : Math.max(interestOfFile(name), LANDMARK.test(name) ? (isCode(name) ? 1.5 : 0.4) : 0);
    const named = best(branch.files.map((index) => ({ index, weight: weightOf(folder.nameAt(index)) })));
    const entries = await statEntries(
      folder,
      named.map(({ index }) => index),
      this.job,
    );
    const files = named.map(({ index, weight }, at) => {
      const size = entries[at]?.size ?? 0;
      return {
        index,
        size,
        weight: weight * interestOfSize(folder.nameAt(index), size),
      };
    });
    const folders = best(
      branch.branches.map((inner) => ({
        inner,
        weight: (inner.mass + 0.1) ** damping * interestOfFolder(nameOf(inner)),
      })),
    );
    const filesMass = files.reduce((sum, { weight }) => sum + weight, 0);
    const filesWeight = filesMass ** damping;
    const whole = folders.reduce((sum, { weight }) => sum + weight, filesWeight);
    // Half of the worth of a name is that of seeing all that a folder holds. What the caller named is shown first.
    const even = (share * (isRoot ? 8 : 1)) / (branch.files.length + branch.branches.length + 4);
    for (const { inner, weight } of folders) {
      const own = (share * weight) / whole;
      this.offer(own + even * (isRoot ? 1.5 : 0.8), () => this.takeFolder(item, inner, own));
    }
    for (const { index, size, weight } of files) {
      const isTitlePage = isRoot && README.test(folder.nameAt(index));
      const own = Math.max((share * filesWeight * weight) / filesMass / whole, isTitlePage ? 0.02 : 0);
      this.offer(own + even * Math.min(1, 0.3 + weight) * 0.7, async () =>
        this.takeFile(item, branch, index, size, own),
      );
    }
  }

  private offer(score: number, take: Offer['take']): void {
    let [low, high] = [0, this.offers.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.offers[middle]?.score ?? 0) < score) low = middle + 1;
      else high = middle;
    }
    this.offers.splice(low, 0, { score, take });
  }

  private async takeFolder(parent: Item, first: Branch, share: number): Promise<Taken> {
    let branch = first;
    while (branch.files.length === 0 && branch.branches.length === 1) branch = branch.branches[0] as Branch;
    const name = branch.folder.relative.slice(first.parent?.folder.relative.length, -1);
    const item: Item = { name, branch, children: [], highlights: [] };
    // Opening a folder costs a line, so it waits until that line is worth its room.
    this.offer(share / 5, async () => void (await this.offerEntries(item, branch, share)));
    return add(parent.children, item, name.length + 12);
  }

  private takeFile(parent: Item, branch: Branch, index: number, size: number, share: number): Taken | undefined {
    const { folder } = branch;
    if (sizeUnlessHidden(folder, index) === undefined) return void removeFile(branch, index);
    const name = folder.nameAt(index);
    const isSource = isCode(name);
    const item: Item = {
      name: folder.kinds[index] === 'link' ? `${name}@` : name,
      children: [],
      highlights: [],
      isSource,
    };
    const limit = isDocument(name)
      ? MAX_DOCUMENT_BYTES
      : isSource || isProse(name) || README.test(name) || /\.txt$/i.test(name)
        ? MAX_SOURCE_BYTES
        : 0;
    const offerFrom = (highlights: string[], rank: number): void => {
      const next = highlights[rank];
      if (next === undefined) return;
      this.offer(((share * 1.5) / (rank + 1.5)) * Math.min(1, 25 / next.length) ** 0.5, () => {
        offerFrom(highlights, rank + 1);
        return add(item.highlights, next, next.length + 3);
      });
    };
    if (folder.kinds[index] === 'file' && size > 0 && size <= limit)
      this.offer(share, async () => void offerFrom(await this.read(branch, index, size), 0));
    return add(parent.children, item, name.length + 2);
  }

  /** One file that is damaged or slow does not hold up the map. */
  private async read({ folder }: Branch, index: number, size: number): Promise<string[]> {
    const { workspace } = folder;
    const shown = workspace.display(folder.pathAt(index));
    if (!isDocument(shown) && (this.parsed += size) > PARSED_BYTES) return [];
    const patience = Math.min(FILE_PATIENCE_MS, this.deadline - performance.now());
    const controller = new AbortController();
    const stop = (): void => controller.abort();
    const timer = setTimeout(stop, Math.max(0, patience));
    this.job.signal?.addEventListener('abort', stop);
    const job = new Job({ signal: controller.signal });
    try {
      return await closing(folder.openFile(index), async (file) => {
        const cache = workspace.cache(HIGHLIGHTS);
        const known = cache.get(file.path, file.entry);
        if (known) return known;
        if (patience <= 0) return this.late(shown);
        this.job.report(`reading ${shown}`);
        const text = await textOf(fileSource(workspace, file), shown, { purpose: 'search' }, job);
        return cache.set(file.path, file.entry, text ? await highlightsOf(text, job) : []);
      });
    } catch (error) {
      this.job.throwIfCancelled();
      if (error instanceof FileJackError && error.code === 'CANCELLED') return this.late(shown);
      this.skipped.failed(shown, error);
      return [];
    } finally {
      clearTimeout(timer);
      this.job.signal?.removeEventListener('abort', stop);
    }
  }

  private late(shown: string): string[] {
    this.skipped.add('no time to read what is in it', shown);
    return [];
  }
}

function add<T>(list: T[], entry: T, bytes: number): Taken {
  list.push(entry);
  return { bytes, undo: () => list.pop() };
}

function ignoredNote(place: Place, { ignored: { folders, files } }: Skipped): string[] {
  const names = folders.entries
    .slice(0, 3)
    .map(([folder, index]) => `${showName(place.workspace.display(folder.pathAt(index)))}/`);
  if (names.length === 0 && files.entries.every((at) => sizeUnlessHidden(...at) === undefined)) return [];
  return [`ignore rules left out ${someOf(names, folders.total) || 'some files'}; include_ignored takes them in`];
}
