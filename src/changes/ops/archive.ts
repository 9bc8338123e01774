import type { Container, Packed } from '../../documents/containers/container.js';
import { chunksOf } from '../../documents/containers/streams.js';
import { FileJackError, invalid } from '../../errors.js';
import type { Place } from '../../fence/place.js';
import { denied } from '../../policy/denial.js';
import { splitPath } from '../../position.js';
import type { ArchivePlace } from '../../read/archive.js';
import type { Inner } from '../../read/archive-contents.js';
import { count, showName } from '../../text/format.js';
import { type Content, using } from '../content.js';
import type { Plan } from '../plan.js';
import type { FileItem, Item } from '../steps.js';
import type { LeftOut } from './left-out.js';
import { spool } from './spool.js';

/** What `place` holds, as it may be written to `to`, or with no `to` be packed again. */
export async function unpack(plan: Plan, place: ArchivePlace, to: Place | undefined, leftOut: LeftOut): Promise<Item> {
  const top = place.existing();
  if (top.kind !== 'dir' && top.kind !== 'file')
    throw invalid(`"${place.shown}" is not a regular file.`, 'Name a file or a folder.');
  const { policy } = plan.workspace;
  const files: Inner[] = [];
  const taken = new Set<Inner>();
  const choose = (inner: Inner, names: string[]): void => {
    const why = inner === top ? undefined : whyNotUnpacked(plan, inner, names, to);
    if (why) {
      leftOut.add(place.display(inner.path), inner.kind === 'dir', why);
      return;
    }
    taken.add(inner);
    if (inner.kind === 'file') files.push(inner);
    policy.checkSize(inner.member?.size ?? 0, place.display(inner.path));
    for (const child of inner.children) choose(child, [...names, splitPath(child.path)[1]]);
  };
  choose(top, []);
  place.checkExpansion(files);
  if (top.path === '') {
    leftOut.hidesAny ||= place.contents.hidesAny;
    for (const { name } of place.contents.strays)
      leftOut.add(name, false, 'its name leads out of the archive, or clashes');
  }

  const contents = new Map<Inner, Content>();
  for await (const [names, chunks] of place.read(files)) {
    const content = await spool(plan, chunks);
    // A file is as secret under one of its names as under another.
    const isKey = await using(content, (bytes) =>
      names.some(({ path }) => policy.isSecretContent(place.pathOf(path), bytes)),
    );
    if (isKey && top.kind === 'file') throw denied('private_key', place.shown);
    for (const inner of names) {
      if (isKey) leftOut.add(place.display(inner.path), false, 'a private key');
      else contents.set(inner, content);
    }
    plan.job.report(`unpacked ${count(contents.size, 'file')}`);
  }

  const itemOf = (inner: Inner): Item | undefined => {
    const { kind, member, children } = inner;
    const content = contents.get(inner);
    if (content)
      return {
        kind: 'file',
        content,
        mode: stricterMode(inner),
        executable: ((member?.mode ?? 0) & 0o100) !== 0,
        mtimeMs: member?.mtimeMs || undefined,
      };
    if (!taken.has(inner) || kind === 'file') return undefined;
    if (kind === 'link') return { kind, target: member?.target ?? '' };
    const items = children.map((child) => [splitPath(child.path)[1], itemOf(child)] as [string, Item]);
    return { kind: 'dir', mode: stricterMode(inner), children: items.filter(([, item]) => item) };
  };
  return itemOf(top) as Item;
}

/** What was private or read-only stays so. Otherwise the system chooses the mode, as for any new file. */
function stricterMode({ kind, member }: Inner): number | undefined {
  const mode = (member?.mode ?? 0o644) | (kind === 'dir' ? 0o700 : 0o400);
  return (mode & 0o204) === 0o204 ? undefined : mode & 0o755;
}

/** `names` lead from the unpacked folder to the entry. */
function whyNotUnpacked(
  { workspace }: Plan,
  { kind, member }: Inner,
  names: string[],
  to: Place | undefined,
): string | undefined {
  const { paths, policy } = workspace;
  const name = names.at(-1) ?? '';
  if (kind === 'special') return 'a pipe, a device or a sparse file';
  if (kind === 'link' && !staysInside(member?.target ?? '', names.length - 1))
    return 'a link that leads out of the folder';
  if (!to) return undefined;
  if (name.includes(paths.separator) || paths.nameProblem(name)) return 'this system does not allow its name';
  // As ".github", a link to a folder would turn that folder's "hooks" into protected ones that are not.
  const isDotLink = kind === 'link' && name.startsWith('.');
  if (isDotLink || !workspace.permits([to.path, ...names].join(paths.separator), 'write', kind === 'dir'))
    return 'its copy would have a protected name';
  return kind === 'link' && policy.options.allow_symlinks === false ? 'a link' : undefined;
}

/** A ".." after a name could follow another link first, so only leading ones are allowed. */
function staysInside(target: string, depth: number): boolean {
  const names = target.split(/[\\/]/).filter((name) => name !== '.');
  const climbs = names.lastIndexOf('..') + 1;
  const isRelative = names[0] !== '' && !/^[a-z]:/i.test(target) && !target.includes('\0');
  return isRelative && climbs <= depth && names.slice(0, climbs).every((name) => name === '..');
}

/** An archive of what a folder holds, or of one file under `name`. */
export async function pack(plan: Plan, container: Container, top: Item, name: string): Promise<FileItem> {
  const members: Packed[] = [];
  const add = (path: string, item: Item): void => {
    const content = item.kind === 'file' ? item.content : undefined;
    members.push({
      name: item.kind === 'dir' ? `${path}/` : path,
      kind: item.kind,
      size: content?.size ?? 0,
      mode: item.mode === undefined ? (item.executable ? 0o755 : undefined) : item.mode & 0o777,
      mtimeMs: item.mtimeMs ?? Date.now(),
      target: item.kind === 'link' ? item.target : undefined,
      chunks: () => (content ? chunksOfContent(content) : []),
    });
    if (item.kind === 'dir') for (const [childName, child] of item.children) add(`${path}/${childName}`, child);
  };
  for (const [path, item] of top.kind === 'dir' ? top.children : [[name, top] as const]) add(path, item);
  const odd = members.find((each) => !`${each.name}${each.target}`.isWellFormed());
  if (odd)
    throw new FileJackError(
      'UNSUPPORTED',
      `The name "${showName(odd.name)}" is not UTF-8, and cannot be packed.`,
      'Rename it first.',
    );
  plan.notes.add(`packed ${count(members.filter(({ kind }) => kind === 'file').length, 'file')}`);
  // Other users can read the archive only if they could read what went into it.
  const isPrivate = [top.mode, ...members.map(({ mode }) => mode)].some((mode = 0o644) => (mode & 0o044) === 0);
  return { kind: 'file', content: await spool(plan, container.pack(members)), mode: isPrivate ? 0o600 : undefined };
}

function* chunksOfContent(content: Content): Generator<Buffer> {
  const bytes = content.open();
  try {
    yield* chunksOf(bytes);
  } finally {
    bytes.close?.();
  }
}
