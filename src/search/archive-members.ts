import { posix } from 'node:path';
import type { Job } from '../job.js';
import { splitPath } from '../position.js';
import type { ArchivePlace } from '../read/archive.js';
import type { Inner } from '../read/archive-contents.js';
import type { Scope } from './candidates.js';
import type { Skipped } from './skipped.js';
import type { Searchable } from './text-groups.js';
import { excludeGlob, type GlobFolder, walkGlob } from './walk-glob.js';

/** A larger member is streamed when its turn comes. */
const MAX_PRELOADED_BYTES = 32 << 20;
const BATCH_BYTES = 8 << 20;

/** An entry's path from the folder that was named, or its own name if it was named itself. */
export function relativeTo(top: Inner, { path }: Inner): string {
  return path === top.path ? splitPath(path)[1] : path.slice(top.path === '' ? 0 : top.path.length + 1);
}

/** The entries at or below `place` that a glob and `exclude` leave in. Ignore rules do not apply in an archive. */
export function selectMembers(place: ArchivePlace, { glob, exclude = [] }: Scope, skipped: Skipped): Inner[] {
  const top = place.existing();
  const { byPath } = place.contents;
  const hasPath = (relative: string): boolean => byPath.has(posix.join(top.path, relative).replace(/^\/|\/$/g, ''));
  const start = { workspace: place.workspace, path: place.pathOf(top.path), hasPath };
  const wants = glob ? walkGlob(start, glob) : undefined;
  const excludes = exclude.map((each) => excludeGlob(start, each));
  const selected: Inner[] = [];
  const visit = (entries: readonly Inner[], relative: string, parent?: GlobFolder): void => {
    const names = entries.map(({ path }) => splitPath(path)[1]);
    const folder: GlobFolder = {
      path: `${start.path}/${relative}`,
      relative,
      parent,
      kinds: entries.map(({ kind }) => kind),
      nameAt: (index) => names[index] ?? '',
      seek: (name) => names.indexOf(name),
      shows: (name) => names.includes(name),
    };
    for (const [index, inner] of entries.entries()) {
      if (excludes.some((matches) => matches(folder, index))) continue;
      if (wants?.(folder, index) ?? true) selected.push(inner);
      if (inner.kind === 'dir') visit(inner.children, `${relative}${names[index]}/`, folder);
    }
  };
  visit(top.kind === 'dir' ? top.children : [top], '');
  if (wants && selected.length === 0) skipped.unmatchedGlob = glob;
  noteStrays(place, skipped);
  return selected;
}

export function noteStrays(place: ArchivePlace, skipped: Skipped): void {
  if (place.existing().path !== '') return;
  for (const { name } of place.contents.strays) skipped.add('its name leads out of the archive, or clashes', name);
}

/** The files to search at or below `place`, in the archive's own order, so that it is read only once. */
export async function* memberCandidates(
  place: ArchivePlace,
  scope: Scope & { from?: string | undefined },
  skipped: Skipped,
  job: Job,
): AsyncGenerator<{ files: Searchable[]; next: string | undefined }> {
  const top = place.existing();
  const candidateOf = (inner: Inner, open: Searchable['open'] = () => place.open(inner, job)): Searchable => ({
    path: place.pathOf(inner.path),
    relative: relativeTo(top, inner),
    isNamed: inner === top,
    open,
  });
  const ranks = new Map(place.contents.archive.members.map((member, rank) => [member, rank]));
  const rankOf = ({ member }: Inner): number => (member && ranks.get(member)) ?? 0;
  const all = selectMembers(place, scope, skipped)
    .filter((inner) => inner.kind === 'file' || inner === top)
    .sort((a, b) => rankOf(a) - rankOf(b));
  if (top.kind !== 'dir') return yield { files: all.map((inner) => candidateOf(inner)), next: undefined };
  place.checkExpansion(all);
  const files = all.slice(
    Math.max(
      0,
      all.findIndex((inner) => relativeTo(top, inner) === scope.from),
    ),
  );
  let batch: Searchable[] = [];
  let batchBytes = 0;
  for await (const [names, chunks] of place.read(files)) {
    job.throwIfCancelled();
    const [first] = names as [Inner];
    if (batchBytes >= BATCH_BYTES) {
      yield { files: batch, next: relativeTo(top, first) };
      [batch, batchBytes] = [[], 0];
    }
    const size = first.member?.size ?? 0;
    const open = size <= MAX_PRELOADED_BYTES ? await place.preload(chunks) : undefined;
    batch.push(...names.map((inner) => candidateOf(inner, open && (() => open(inner)))));
    batchBytes += size;
  }
  yield { files: batch, next: undefined };
}
