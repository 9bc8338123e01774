import { join } from 'node:path';
import { isUnmodified } from '../fence/entry.js';
import type { Job } from '../job.js';
import { type Content, fromBuffer, pump } from './content.js';
import { type FileItem, flatten, type Item } from './steps.js';

type FileTest = (current: FileItem, expected: FileItem) => boolean | Promise<boolean>;

async function compare(path: string, current: Item, expected: Item, isSame: FileTest): Promise<string | undefined> {
  if (current.kind === 'file' && expected.kind === 'file') return (await isSame(current, expected)) ? undefined : path;
  if (current.kind === 'link' && expected.kind === 'link') return current.target === expected.target ? undefined : path;
  if (current.kind !== 'dir' || expected.kind !== 'dir') return current.kind === expected.kind ? undefined : path;
  const left = new Map(expected.children);
  for (const [name, child] of current.children) {
    const other = left.get(name);
    const difference = other ? await compare(join(path, name), child, other, isSame) : join(path, name);
    if (difference !== undefined) return difference;
    left.delete(name);
  }
  const [missing] = left.keys();
  return missing === undefined ? undefined : join(path, missing);
}

/** The first path whose name, kind or bytes differ from those of a stored item. */
export function firstDifference(path: string, current: Item, stored: Item, job: Job): Promise<string | undefined> {
  return compare(path, current, stored, ({ content }, expected) => isSameContent(content, expected.content, job));
}

export async function isSameContent(a: Content, b: Content, job: Job): Promise<boolean> {
  if (job.due) await job.pause();
  const hashOf = async (content: Content): Promise<string> => content.sha256 ?? (await pump(content, job));
  return a === b || (a.size === b.size && (await hashOf(a)) === (await hashOf(b)));
}

/** Equal for two items with the same names, kinds, link targets and bytes. */
export async function digestOf(item: Item, job: Job): Promise<string> {
  const parts: string[] = [];
  for (const [path, each] of flatten('.', item))
    parts.push(
      path,
      each.kind === 'file' ? await pump(each.content, job) : each.kind === 'link' ? each.target : each.kind,
    );
  return pump(fromBuffer(Buffer.from(JSON.stringify(parts))), job);
}

/** The first path that has been added, removed or written to since `planned` was seen. */
export function firstModified(path: string, current: Item, planned: Item): Promise<string | undefined> {
  return compare(path, current, planned, (now, then) => !then.seen || isUnmodified(then.seen, now.seen));
}
