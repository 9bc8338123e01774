import { hasCode } from '../errors.js';
import type { Place } from '../fence/place.js';
import type { Job } from '../job.js';
import { type Part, partAt, partsOf } from '../parts/parts.js';
import type { Position, Sink } from '../position.js';
import { lineAtOffset, offsetOfLine, startOfLastLines } from '../read/line-offsets.js';
import type { TextFile } from '../read/text-file.js';
import { findDefinitions } from './definitions.js';
import type { GrepHit, GrepOptions } from './grep-types.js';
import { groupLines } from './line-groups.js';
import { type Context, checkQuery, countLines, matchingLines, type RawLine, windowOf } from './matches.js';
import { OrderedSkips } from './ordered-skips.js';
import { Query } from './query.js';
import { searchablesAt } from './searchables.js';
import { Skipped } from './skipped.js';
import type { SearchSummary } from './summary.js';
import {
  type GroupOptions,
  openGroups,
  openingFor,
  type Searchable,
  type Subject,
  type TextGroup,
} from './text-groups.js';

export type { GrepHit, GrepOptions };

/** Sends what matches to `sink`, in walk order. A first page counts the rest too. */
export async function grep(place: Place, options: GrepOptions, sink: Sink<GrepHit>, job: Job): Promise<SearchSummary> {
  if (options.mode === 'definitions') return findDefinitions(place, options, sink, job);
  const query = new Query(options.pattern, { ...options, anyForm: true });
  try {
    if (options.mode === 'summary') return await groupLines(place, query, options, sink, job);
    return await new Search(place, query, options, sink, job).run();
  } catch (error) {
    // Report the caller's pattern, not the wider one that was built from it.
    if (hasCode(error, 'INVALID_PARAMS')) await checkQuery(query, job);
    throw error;
  }
}

class Search {
  private readonly skips = new OrderedSkips();
  private readonly summary: SearchSummary & { files: number } = { found: 0, files: 0, skipped: this.skips };
  private readonly around: Context;
  /** The longer of the two sides. */
  private readonly context: number;
  private readonly opening: GroupOptions;
  private readonly limit: number;
  /** Results on earlier pages, which count against the limit. */
  private readonly earlier: number;
  private taking = true;
  /** The candidate at which time ran out. */
  private late: string | undefined;
  /** The file at which the limit was reached, or a later page was full. */
  private end: string | undefined;
  private lastParts: { text: TextFile; parts: Part[] } | undefined;

  constructor(
    private readonly place: Place,
    private readonly query: Query,
    private readonly options: GrepOptions,
    private readonly sink: Sink<GrepHit>,
    private readonly job: Job,
  ) {
    const { context_lines = 0, before = context_lines, after = context_lines } = options;
    this.around = { before, after };
    this.context = Math.max(before, after);
    this.opening = openingFor(query, options.pattern);
    this.limit = options.max_matches ?? Number.POSITIVE_INFINITY;
    this.earlier = sink.from?.index ?? 0;
  }

  async run(): Promise<SearchSummary> {
    const summary = await this.search();
    const { workspace, entry } = this.place;
    this.skips.noteUpTo(entry?.kind === 'dir' && this.end ? workspace.display(this.end) : undefined);
    return summary;
  }

  private async search(): Promise<SearchSummary> {
    const { place, summary, job, sink } = this;
    const resumed = sink.from?.mark === undefined ? undefined : sink.from.path;
    let searched = false;
    const scope = { ...this.options, from: sink.from?.path };
    for await (const { files, next } of searchablesAt(place, this.query, scope, summary.skipped, job)) {
      for await (const group of openGroups(
        place,
        this.inTime(files),
        { ...this.opening, alone: resumed },
        summary.skipped,
        job,
      )) {
        const [{ candidate }] = group.subjects as [Subject];
        searched = true;
        if ((this.options.mode ?? 'lines') !== 'lines' || !this.taking) await this.count(group);
        else await this.showLines(group, candidate.relative === resumed ? sink.from : undefined);
        if (summary.limited || summary.resumeAt || (!this.taking && sink.from)) return summary;
      }
      const unsearched = this.late ?? (job.expired ? next : undefined);
      if (unsearched !== undefined) return this.outOfTime({ path: unsearched });
    }
    if (!searched) await checkQuery(this.query, job);
    return summary;
  }

  /** Always gives the first, so that every call gets further. */
  private *inTime(candidates: Searchable[]): Generator<Searchable> {
    for (const candidate of candidates) {
      if (candidate !== candidates[0] && this.job.expired) {
        this.late = candidate.relative;
        return;
      }
      yield candidate;
    }
  }

  private get total(): number {
    return this.earlier + this.summary.found;
  }

  private outOfTime(at: Position): SearchSummary {
    this.summary.resumeAt = { ...at, index: this.total };
    return this.summary;
  }

  private async count(group: TextGroup): Promise<void> {
    const { summary, options } = this;
    for (const [{ candidate }, lines] of await countLines(
      group,
      this.query,
      { justOne: options.mode === 'files' },
      this.job,
    )) {
      const count = Math.min(lines, this.limit - this.total);
      if (count < lines) summary.limited = true;
      if (count < lines) this.end ??= candidate.path;
      if (count <= 0) return;
      const hit = options.mode === 'count' ? { path: candidate.path, count } : { path: candidate.path };
      this.taking &&= this.sink.add(hit, { path: candidate.relative, index: this.total });
      summary.found += count;
      summary.files++;
      if (this.taking || !this.sink.from) continue;
      this.end = candidate.path;
      return;
    }
  }

  /** A stream takes up at an anchor some lines back, so that context across the page edge comes out right. */
  private async showLines(group: TextGroup, from: Position | undefined): Promise<void> {
    const { summary, job } = this;
    const [first] = group.subjects as [Subject];
    if (from) first.text.expect(from.mark);
    // A match across lines can begin any distance back, so such a search starts each file from the top, and finishes it.
    const anchored = this.query.spansLines ? undefined : from;
    if (anchored)
      group.from =
        anchored.offset ?? (await offsetOfLine(first.text, anchored.anchor ?? 1, job)) ?? first.text.knownSize;
    // Past the anchor's context and that of the line to resume at, so that every call gets further.
    if (!this.query.spansLines) group.mayStopAfter = 2 * this.context + 1;
    const { found, files } = summary;
    const recent: RawLine[] = [];
    let lastMatch: RawLine | undefined;
    reading: for await (const lines of matchingLines(group, this.query, this.around, anchored?.anchor ?? 1, job)) {
      for (const raw of lines) {
        const isMatch = raw.column !== undefined;
        const isNewFile = raw.subject !== recent[0]?.subject;
        if (isNewFile) recent.length = 0;
        recent.push(raw);
        while ((recent[0] as RawLine).line < raw.line - this.context) recent.shift();
        const isNew = raw.line >= (from?.line ?? 0);
        if (isNew && this.total >= this.limit) {
          summary.limited = isMatch;
          if (isMatch) this.end = raw.subject.candidate.path;
          if (isMatch) return;
          if (raw.subject !== lastMatch?.subject || raw.line > lastMatch.line + this.around.after) continue;
        }
        if (isNew && !(await this.send(raw, recent[0] ?? raw, isNewFile && from?.line === undefined))) break reading;
        if (isNew && isMatch) summary.found++;
        if (isMatch && raw.subject !== lastMatch?.subject) summary.files++;
        if (isMatch) lastMatch = raw;
      }
    }
    if (this.taking && group.stoppedAt !== undefined) {
      const offset = await startOfLastLines(first.text, this.context, group.stoppedAt, job);
      const last = recent.at(-1);
      const line = last ? Math.max(last.line + 1, from?.line ?? 0) : from?.line;
      this.outOfTime({
        path: first.candidate.relative,
        mark: first.text.mark,
        offset,
        line,
        anchor: await lineAtOffset(first.text, offset, job),
      });
    } else if (!this.taking && !this.sink.from) {
      Object.assign(summary, { found, files });
      // Opened again, since on macOS ripgrep has moved the offsets of the descriptors that it read.
      const candidates = group.subjects.map(({ candidate }) => candidate);
      for await (const again of openGroups(this.place, candidates, this.opening, new Skipped(), job)) {
        again.mayStopAfter = group.mayStopAfter;
        await this.count(again);
        if (again.stoppedAt !== undefined) this.outOfTime({});
      }
    }
  }

  /** A file that was written a moment ago is not cached, and must not be parsed again for each line. */
  private async partsOf(text: TextFile): Promise<Part[]> {
    if (this.lastParts?.text !== text) this.lastParts = { text, parts: await partsOf(text, this.job) };
    return this.lastParts.parts;
  }

  /** A position has no `line` while nothing of its file has been shown. */
  private async send(raw: RawLine, anchor: RawLine, startsFile: boolean): Promise<boolean> {
    const { candidate, text } = raw.subject;
    const within = {
      mark: text.mark,
      line: startsFile ? undefined : raw.line,
      anchor: anchor.line,
      offset: anchor.offset,
    };
    const part = text.format && partAt(await this.partsOf(text), raw.line);
    const hit = {
      path: candidate.path,
      line: raw.line,
      text: raw.text ?? (await windowOf(raw, this.job)),
      isContext: raw.column === undefined,
      ...(part && { part: part.signature ?? part.name }),
    };
    this.taking = this.sink.add(hit, { path: candidate.relative, index: this.total, ...within });
    if (!this.taking && this.sink.from) this.end = candidate.path;
    return this.taking;
  }
}
