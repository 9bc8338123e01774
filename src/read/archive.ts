import { dirname } from 'node:path';
import type { Member } from '../documents/containers/container.js';
import { checkExpansion } from '../documents/containers/limits.js';
import { gather } from '../documents/containers/streams.js';
import { formatNamed, formatOf } from '../documents/recognition.js';
import { FileJackError, invalid, unlessRefused } from '../errors.js';
import { locate } from '../fence/locate.js';
import type { Place } from '../fence/place.js';
import type { Workspace } from '../fence/workspace.js';
import type { Job } from '../job.js';
import { splitPath } from '../position.js';
import { showName, someOf } from '../text/format.js';
import { asTyped, nearest } from '../text/names.js';
import { type Contents, contentsOf, type Inner } from './archive-contents.js';
import { decompressed, fileSource, memorySource, type Source, streamedSource } from './source.js';

/** A path at or inside an archive, which reads as a folder. It holds no file open. */
export class ArchivePlace {
  private constructor(
    private readonly origin: Source,
    readonly contents: Contents,
    private readonly innerPath: string,
    readonly shown: string,
  ) {}

  /** Undefined unless `place` is an archive or lies inside one. */
  static async at(place: Place, job: Job): Promise<ArchivePlace | undefined> {
    const outer = archiveFileOf(place);
    if (!outer) return undefined;
    const { workspace } = place;
    await outer.ready(job);
    const source = fileSource(workspace, outer.open());
    try {
      const container = formatOf(source.path, source.bytes)?.container;
      if (!container) return undefined;
      const innerPath = workspace.paths.withSlashes(place.path.slice(outer.path.length + 1));
      return new ArchivePlace(source, await contentsOf(source, container, outer.shown, job), innerPath, place.shown);
    } finally {
      source.close();
    }
  }

  /** The entry that the path names, if there is one. A name may be given as people would type it. */
  get inner(): Inner | undefined {
    const { byPath } = this.contents;
    const step = (folder: Inner | undefined, name: string): Inner | undefined =>
      folder?.children.find(({ path }) => asTyped(splitPath(path)[1]) === asTyped(name));
    return byPath.get(this.innerPath) ?? this.innerPath.split('/').reduce(step, byPath.get(''));
  }

  get workspace(): Workspace {
    return this.origin.workspace;
  }

  existing(): Inner {
    const { inner, innerPath, contents } = this;
    if (inner) return inner;
    const paths = [...contents.byPath.keys()];
    const nested = paths.find((path) => innerPath.startsWith(`${path}/`) && formatNamed(path)?.container);
    const [folder, name] = splitPath(innerPath);
    const siblings = paths.filter((path) => splitPath(path)[0] === folder).map((path) => splitPath(path)[1]);
    const near = [
      ...paths.filter((path) => path.endsWith(`/${innerPath}`)),
      ...nearest(name, siblings).map((each) => folder + each),
    ];
    const advice = nested
      ? 'An archive inside an archive is not entered. Take it out with copy_file first.'
      : near.length > 0
        ? `Did you mean ${someOf(near.map((path) => `"${showName(this.display(path))}"`))}?`
        : 'Use list_directory on the archive to see what it holds.';
    throw new FileJackError('NOT_FOUND', `"${this.shown}" is not in the archive.`, advice);
  }

  /** An entry's path as it would be if the archive were a folder. */
  pathOf(innerPath: string): string {
    const { workspace, path } = this.origin;
    return [path, ...innerPath.split('/').filter(Boolean)].join(workspace.paths.separator);
  }

  display(innerPath: string): string {
    return this.origin.workspace.display(this.pathOf(innerPath));
  }

  async open(inner: Inner, job: Job): Promise<Source> {
    const { member, kind, path } = inner;
    const shown = this.display(path);
    if (kind === 'dir')
      throw invalid(`"${shown}" is a directory, not a file.`, 'Use list_directory to see what it holds.');
    if (kind !== 'file' || !member) {
      const what = kind === 'link' ? `a link to "${showName(member?.target ?? '')}"` : 'not a regular file';
      throw invalid(`"${shown}" is ${what}.`, 'Name a regular file.');
    }
    this.origin.workspace.policy.checkSize(member.size, shown);
    const { archive } = this.contents;
    async function* produce(): AsyncGenerator<Buffer> {
      for await (const [, chunks] of archive.read([member as Member])) yield* chunks;
    }
    return streamedSource(this.originOf(inner), produce, shown, job);
  }

  /** The bytes of some files, in one pass through the archive. Hard links to one file come together. */
  async *read(files: readonly Inner[]): AsyncGenerator<[Inner[], AsyncIterable<Buffer>]> {
    const { archive } = this.contents;
    const names = new Map<Member | undefined, Inner[]>();
    for (const file of files) names.set(file.member, [...(names.get(file.member) ?? []), file]);
    for await (const [member, chunks] of archive.read(archive.members.filter((each) => names.has(each))))
      yield [names.get(member) ?? [], chunks];
  }

  /** Reads a file whole, and gives a way to open it as often as needed. A failure waits until it is opened. */
  async preload(chunks: AsyncIterable<Buffer>): Promise<(inner: Inner) => Promise<Source>> {
    const whole = gather(chunks);
    await whole.catch(() => {});
    return async (inner) => memorySource(this.originOf(inner), await whole, this.display(inner.path));
  }

  /** Refuses to take on files that add up to a bomb. No member can give more bytes than it declares. */
  checkExpansion(files: readonly Inner[]): void {
    const unpacked = files.reduce((sum, { member }) => sum + (member?.size ?? 0), 0);
    checkExpansion(unpacked, this.origin.entry.size, this.display(''));
  }

  private originOf(inner: Inner): Pick<Source, 'workspace' | 'key' | 'path' | 'entry'> {
    const { workspace, entry } = this.origin;
    return { workspace, entry, key: `${this.origin.key}\0/${inner.path}`, path: this.pathOf(inner.path) };
  }
}

/** The file, named like an archive, that `place` is or lies inside. One that policy denies is as good as missing. */
export function archiveFileOf(place: Place): Place | undefined {
  const { workspace, path, entry } = place;
  if (entry) return entry.kind === 'file' && formatNamed(path)?.container ? place : undefined;
  for (let outer = dirname(path); outer !== dirname(outer) && workspace.rootOf(outer); outer = dirname(outer)) {
    if (!formatNamed(outer)?.container) continue;
    const found = unlessRefused(() => locate(workspace, outer, { known: true }));
    if (found?.entry?.kind === 'file') return found;
  }
  return undefined;
}

/** Runs `action` on the bytes of the file or archive member at `place`, as they are stored. */
export async function withStoredSource<T>(place: Place, job: Job, action: (source: Source) => Promise<T>): Promise<T> {
  const inside = place.entry ? undefined : await ArchivePlace.at(place, job);
  await place.ready(job);
  const source = inside ? await inside.open(inside.existing(), job) : fileSource(place.workspace, place.open());
  try {
    return await action(source);
  } finally {
    source.close();
  }
}

/** As `withStoredSource`, but a gzip file stands for what it holds. */
export function withSource<T>(place: Place, job: Job, action: (source: Source) => Promise<T>): Promise<T> {
  return withStoredSource(place, job, async (stored) => action(await decompressed(stored, place.shown, job)));
}
