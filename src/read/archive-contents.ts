import type { Archive, Container, Member } from '../documents/containers/container.js';
import type { CacheSlot } from '../fence/stamp-cache.js';
import type { Workspace } from '../fence/workspace.js';
import type { Job } from '../job.js';
import { escapeUnit } from '../log.js';
import { splitPath } from '../position.js';
import { inMemory } from '../text/encoding.js';
import { count } from '../text/format.js';
import { lastingBytes, type Source, wholeOf } from './source.js';

/** What a path inside an archive holds. */
export interface Inner {
  /** From the top of the archive, with forward slashes and no "." or "..". It is empty for the top itself. */
  readonly path: string;
  readonly kind: 'file' | 'dir' | 'link' | 'special';
  /** Unset for a folder that the archive only implies. For a hard link, it is the member that has the bytes. */
  readonly member: Member | undefined;
  readonly children: Inner[];
}

/** An archive as a tree. Members that policy denies are in none of its lists. */
export interface Contents {
  readonly archive: Archive;
  readonly byPath: ReadonlyMap<string, Inner>;
  /** In the archive's order. */
  readonly visible: readonly Member[];
  /** Those with no place in the tree: their names lead out of it, or through something that is not a folder. */
  readonly strays: readonly Member[];
  readonly hidesAny: boolean;
}

const MAX_DEPTH = 200;
const CONTENTS: CacheSlot<Contents> = { capacity: 96 << 20, weigh: ({ archive }) => 800 * archive.members.length };

export async function contentsOf(source: Source, container: Container, shown: string, job: Job): Promise<Contents> {
  // Only an archive on disk is kept: one inside another would keep all its bytes in memory.
  const cache = source.file && source.workspace.cache(CONTENTS);
  const known = cache?.get(source.key, source.entry);
  if (known) return known;
  job.report(`listing ${shown}`);
  const bytes = source.file ? lastingBytes(source, shown) : inMemory(await wholeOf(source, shown, job));
  const archive = await container.open(bytes, shown, () => job.throwIfCancelled());
  const contents = await arrange(archive, source, job);
  return cache?.set(source.key, source.entry, contents) ?? contents;
}

function namesIn(path: string): string[] {
  return path.split('/').filter((name) => name !== '' && name !== '.');
}

/** The path by which policy judges a member of the archive at `top`. It never leads out of the archive. */
export function judgedPath({ paths }: Workspace, top: string, { name }: Member): string {
  return [top, ...namesIn(name).filter((each) => each !== '..')].join(paths.separator);
}

async function arrange(archive: Archive, { workspace, path: top }: Source, job: Job): Promise<Contents> {
  const byPath = new Map<string, Inner>([['', { path: '', kind: 'dir', member: undefined, children: [] }]]);
  const [visible, strays]: [Member[], Member[]] = [[], []];
  const parentOf = (path: string): string => splitPath(path)[0].slice(0, -1);
  const hasFolder = (path: string): boolean => {
    if (!byPath.has(path) && hasFolder(parentOf(path)))
      byPath.set(path, { path, kind: 'dir', member: undefined, children: [] });
    return byPath.get(path)?.kind === 'dir';
  };
  for (const [index, member] of archive.members.entries()) {
    if (job.dueAt(index)) await job.pause();
    const names = namesIn(member.name);
    // The other name of a hard link may be a secret one, which then is not in the tree.
    const original = member.kind === 'hard link' ? byPath.get(namesIn(member.target ?? '').join('/')) : undefined;
    if (
      !workspace.permits(judgedPath(workspace, top, member), 'read', member.kind === 'dir') ||
      (member.kind === 'hard link' && original?.kind !== 'file')
    )
      continue;
    visible.push(member);
    const path = names.join('/');
    const kind = member.kind === 'hard link' ? 'file' : member.kind;
    const isSafe = names.length <= MAX_DEPTH && !names.includes('..') && !path.includes('\0');
    const clashes = byPath.has(path) && (byPath.get(path)?.kind === 'dir') !== (kind === 'dir');
    if (!isSafe || clashes || !hasFolder(parentOf(path))) strays.push(member);
    // Of two members with one name, the later counts, as when tar unpacks them.
    else byPath.set(path, { path, kind, member: original?.member ?? member, children: [] });
  }
  for (const path of [...byPath.keys()].sort())
    if (path !== '') byPath.get(parentOf(path))?.children.push(byPath.get(path) as Inner);
  return { archive, byPath, visible, strays, hidesAny: visible.length < archive.members.length };
}

/** An entry and all below it, each folder before what it holds. */
export function* within(inner: Inner): Generator<Inner> {
  yield inner;
  for (const child of inner.children) yield* within(child);
}

export function listingOf({ visible }: Contents, formatName: string): string {
  const lines = visible.map(({ name, kind, size, isEncrypted }) => {
    // A name can neither forge a line of the listing nor reorder the text around it.
    const shown = name.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, escapeUnit);
    if (kind === 'dir') return shown;
    return `${shown} (${kind === 'file' ? `${size} bytes` : kind}${isEncrypted ? ', encrypted' : ''})`;
  });
  return `${[`--- ${formatName} archive: ${count(visible.length, 'entry', 'entries')} ---`, ...lines].join('\n')}\n`;
}
