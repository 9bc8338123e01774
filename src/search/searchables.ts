import type { Place } from '../fence/place.js';
import type { Job } from '../job.js';
import { ArchivePlace } from '../read/archive.js';
import { memberCandidates } from './archive-members.js';
import { findCandidates, type Scope } from './candidates.js';
import type { Query } from './query.js';
import type { Skipped } from './skipped.js';
import type { Searchable } from './text-groups.js';

/** What to search at `place`, which is a file, a folder or in an archive. `next` is the first path of the next batch. */
export async function* searchablesAt(
  place: Place,
  query: Query,
  scope: Scope & { from?: string | undefined },
  skipped: Skipped,
  job: Job,
): AsyncGenerator<{ files: Searchable[]; next: string | undefined }> {
  const archive = await ArchivePlace.at(place, job);
  yield* archive ? memberCandidates(archive, scope, skipped, job) : findCandidates(place, query, scope, skipped, job);
}
