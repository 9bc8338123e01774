import { basename, dirname, join, sep } from 'node:path';
import { FileJackError } from '../errors.js';
import type { Disk } from '../fence/disk.js';
import type { Entry, Kind, Listing, View } from '../fence/entry.js';
import { OsError } from '../fence/os-error.js';
import type { Job } from '../job.js';
import { type Content, changedMeanwhile, fromDisk } from './content.js';
import type { Item } from './steps.js';

/** Something on disk at `origin`, or something new, which may be a rewrite of the file at `source`. */
type Node =
  | { entry: Entry; origin: string; item?: never; source?: never }
  | { entry: Entry; item: Item; origin?: never; source?: string | undefined };

/** Decides whether a snapshot takes an entry, and may refuse the whole by throwing. */
export type Filter = (path: string, entry: Entry) => boolean;

export interface SnapshotOptions {
  takes?: Filter | undefined;
  withXattrs?: boolean;
}

const MAX_TREE_ENTRIES = 1_000_000;
const STAT_BATCH = 1000;

/** The disk as it would be after the steps planned so far. Later steps and dry runs see earlier ones through it. */
export class Overlay implements View {
  /** For each folder, the names that steps have set or, with null, removed. */
  private readonly changed = new Map<string, Map<string, Node | null>>();

  /** For each folder, the last spelling in which each of those names was set, by its lower case. */
  private readonly lastSpellings = new Map<string, Map<string, string>>();

  /** Planning asks about one path several times in a row. */
  private lastSeen: Node | undefined;

  constructor(private readonly disk: Disk) {}

  stat(path: string): Entry | undefined {
    return this.node(path)?.entry;
  }

  spelling(base: string, path: string, entry: Entry): string {
    const [top, node] = this.changedAbove(path) ?? [];
    if (top === undefined) return this.disk.spelling(base, path, entry);
    const rest = path.slice(top.length);
    const own = join(dirname(top), this.nameOf(top));
    if (node?.origin === undefined || rest === '') return own + rest;
    return own + this.disk.spelling(node.origin, node.origin + rest, entry).slice(node.origin.length);
  }

  /** Where the entry now at `path` still lies on disk, if it does. */
  originOf(path: string): string | undefined {
    return this.node(path)?.origin;
  }

  /** As `originOf`, but a file that steps have rewritten still counts as the one that it was. */
  sourceOf(path: string): string | undefined {
    const node = this.node(path);
    return node?.origin ?? node?.source;
  }

  /** Every path that a step has set or removed. */
  changedPaths(): string[] {
    return [...this.changed].flatMap(([folder, names]) => Array.from(names.keys(), (name) => join(folder, name)));
  }

  readLink(path: string): string {
    const { item, origin = path } = this.existing(path);
    return item?.kind === 'link' ? item.target : this.disk.readLink(origin);
  }

  list(path: string): Listing {
    const { origin } = this.existing(path);
    const listing = origin === undefined ? { names: [], kinds: [] } : this.disk.list(origin);
    const changed = this.changed.get(path);
    if (!changed) return listing;
    const kinds = new Map(listing.names.map((name, index) => [name, listing.kinds[index]]));
    for (const [name, node] of changed) kinds.set(name, node?.entry.kind);
    const names = [...kinds.keys()].filter((name) => kinds.get(name)).sort();
    return { names, kinds: names.flatMap((name) => kinds.get(name) ?? []) };
  }

  put(path: string, item: Item | null): void {
    const wasFolder = this.changed.size > 0 && this.stat(path)?.kind === 'dir';
    if (wasFolder) for (const folder of this.changedWithin(path)) this.changed.delete(folder);
    const source = item?.kind === 'file' && !wasFolder ? this.sourceOf(path) : undefined;
    this.attach(path, item, source);
  }

  move(from: string, to: string): void {
    const node = this.existing(from);
    for (const folder of node.entry.kind === 'dir' ? this.changedWithin(from) : []) {
      this.changed.set(to + folder.slice(from.length), this.changed.get(folder) ?? new Map());
      this.lastSpellings.set(to + folder.slice(from.length), this.lastSpellings.get(folder) ?? new Map());
      this.changed.delete(folder);
    }
    this.set(from, null);
    this.set(to, node);
  }

  /** The bytes of the regular file at `path`. */
  contentOf(path: string): Content {
    const item = this.shallowItem(this.existing(path), false);
    if (item.kind !== 'file') throw changedMeanwhile(path);
    return item.content;
  }

  /** Visits each entry below a folder. It examines only the folders, so it is several times as fast as a snapshot. */
  async visit(folder: string, job: Job, onEntry: (path: string, kind: Kind) => void): Promise<void> {
    const { names, kinds } = this.list(folder);
    for (const [index, kind] of kinds.entries()) {
      const path = folder + sep + names[index];
      onEntry(path, kind);
      if (kind === 'dir') await this.visit(path, job, onEntry);
      if (job.dueAt(index)) await job.pause();
    }
    if (job.due) await job.pause();
  }

  /** All that `path` holds. Files are not read yet, and no link is followed. */
  snapshot(path: string, job: Job, { takes = () => true, withXattrs = false }: SnapshotOptions = {}): Promise<Item> {
    let entries = 0;
    const visit = async (folder: string, node: Node): Promise<Item> => {
      const item = this.shallowItem(node, withXattrs);
      if (item.kind !== 'dir') return item;
      const { names } = this.list(folder);
      entries += names.length;
      if (entries > MAX_TREE_ENTRIES) {
        throw new FileJackError(
          'TOO_LARGE',
          `"${path}" holds more than ${MAX_TREE_ENTRIES} entries.`,
          'Act on the folders inside it one by one.',
        );
      }
      for (let from = 0; from < names.length; from += STAT_BATCH) {
        for (const [name, child] of this.children(folder, node, names.slice(from, from + STAT_BATCH))) {
          const childPath = join(folder, name);
          if (takes(childPath, child.entry))
            item.children.push([
              name,
              child.entry.kind === 'dir' ? await visit(childPath, child) : this.shallowItem(child, withXattrs),
            ]);
        }
        if (!job.due) continue;
        job.report(`looked at ${entries} entries`);
        await job.pause();
      }
      return item;
    };
    return visit(path, this.existing(path));
  }

  private children(folder: string, { origin }: Node, names: string[]): [string, Node][] {
    const entries = origin === undefined ? [] : this.disk.statAll(origin, names);
    return names.map((name, index) => {
      const entry = entries[index];
      const node =
        this.changed.get(folder)?.get(name) ??
        (entry && origin !== undefined ? { entry, origin: join(origin, name) } : undefined);
      // Examining it alone tells why it could not be seen.
      return [name, node ?? this.existing(join(folder, name))];
    });
  }

  private shallowItem({ entry, origin, item }: Node, withXattrs: boolean): Item {
    if (item) return item.kind === 'dir' ? { ...item, children: [] } : item;
    const xattrs = withXattrs && entry.kind !== 'link' ? this.disk.xattrs(origin) : undefined;
    const attributes = {
      mode: entry.mode,
      uid: entry.uid,
      gid: entry.gid,
      mtimeMs: entry.mtimeMs,
      xattrs,
      seen: entry,
    };
    if (entry.kind === 'file') return { kind: 'file', ...attributes, content: fromDisk(this.disk, origin, entry) };
    if (entry.kind === 'link') {
      const target = this.disk.readLink(origin);
      return { kind: 'link', ...attributes, target, linkType: this.disk.platform.linkType(origin, target) };
    }
    return entry.kind === 'dir' ? { kind: 'dir', ...attributes, children: [] } : { kind: 'special', ...attributes };
  }

  private existing(path: string): Node {
    const node = this.node(path);
    if (!node) throw new OsError('ENOENT', path);
    return node;
  }

  /**
   * What is at `path` after the steps. If they moved a folder above it, it is looked up where that folder is on disk.
   */
  private node(path: string): Node | undefined {
    const [top, node] = this.changedAbove(path) ?? [];
    if (top === path) return node ?? undefined;
    if (top !== undefined && node?.origin === undefined) return undefined;
    const origin = top === undefined ? path : node?.origin + path.slice(top.length);
    if (this.lastSeen?.origin === origin) return this.lastSeen;
    const entry = this.disk.stat(origin);
    this.lastSeen = entry && { entry, origin };
    return this.lastSeen;
  }

  private changedAbove(path: string): [top: string, node: Node | null] | undefined {
    for (let top = path; this.changed.size > 0 && dirname(top) !== top; top = dirname(top)) {
      const node = this.changed.get(dirname(top))?.get(this.nameOf(top));
      if (node !== undefined) return [top, node];
    }
    return undefined;
  }

  /** The name under which steps know `path`. On a disk that ignores case, that may be another than its own. */
  private nameOf(path: string): string {
    const name = basename(path);
    const other = this.lastSpellings.get(dirname(path))?.get(name.toLowerCase()) ?? name;
    if (other === name) return name;
    let folder = dirname(path);
    while (this.disk.stat(folder)?.kind !== 'dir') folder = dirname(folder);
    return this.disk.spellings.ignoresCase(folder) ? other : name;
  }

  private attach(path: string, item: Item | null, source?: string): void {
    this.set(path, item && { item, entry: plannedEntry(item), source });
    if (item?.kind === 'dir') for (const [name, child] of item.children) this.attach(join(path, name), child);
  }

  private set(path: string, node: Node | null): void {
    const [folder, name] = [dirname(path), basename(path)];
    this.changed.set(folder, (this.changed.get(folder) ?? new Map()).set(name, node));
    this.lastSpellings.set(folder, (this.lastSpellings.get(folder) ?? new Map()).set(name.toLowerCase(), name));
  }

  private changedWithin(path: string): string[] {
    return [...this.changed.keys()].filter((folder) => folder === path || folder.startsWith(path + sep));
  }
}

function plannedEntry(item: Item): Entry {
  const { kind, mode = 0o777, uid = -1, gid = -1 } = item;
  const size = item.kind === 'file' ? item.content.size : 0;
  return {
    kind,
    size,
    bytesOnDisk: size,
    mode,
    uid,
    gid,
    nlink: 1,
    dev: -1,
    ino: Number.NaN,
    mtimeMs: 0,
    ctimeMs: 0,
    birthtimeMs: 0,
    seenAt: 0,
  };
}
