import { FileJackError } from '../errors.js';
import type { Place } from '../fence/place.js';
import type { Job } from '../job.js';
import type { Output } from '../position.js';
import { shapeOfLine } from '../text/line-shape.js';
import type { GrepHit, GrepOptions } from './grep-types.js';
import { checkQuery, matchingLines, windowOf } from './matches.js';
import { OrderedSkips } from './ordered-skips.js';
import type { Query } from './query.js';
import { sendRanked } from './ranked.js';
import { searchablesAt } from './searchables.js';
import type { SearchSummary } from './summary.js';
import { openGroups, openingFor } from './text-groups.js';

type LineGroup = Required<Pick<GrepHit, 'path' | 'line' | 'text' | 'count' | 'last'>>;

/** A longer line is grouped by the part around its match. */
const MAX_LINE_BYTES = 16 << 10;
const SAMPLE_CHARS = 300;
const MAX_HELD_CHARS = 64 << 20;

/** Groups the matching lines that differ only in numbers, ids and times. Every group is sent, the largest first. */
export async function groupLines(
  place: Place,
  query: Query,
  options: GrepOptions,
  output: Output<GrepHit>,
  job: Job,
): Promise<SearchSummary> {
  const groups = new Map<string, LineGroup>();
  const files = new Set<string>();
  const skipped = new OrderedSkips();
  const opening = openingFor(query, options.pattern);
  let [found, heldChars] = [0, 0];
  for await (const batch of searchablesAt(place, query, options, skipped, job)) {
    for await (const texts of openGroups(place, batch.files, opening, skipped, job)) {
      for await (const lines of matchingLines(
        texts,
        query,
        { before: 0, after: 0, maxLineBytes: MAX_LINE_BYTES },
        1,
        job,
      )) {
        for (const raw of lines) {
          const [text, at] = [
            raw.text ?? (await windowOf(raw, job)),
            { path: raw.subject.candidate.path, line: raw.line },
          ];
          const shape = shapeOfLine(text);
          let group = groups.get(shape);
          if (!group) {
            group = { ...at, text: sampleOf(text, raw.column), count: 0, last: at };
            groups.set(shape, group);
            heldChars += shape.length + SAMPLE_CHARS;
          }
          group.count++;
          group.last = at;
          files.add(at.path);
        }
        found += lines.length;
        if (heldChars > MAX_HELD_CHARS || job.expired) throw tooMany(found, groups.size, job.expired);
        job.report(`grouped ${found} lines`);
        if (job.due) await job.pause();
      }
    }
  }
  skipped.noteUpTo(undefined);
  if (found === 0) await checkQuery(query, job);
  const ranked = [...groups.values()].sort((a, b) => b.count - a.count);
  const sent = ranked.slice(0, options.max_matches);
  sendRanked<LineGroup>(sent, ({ text }) => text, output);
  return { found, files: files.size, groups: groups.size, limited: sent.length < ranked.length, skipped };
}

/** A copy, since a slice would keep alive the whole of the output that it was cut from. */
function sampleOf(line: string, column = 1): string {
  const start =
    line.length <= SAMPLE_CHARS || column < SAMPLE_CHARS - 50
      ? 0
      : Math.min(column - SAMPLE_CHARS / 4, line.length - SAMPLE_CHARS);
  const end = start + SAMPLE_CHARS;
  return Buffer.from(`${start > 0 ? '…' : ''}${line.slice(start, end)}${end < line.length ? '…' : ''}`).toString();
}

/** A ranking of only the first lines would be wrong, so none is given. */
function tooMany(lines: number, groups: number, isLate: boolean): FileJackError {
  const message = `The summary ran out of ${isLate ? 'time' : 'room'} after ${lines} matching lines in ${groups} groups.`;
  return new FileJackError(isLate ? 'TIMEOUT' : 'TOO_LARGE', message, 'Use a narrower pattern or path.');
}
