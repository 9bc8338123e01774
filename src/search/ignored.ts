import type { Folder } from '../fence/folder.js';
import type { Place } from '../fence/place.js';
import type { Job } from '../job.js';
import { count, showName, someOf } from '../text/format.js';
import { candidateAt } from './candidate.js';
import { countLines } from './matches.js';
import type { Query } from './query.js';
import { Skipped } from './skipped.js';
import { openGroups } from './text-groups.js';

const MAX_EXAMINED_BYTES = 8 << 20;

/** Notes on what ignore rules kept out of a walk. An ignored file may still be tracked, so those that match are named. */
export async function describeIgnored(place: Place, query: Query, skipped: Skipped, job: Job): Promise<string[]> {
  if (!skipped.anyIgnored) return [];
  const { folders, files } = skipped.ignored;
  const name = (path: string): string => showName(place.workspace.display(path));
  const names = (entries: [Folder, number][], suffix: string): string[] =>
    entries.map(([folder, index]) => name(folder.pathAt(index)) + suffix);
  const depthOf = ([folder]: [Folder, number]): number => folder.relative.split('/').length;
  const examples = [
    ...names(
      folders.entries.toSorted((a, b) => depthOf(a) - depthOf(b)),
      '/',
    ),
    ...names(files.entries, ''),
  ];
  const total = folders.total + files.total;

  const candidates = files.entries
    .filter(([folder, index]) => folder.kinds[index] === 'file')
    .map((at) => candidateAt(...at));
  const matching: string[] = [];
  const options = { purpose: 'change', maxBytes: MAX_EXAMINED_BYTES } as const;
  for await (const group of openGroups(place, candidates, options, new Skipped(), job))
    for (const [{ candidate }] of await countLines(group, query, { justOne: true }, job))
      matching.push(name(candidate.path));
  return [
    `ignore rules left out ${count(total, 'entry', 'entries')}: ${someOf(examples, total)}; include_ignored takes them in`,
    ...(matching.length > 0
      ? [`${count(matching.length, 'ignored file')} with a match stayed unchanged: ${someOf(matching)}`]
      : []),
  ];
}
