import { Folder } from '../fence/folder.js';
import type { Place } from '../fence/place.js';
import type { Job } from '../job.js';
import { type Fields, type Output, splitPath } from '../position.js';
import type { Backlog } from './index/builder.js';
import { SearchIndex } from './index/search-index.js';
import { Skipped } from './skipped.js';
import type { SearchSummary } from './summary.js';
import { Walk } from './walk.js';

export interface FindOptions {
  pattern: string;
  recursive?: boolean | undefined;
  max_results?: number | undefined;
  exclude?: readonly string[] | undefined;
  include_ignored?: boolean | undefined;
}

export interface FoundFile {
  /** Absolute. */
  path: string;
  isDirectory: boolean;
}

/** `path` is relative to the searched folder. `found` counts the results before it, for `max_results`. */
const FIND_POSITION = { path: 'string', found: 'number' } as const satisfies Fields;

/** Sends the entries that match a glob to `output`. A first page counts the rest too. */
export async function findFiles(
  place: Place,
  options: FindOptions,
  output: Output<FoundFile>,
  job: Job,
): Promise<SearchSummary> {
  const sink = output.open(FIND_POSITION);
  const start = Folder.open(place, { includeIgnored: options.include_ignored ?? false });
  const [fromFolder, fromName] = splitPath(sink.from?.path);
  const summary: SearchSummary = { found: 0, skipped: new Skipped() };
  const walk = new Walk(
    start,
    { from: fromFolder, exclude: options.exclude, depth: options.recursive === false ? 0 : undefined },
    summary.skipped,
  );
  const matches = walk.matching(options.pattern);
  const before = sink.from?.found ?? 0;
  let taking = true;
  let visited = 0;
  const backlog: Backlog = [];
  let entries = 0;
  for (const folder of walk.folders()) {
    entries += folder.names.length;
    if (folder.isWorthKeeping) backlog.push([folder, []]);
    if (visited++ > 0 && job.due) {
      if (job.expired) {
        sink.stopAt({ path: folder.relative, found: before + summary.found });
        return { ...summary, timedOut: true };
      }
      job.report(`searched ${visited} folders`);
      await job.pause();
    }
    for (let index = folder.relative === fromFolder ? folder.seek(fromName) : 0; index < folder.names.length; index++) {
      if (job.dueAt(index)) await job.pause();
      if (!matches(folder, index)) continue;
      if (before + summary.found === options.max_results) return { ...summary, limited: true };
      taking &&= sink.add(
        { path: folder.pathAt(index), isDirectory: folder.kinds[index] === 'dir' },
        { path: folder.relative + folder.nameAt(index), found: before + summary.found },
      );
      if (!taking && sink.from) return summary;
      summary.found++;
    }
  }
  SearchIndex.of(place.workspace)?.afterWalk(backlog, entries);
  return summary;
}
