import type { Entry, Kind, Xattrs } from '../fence/entry.js';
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

/** All that a path holds. `C` is a file's content: live while planning, a reference into the record once stored. */
export type Item<C = Content> =
  | FileItem<C>
  | (Attributes & { kind: 'link'; target: string })
  | (Attributes & { kind: 'dir'; children: [string, Item<C>][] })
  | (Attributes & { kind: 'special' });

/** Replaces what a path holds. Creating, overwriting, copying and deleting are all this. */
export interface Put<C = Content> {
  op: 'put';
  path: string;
  before: Item<C> | null;
  after: Item<C> | null;
  /**
   * `parent`: a folder made only to hold something else. `permanent`: `before` is not kept. `copy`: `after` is not
   * kept. `arrive` then `leave`: the two halves of a move across file systems.
   */
  role?: 'parent' | 'permanent' | 'copy' | 'arrive' | 'leave' | undefined;
  /** For `arrive`, where it came from. */
  from?: string | undefined;
  remark?: string | undefined;
}

/** Renames `from` to `path`, which is free. */
export interface Move {
  op: 'move';
  path: string;
  from: string;
  kind: Kind;
  /** Of a modest file, so that undo can tell that it has changed since. */
  sha256?: string | undefined;
}

/** Replaces a file's bytes from `at` to its end, in place. An append removes nothing. */
export interface Patch<C = Content> {
  op: 'patch';
  path: string;
  at: number;
  removed: C;
  added: C;
  /** The SHA-256 of the bytes before `at` in a modest file, so that undo can tell that they have changed since. */
  head?: string | undefined;
  /** The mode before and after, if it changes. */
  modes?: [number, number] | undefined;
  seen?: Entry | undefined;
  remark?: string | undefined;
}

export type Step<C = Content> = Put<C> | Move | Patch<C>;

export function pathsOf(step: Step<unknown>): string[] {
  return step.op === 'move' ? [step.from, step.path] : [step.path];
}

export function isAboutFolder(step: Step<unknown>): boolean {
  if (step.op !== 'put') return step.op === 'move' && step.kind === 'dir';
  return [step.before, step.after].every((item) => item === null || item.kind === 'dir');
}

/** An item and all below it, each with its path. */
export function* flatten<C>(
  path: string,
  item: Item<C> | null,
  join: (folder: string, name: string) => string,
): Generator<[string, Item<C>]> {
  if (item) yield [path, item];
  if (item?.kind === 'dir') for (const [name, child] of item.children) yield* flatten(join(path, name), child, join);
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
    ? { kind: 'link', ...attributes, target: item.target }
    : { kind: 'special', ...attributes };
}

export function mapStep<A, B>(step: Step<A>, convert: (content: A) => B): Step<B> {
  if (step.op === 'move') return step;
  if (step.op === 'patch')
    return { ...step, seen: undefined, removed: convert(step.removed), added: convert(step.added) };
  return {
    ...step,
    before: step.before && mapItem(step.before, convert),
    after: step.after && mapItem(step.after, convert),
  };
}

/** Whether one system call publishes the whole change, so that it needs no commit mark and nothing set aside. */
export function isIndivisible(steps: readonly Step<unknown>[]): boolean {
  const [step] = steps;
  if (!step || steps.length > 1) return false;
  return step.op !== 'put' || step.before === null || (step.before.kind !== 'dir' && step.after?.kind !== 'dir');
}
