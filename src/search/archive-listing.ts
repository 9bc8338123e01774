import { invalid, staleCursor } from '../errors.js';
import type { Place } from '../fence/place.js';
import type { Job } from '../job.js';
import { type Fields, type Output, splitPath } from '../position.js';
import { ArchivePlace } from '../read/archive.js';
import { type Inner, within } from '../read/archive-contents.js';
import { noteStrays, relativeTo, selectMembers } from './archive-members.js';
import { type FindOptions, type FoundFile, findFiles } from './find-files.js';
import { type ListedEntry, type ListOptions, listDirectory } from './list-directory.js';
import { type DirectoryContents, readDirectory } from './read-directory.js';
import { Skipped } from './skipped.js';
import type { SearchSummary } from './summary.js';
import { positionPaths } from './walk.js';

// Each function here takes a folder in an archive itself, and passes one on disk to the function that it is named after.

const MEMBER_POSITION = { path: 'string' } as const satisfies Fields;

export async function listFolderOrArchive(
  place: Place,
  options: ListOptions,
  output: Output<ListedEntry>,
  job: Job,
): Promise<SearchSummary> {
  const inside = await ArchivePlace.at(place, job);
  if (!inside) return listDirectory(place, options, output, job);
  const top = folderAt(inside);
  const { sort = 'name', details, recursive, max_depth: levels = recursive ? Number.POSITIVE_INFINITY : 1 } = options;
  const withFacts = details || sort !== 'name';
  const describe = (inner: Inner): ListedEntry => {
    const files = [...within(inner)].filter(({ kind }) => kind !== 'dir');
    const size = files.reduce((sum, { member }) => sum + (member?.size ?? 0), 0);
    const holds = { files: files.length, bytes: size, complete: true };
    return {
      path: relativeTo(top, inner),
      kind: inner.kind,
      ...(withFacts ? { size, modifiedMs: inner.member?.mtimeMs || undefined } : {}),
      ...(inner.kind === 'dir' && (withFacts || levels > 1) ? { holds } : {}),
    };
  };
  const keyOf = (entry: ListedEntry): number =>
    (sort === 'name' ? 0 : sort === 'size' ? entry.size : entry.modifiedMs) ?? 0;
  const entries: ListedEntry[] = [];
  for (let [folders, level] = [[top], 0]; folders.length > 0 && level < levels; level++) {
    for (const { children } of folders) {
      for (const entry of children.map(describe).sort((a, b) => keyOf(b) - keyOf(a))) entries.push(entry);
      if (job.due) await job.pause();
    }
    folders = folders.flatMap(({ children }) => children.filter(({ kind }) => kind === 'dir'));
  }
  const skipped = new Skipped();
  noteStrays(inside, skipped);
  sendFromCursor(
    entries.map((entry) => [entry.path, entry]),
    output,
  );
  return { found: entries.length, skipped };
}

export async function findInFolderOrArchive(
  place: Place,
  { pattern, ...rest }: Partial<FindOptions>,
  output: Output<FoundFile>,
  job: Job,
): Promise<SearchSummary> {
  if (pattern === undefined)
    throw invalid(
      "Invalid parameters for search_files: missing field 'pattern'.",
      'Give a glob, such as *.ts, or set duplicates.',
    );
  const options = { ...rest, pattern };
  const inside = await ArchivePlace.at(place, job);
  if (!inside) return findFiles(place, options, output, job);
  const [top, skipped] = [folderAt(inside), new Skipped()];
  const all = selectMembers(inside, { glob: options.pattern, exclude: options.exclude }, skipped).filter(
    (inner) => options.recursive !== false || !relativeTo(top, inner).includes('/'),
  );
  const found = all.slice(0, options.max_results);
  sendFromCursor(
    found.map((inner) => [
      relativeTo(top, inner),
      { path: inside.pathOf(inner.path), isDirectory: inner.kind === 'dir' },
    ]),
    output,
  );
  return { found: found.length, limited: found.length < all.length, skipped };
}

export async function readFolderOrArchive(place: Place, job: Job): Promise<DirectoryContents> {
  const inside = await ArchivePlace.at(place, job);
  if (!inside) return readDirectory(place);
  const { children } = folderAt(inside);
  const namesOf = (isFolder: boolean): string[] =>
    children.filter(({ kind }) => (kind === 'dir') === isFolder).map(({ path }) => splitPath(path)[1]);
  const [files, directories] = [namesOf(false), namesOf(true)];
  return { path: place.shown, files, directories, totalFiles: files.length, totalDirectories: directories.length };
}

/** Every path that a cursor at or below `place` can hold. */
export async function* cursorPaths(place: Place, job: Job): AsyncGenerator<string[]> {
  const top = (await ArchivePlace.at(place, job))?.existing();
  if (top) yield Array.from(within(top), (inner) => relativeTo(top, inner));
  else yield* positionPaths(place, job);
}

function folderAt(place: ArchivePlace): Inner {
  const inner = place.existing();
  if (inner.kind === 'dir') return inner;
  throw invalid(`"${place.shown}" is not a directory.`, 'Name a directory, or use a tool for files.');
}

function sendFromCursor<T>(items: [path: string, item: T][], output: Output<T>): void {
  const { from, add } = output.open(MEMBER_POSITION);
  const first = from ? items.findIndex(([path]) => path === from.path) : 0;
  if (first < 0) throw staleCursor('The archive');
  items.slice(first).every(([path, item]) => add(item, { path }));
}
