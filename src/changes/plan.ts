import { dirname, join } from 'node:path';
import { FileJackError, invalid } from '../errors.js';
import { downloadAll } from '../fence/downloads.js';
import type { Entry } from '../fence/entry.js';
import { isInGroup } from '../fence/groups.js';
import { type LocateOptions, locate } from '../fence/locate.js';
import { tolerating } from '../fence/os-error.js';
import type { Place } from '../fence/place.js';
import type { Workspace } from '../fence/workspace.js';
import type { Job } from '../job.js';
import { denied } from '../policy/denial.js';
import { type Content, changedMeanwhile, concat, slice } from './content.js';
import { type Filter, Overlay } from './overlay.js';
import type { FileItem, Hold, Item, Move, Patch, Put, Step } from './steps.js';

/** What earlier attempts at a change found that the file system will not do. */
export interface Fallbacks {
  /** Files that could not be replaced by a rename, or not with their owner. */
  readonly inPlace: Set<string>;
  /** Set on a disk such as exFAT. */
  lacksHardLinks: boolean;
  copyMoves: boolean;
  copyDeletes: boolean;
}

export function noFallbacks(): Fallbacks {
  return { inPlace: new Set(), lacksHardLinks: false, copyMoves: false, copyDeletes: false };
}

interface PlanOptions {
  /** The id that the change will have. */
  id: string;
  /** The store's folder for deleted entries. */
  held: string;
  fallbacks?: Fallbacks;
}

/** A file whose whole content the caller means to replace. */
export interface Overwrite {
  readonly shown: string;
  /** Where that file lies on disk before the change. */
  readonly source: string;
  /** Set if the caller gave the new bytes itself. */
  readonly bytes: Buffer | undefined;
}

interface HoldOptions {
  /** The name that it had in the store before, if any. */
  name?: string | undefined;
  files: number | undefined;
  isAsSeen?: boolean | undefined;
}

type Rewrite = Partial<Pick<Patch, 'at'>> & Pick<Put, 'role' | 'remark'> & { mode?: number | undefined };

/** The steps of one change. Planning reads, and checks every path against the fence, but writes nothing. */
export class Plan {
  readonly steps: Step[] = [];
  readonly notes = new Set<string>();
  readonly view: Overlay;
  readonly id: string;
  readonly held: string;
  readonly fallbacks: Fallbacks;
  readonly overwrites: Overwrite[] = [];
  /** The files whose whole content came from the caller. */
  readonly authored = new Set<string>();

  constructor(
    readonly workspace: Workspace,
    readonly job: Job,
    { id, held, fallbacks = noFallbacks() }: PlanOptions,
  ) {
    this.view = new Overlay(workspace.disk);
    this.id = id;
    this.held = held;
    this.fallbacks = fallbacks;
  }

  locate(input: string, options: LocateOptions = {}): Place {
    const place = locate(this.workspace, input, { intent: 'write', ...options, view: this.view });
    if (place.note) this.notes.add(place.note);
    return place;
  }

  /** For an absolute path that a walk or a record gave. A link at its end is not followed. */
  locateKnown(path: string, forDirectory = false): Place {
    return this.locate(path, { known: true, follow: false, forDirectory });
  }

  async snapshot(place: Place, takes?: Filter): Promise<Item> {
    const origin = place.existing().kind === 'dir' ? this.view.originOf(place.path) : undefined;
    if (origin !== undefined) await downloadAll(this.workspace.disk, origin, place.shown, this.job);
    return this.view.snapshot(place.path, this.job, { takes, withXattrs: true });
  }

  async file(place: Place): Promise<FileItem> {
    place.expectFile();
    const item = await this.snapshot(place);
    if (item.kind !== 'file') throw invalid(`"${place.shown}" is no longer a regular file.`, 'Call again.');
    return item;
  }

  /** Whether the file at `path` would be a private key at `judgedAt`. One that cannot be read gives nothing away. */
  isPrivateKey(path: string, judgedAt = path): boolean {
    const bytes = tolerating(['EACCES'], () => this.view.contentOf(path).open());
    try {
      return bytes !== undefined && this.workspace.policy.isSecretContent(judgedAt, bytes);
    } finally {
      bytes?.close?.();
    }
  }

  expectNoPrivateKey(place: Place): void {
    if (place.entry?.kind === 'file' && this.isPrivateKey(place.path)) throw denied('private_key', place.shown);
  }

  /** A rename would replace even a read-only file, so that is checked here. */
  expectWritable(place: Place): void {
    const origin = this.view.originOf(place.path);
    if ((place.existing().mode & 0o222) !== 0 && (origin === undefined || this.workspace.disk.isWritable(origin)))
      return;
    throw new FileJackError(
      'PERMISSION_DENIED',
      `"${place.shown}" is read-only for this user.`,
      'Ask the user to make it writable.',
    );
  }

  expectNoRoot(place: Place): void {
    if (this.workspace.holdsRoot(place.path)) throw denied('root', place.shown);
  }

  put(
    place: Place,
    before: Item | null,
    after: Item | null,
    details: Pick<Put, 'role' | 'from' | 'remark'> = {},
  ): void {
    if (before || after?.kind !== 'dir' || after.children.length > 0) this.expectNoRoot(place);
    if (after?.kind === 'file') this.workspace.policy.checkSize(after.content.size, place.shown);
    if (!before) this.makeFolder(dirname(place.path));
    this.steps.push({ op: 'put', path: place.path, before, after, ...details });
    this.view.put(place.path, after);
  }

  move(from: Place, to: Place, kind: Move['kind']): void {
    this.expectNoRoot(from);
    this.expectNoRoot(to);
    this.makeFolder(dirname(to.path));
    this.steps.push({ op: 'move', path: to.path, from: from.path, kind });
    this.view.move(from.path, to.path);
  }

  /** Whether an entry can be renamed into the store, or out of it to `place`. */
  sharesDiskWithStore({ path }: Place): boolean {
    const deviceOf = (at: string): number => {
      const { dev = -1 } = this.view.stat(at) ?? {};
      return dev >= 0 || at === dirname(at) ? dev : deviceOf(dirname(at));
    };
    // Moving a folder elsewhere rewrites its ".." entry.
    const origin = this.view.stat(path)?.kind === 'dir' ? this.view.originOf(path) : undefined;
    const canLeave = origin === undefined || this.workspace.disk.isWritable(origin);
    return !this.fallbacks.copyDeletes && canLeave && deviceOf(path) === deviceOf(this.held);
  }

  /** Deletes by a rename into the store. With `isAsSeen`, the change fails if the file is written to after planning. */
  hold(place: Place, { name = `${this.id}-${this.steps.length}`, files, isAsSeen }: HoldOptions): void {
    this.expectNoRoot(place);
    this.addHold({ op: 'hold', path: place.path, name, files }, place.path, isAsSeen);
    this.view.move(place.path, join(this.held, name));
  }

  /** Restores a deleted entry, by a rename out of the store. */
  release(place: Place, { name, files, sha256 }: Pick<Hold, 'name' | 'files' | 'sha256'>): void {
    this.makeFolder(dirname(place.path));
    this.addHold({ op: 'release', path: place.path, name, files, sha256 }, join(this.held, name));
    this.view.move(join(this.held, name), place.path);
  }

  /** Replaces a file's bytes, keeping its owner and attributes. Given `at`, only from there on, and in place. */
  rewrite(
    place: Place,
    file: FileItem,
    added: Content,
    { at, mode: asked = file.mode, ...details }: Rewrite = {},
  ): void {
    const mode = this.workspace.disk.platform.hasExecuteBits ? asked : file.mode;
    const entry = place.existing();
    const { uid, gid, xattrs, executable } = file;
    const content = concat(slice(file.content, 0, at ?? 0), added);
    const after: FileItem = { kind: 'file', mode, uid, gid, xattrs, executable, content };
    if (entry.nlink > 1)
      this.notes.add(`"${place.shown}" was a hard link: it is now a separate file, and its other names are unchanged`);
    if (
      entry.nlink > 1 ||
      (at === undefined && !this.needsInPlace(place, entry, details.role === 'copy' || details.role === 'spare'))
    ) {
      this.put(place, file, after, details);
      return;
    }
    this.workspace.policy.checkSize(after.content.size, place.shown);
    this.steps.push({
      op: 'patch',
      path: place.path,
      at: at ?? 0,
      removed: slice(file.content, at ?? 0, file.content.size),
      added,
      modes: mode !== undefined && file.mode !== undefined && mode !== file.mode ? [file.mode, mode] : undefined,
      seen: file.seen,
      remark: details.remark,
    });
    this.view.put(place.path, after);
  }

  /**
   * Whether a file must be overwritten in place, and not replaced by a rename. That is so where we cannot copy its
   * access list and attributes, on a disk with no hard links, and where a rename has failed. After one such failure, files
   * that would fail in the same way are written in place too, to save planning again for each.
   */
  private needsInPlace({ path }: Place, entry: Entry, isCopy: boolean): boolean {
    const { inPlace } = this.fallbacks;
    const { platform } = this.workspace.disk;
    // Writing in place puts the new bytes in the journal, which a large copy may not fit. So where the access list
    // alone can be copied, a copy is published by a rename.
    if (!platform.fileCalls()) return !(isCopy && platform.copyAccess) || inPlace.has(path);
    if (this.fallbacks.lacksHardLinks && !isCopy && this.view.originOf(path) !== undefined) return true;
    if (inPlace.size === 0 || this.view.originOf(path) === undefined) return inPlace.has(path);
    const isForeign = entry.uid !== process.geteuid?.() || !isInGroup(entry.gid);
    return (
      inPlace.has(path) ||
      isForeign ||
      (this.view.originOf(path) === path && !this.workspace.disk.isWritable(dirname(path)))
    );
  }

  private addHold(step: Omit<Hold, 'kind'>, from: string, isAsSeen = false): void {
    const [entry, origin] = [this.view.stat(from), this.view.originOf(from)];
    if (!entry) throw changedMeanwhile(step.path);
    const seen = isAsSeen && origin !== undefined && entry.kind === 'file' ? entry : undefined;
    this.steps.push({ ...step, kind: entry.kind, ino: origin && String(entry.ino), origin, seen });
  }

  private makeFolder(path: string): void {
    const { workspace } = this;
    const entry = this.view.stat(path);
    if (entry?.kind === 'dir') return;
    if (entry) {
      const rooted = workspace.rootOf(path);
      const rule = rooted && workspace.ruleAt(rooted, 'read', false);
      const shown = workspace.display(path);
      throw rule
        ? denied(rule, shown)
        : invalid(`"${shown}" is not a directory, so nothing can be put inside it.`, 'Choose another path.');
    }
    this.makeFolder(dirname(path));
    const after: Item = { kind: 'dir', children: [] };
    this.steps.push({ op: 'put', path, before: null, after, role: 'parent' });
    this.view.put(path, after);
  }
}
