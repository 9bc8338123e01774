import { dirname, join } from 'node:path';
import type { Entry, Kind, LinkType, Xattrs } from '../fence/entry.js';
import type { Content } from './content.js';

interface Attributes {
  /** Each is left to the system when unset. */
  mode?: number | undefined;
  uid?: number | undefined;
  gid?: number | undefined;
  mtimeMs?: number | undefined;
  xattrs?: Xattrs | undefined;
  /** For a new file with no `mode`. */
  executable?: boolean | undefined;
  /** How it stood on disk when planned. It is checked again just before it is replaced, and is never stored. */
  seen?: Entry | undefined;
}

export type FileItem<C = Content> = Attributes & { kind: 'file'; content: C };

/**
 * All that a path holds: a file, a link or a whole tree. `C` is a file's content: readable bytes while planning, and a
 * position in the journal once stored.
 */
export type Item<C = Content> =
  | FileItem<C>
  | (Attributes & { kind: 'link'; target: string; linkType?: LinkType | undefined })
  | (Attributes & { kind: 'dir'; children: [string, Item<C>][] })
  | (Attributes & { kind: 'special' });

/** Replaces what a path holds. Creating, overwriting, copying and deleting are all this. */
export interface Put<C = Content> {
  op: 'put';
  path: string;
  before: Item<C> | null;
  after: Item<C> | null;
  /**
   * Unset for an ordinary step. `parent`: a folder made only to hold something else. `permanent`: the undo store keeps
   * no copy of `before`. `copy`: it keeps none of `after`. `spare`: `before` is only a copy, and is kept if there is
   * room. `arrive` then `leave`: the copy and the delete that make up a move across file systems.
   */
  role?: 'parent' | 'permanent' | 'copy' | 'spare' | 'arrive' | 'leave' | undefined;
  /** For `arrive`, where it came from. */
  from?: string | undefined;
  remark?: string | undefined;
  /** Its path exists neither before the change nor after, so reports leave it out. */
  isTransient?: boolean | undefined;
}

/** Renames `from` to `path`, which is free. */
export interface Move {
  op: 'move';
  path: string;
  from: string;
  kind: Kind;
}

/** `hold` deletes an entry by renaming it into the store, and `release` renames it back. */
export interface Hold {
  op: 'hold' | 'release';
  path: string;
  kind: Kind;
  /** What the store calls it. It keeps this name through every undo and redo. */
  name: string;
  /** Its inode, by which recovery can tell where it is. Unset if an earlier step makes it. */
  ino?: string | undefined;
  /** How many files a folder holds that the caller may know of. */
  files?: number | undefined;
  /** For the release of a small entry, a hash of all of it, by which a redo can tell whether it has changed since. */
  sha256?: string | undefined;
  isTransient?: boolean | undefined;
  /** How it stood when planned, and where its content can be looked at for now. Neither is stored. */
  seen?: Entry | undefined;
  origin?: string | undefined;
}

/** Replaces a file's bytes from `at` to its end, in place. An append removes nothing. */
export interface Patch<C = Content> {
  op: 'patch';
  path: string;
  at: number;
  removed: C;
  added: C;
  /** The mode before and after, if it changes. */
  modes?: [number, number] | undefined;
  seen?: Entry | undefined;
  remark?: string | undefined;
}

export type Step<C = Content> = Put<C> | Move | Hold | Patch<C>;

export function isHold(step: Step<unknown>): step is Hold {
  return step.op === 'hold' || step.op === 'release';
}

/** The rename that a step is. `held` is the store's folder for deleted entries. */
export function asMove(step: Move | Hold, held: string): Move {
  if (step.op === 'move') return step;
  const [inTree, inStore] = [step.path, join(held, step.name)];
  const [from, path] = step.op === 'hold' ? [inTree, inStore] : [inStore, inTree];
  return { op: 'move', from, path, kind: step.kind };
}

/** The folders whose entries a step changes. */
export function foldersOf(step: Step<unknown>, held: string): string[] {
  return step.op === 'patch' ? [] : pathsOf(isHold(step) ? asMove(step, held) : step).map((path) => dirname(path));
}

/**
 * Whether recovery can tell from the disk alone if a step has been made. For any other step, a `reached` frame is
 * written to the journal just before it begins.
 */
export function showsOnDisk(step: Step<unknown>): boolean {
  return step.op === 'put' || (isHold(step) && step.ino !== undefined);
}

export function pathsOf(step: Step<unknown>): string[] {
  return step.op === 'move' ? [step.from, step.path] : [step.path];
}

export function isAboutFolder(step: Step<unknown>): boolean {
  if (step.op !== 'put') return step.op !== 'patch' && step.kind === 'dir';
  return [step.before, step.after].every((item) => item === null || item.kind === 'dir');
}

/** An item and all below it, each with its path. */
export function* flatten<C>(path: string, item: Item<C> | null): Generator<[string, Item<C>]> {
  if (item) yield [path, item];
  if (item?.kind === 'dir') for (const [name, child] of item.children) yield* flatten(join(path, name), child);
}

export function contentsOf<C>(item: Item<C> | null, found: C[] = []): C[] {
  if (item?.kind === 'file') found.push(item.content);
  if (item?.kind === 'dir') for (const [, child] of item.children) contentsOf(child, found);
  return found;
}

/** The same item with its contents converted, and with no trace of how it stood on disk. */
export function mapItem<A, B>(item: Item<A>, convert: (content: A) => B): Item<B> {
  const { mode, uid, gid, mtimeMs, executable } = item;
  const xattrs = item.xattrs && Object.keys(item.xattrs).length > 0 ? item.xattrs : undefined;
  const attributes = { mode, uid, gid, mtimeMs, executable, xattrs };
  if (item.kind === 'file') return { kind: 'file', ...attributes, content: convert(item.content) };
  if (item.kind === 'dir')
    return {
      kind: 'dir',
      ...attributes,
      children: item.children.map(([name, child]) => [name, mapItem(child, convert)]),
    };
  return item.kind === 'link'
    ? { kind: 'link', ...attributes, target: item.target, linkType: item.linkType }
    : { kind: 'special', ...attributes };
}

export function mapStep<A, B>(step: Step<A>, convert: (content: A) => B): Step<B> {
  if (step.op === 'move') return step;
  if (isHold(step)) return { ...step, seen: undefined, origin: undefined };
  if (step.op === 'patch')
    return { ...step, seen: undefined, removed: convert(step.removed), added: convert(step.added) };
  return {
    ...step,
    before: step.before && mapItem(step.before, convert),
    after: step.after && mapItem(step.after, convert),
  };
}

/** Whether the change is one atomic step. Recovery then needs no `commit` frame to tell if it was made. */
export function isIndivisible(steps: readonly Step<unknown>[]): boolean {
  const [step] = steps;
  if (!step || steps.length > 1) return false;
  return step.op !== 'put' || step.before === null || (step.before.kind !== 'dir' && step.after?.kind !== 'dir');
}
