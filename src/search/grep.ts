import { hasCode } from '../errors.js';
import type { Place } from '../fence/place.js';
import type { Job } from '../job.js';
import { type Part, partAt, partsOf } from '../parts/parts.js';
import type { Fields, Output, Position, Sink } from '../position.js';
import { lineAtOffset, offsetOfLine, startOfLastLines } from '../read/line-offsets.js';
import type { TextFile } from '../read/text-file.js';
import { findDefinitions } from './definitions.js';
import type { GrepHit, GrepOptions, SentHit } from './grep-types.js';
import { groupLines } from './line-groups.js';
import { type Context, checkQuery, countLines, matchingLines, type RawLine, windowOf } from './matches.js';
import { OrderedSkips } from './ordered-skips.js';
import { Query } from './query.js';
import { searchablesAt } from './searchables.js';
import type { SearchSummary } from './summary.js';
import {
  type GroupOptions,
  openGroups,
  openingFor,
  type Searchable,
  type Subject,
  type TextGroup,
} from './text-groups.js';

export type { GrepHit, GrepOptions, SentHit };

const GREP_POSITION = {
  /** Relative to the searched folder. */
  path: 'string',
  /** How many results came before, for `max_matches`. */
  found: 'number',
  /** This and the rest are set for a position inside the file. */
  fingerprint: 'identity?',
  /**
   * The line to read from, and its offset if that is known. It lies far enough back for the context to come out right.
   */
  readLine: 'number?',
  readOffset: 'number?',
  /** The first line to show. Unset while nothing of the file has been shown. */
  line: 'number?',
} as const satisfies Fields;
type GrepPosition = Position<typeof GREP_POSITION>;

/** Sends what matches to `output`, in walk order. A first page counts the rest too. */
export async function grep(
  place: Place,
  options: GrepOptions,
  output: Output<SentHit>,
  job: Job,
): Promise<SearchSummary> {
  if (options.mode === 'definitions') return findDefinitions(place, options, output, job);
  const query = new Query(options.pattern, { ...options, anyForm: true });
  try {
    if (options.mode === 'summary') return await groupLines(place, query, options, output, job);
    return await new Search(place, query, options, output.open(GREP_POSITION), job).run();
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
  /** The larger of `before` and `after`. */
  private readonly context: number;
  private readonly opening: GroupOptions;
  private readonly limit: number;
  /** Results on earlier pages, which count against the limit. */
  private readonly earlier: number;
  /** False once the sink is full. A first page then goes on, only to count. */
  private hasRoom = true;
  /** The candidate at which time ran out. */
  private late: string | undefined;
  /** The file at which the limit was reached, or a later page was full. */
  private end: string | undefined;
  private lastParts: { text: TextFile; parts: Part[] } | undefined;

  constructor(
    private readonly place: Place,
    private readonly query: Query,
    private readonly options: GrepOptions,
    private readonly sink: Sink<SentHit, typeof GREP_POSITION>,
    private readonly job: Job,
  ) {
    const { context_lines = 0, before = context_lines, after = context_lines } = options;
    this.around = { before, after };
    this.context = Math.max(before, after);
    this.opening = openingFor(query, options.pattern);
    this.limit = options.max_matches ?? Number.POSITIVE_INFINITY;
    this.earlier = sink.from?.found ?? 0;
  }

  async run(): Promise<SearchSummary> {
    const summary = await this.search();
    const { workspace, entry } = this.place;
    this.skips.noteUpTo(entry?.kind === 'dir' && this.end ? workspace.display(this.end) : undefined);
    return summary;
  }

  private async search(): Promise<SearchSummary> {
    const { place, summary, job, sink } = this;
    const resumed = sink.from?.fingerprint === undefined ? undefined : sink.from.path;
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
        if ((this.options.mode ?? 'lines') !== 'lines' || !this.hasRoom) await this.count(group);
        else await this.showLines(group, candidate.relative === resumed ? sink.from : undefined);
        if (summary.limited || summary.timedOut || (!this.hasRoom && sink.from)) return summary;
      }
      const unsearched = this.late ?? (job.expired ? next : undefined);
      if (unsearched !== undefined) return this.outOfTime({ path: unsearched });
    }
    if (!searched) await checkQuery(this.query, job);
    return summary;
  }

  /** The candidates until time runs out. It always gives the first, so that every call makes progress. */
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

  private outOfTime(at: Omit<GrepPosition, 'found'>): SearchSummary {
    this.sink.stopAt({ ...at, found: this.total });
    this.summary.timedOut = true;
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
      this.hasRoom &&= this.sink.add(hit, { path: candidate.relative, found: this.total });
      summary.found += count;
      summary.files++;
      if (this.hasRoom || !this.sink.from) continue;
      this.end = candidate.path;
      return;
    }
  }

  /** `from` is set if the last page ended inside the group's one file. */
  private async showLines(group: TextGroup, from: GrepPosition | undefined): Promise<void> {
    const { summary, job } = this;
    const [first] = group.subjects as [Subject];
    if (from) first.text.expect(from.fingerprint, { mayGrow: true });
    // A match across lines can begin any distance back, so such a search starts each file from the top, and finishes it.
    const midway = this.query.spansLines ? undefined : from;
    if (midway)
      group.from =
        midway.readOffset ?? (await offsetOfLine(first.text, midway.readLine ?? 1, job)) ?? first.text.knownSize;
    // The next page starts some lines back, for context. Reading at least this many ensures that it starts further on.
    if (!this.query.spansLines) group.mayStopAfter = 2 * this.context + 1;
    let beforeFile = { found: summary.found, files: summary.files };
    const recent: RawLine[] = [];
    let lastMatch: RawLine | undefined;
    reading: for await (const lines of matchingLines(group, this.query, this.around, midway?.readLine ?? 1, job)) {
      for (const raw of lines) {
        const isMatch = raw.column !== undefined;
        const isNewFile = raw.subject !== recent[0]?.subject;
        if (isNewFile) recent.length = 0;
        if (isNewFile) beforeFile = { found: summary.found, files: summary.files };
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
    if (this.hasRoom && group.stoppedAt !== undefined) {
      const offset = await startOfLastLines(first.text, this.context, group.stoppedAt, job);
      const last = recent.at(-1);
      const line = last ? Math.max(last.line + 1, from?.line ?? 0) : from?.line;
      this.outOfTime({
        path: first.candidate.relative,
        fingerprint: first.text.fingerprint,
        readOffset: offset,
        line,
        readLine: await lineAtOffset(first.text, offset, job),
      });
    } else if (!this.hasRoom && !this.sink.from) {
      // The first page is full. For the total, the matches are counted from the top of the file that filled it.
      Object.assign(summary, beforeFile);
      const rest = group.startingAt((recent[0] as RawLine).subject);
      await this.count(rest);
      if (rest.stoppedAt !== undefined) summary.timedOut = true;
    }
  }

  /** A file that was written a moment ago is not cached, and must not be parsed again for each line. */
  private async partsOf(text: TextFile): Promise<Part[]> {
    if (this.lastParts?.text !== text) this.lastParts = { text, parts: await partsOf(text, this.job) };
    return this.lastParts.parts;
  }

  /** `readFrom` is where a page that began with this line would have to start reading. */
  private async send(raw: RawLine, readFrom: RawLine, startsFile: boolean): Promise<boolean> {
    const { candidate, text } = raw.subject;
    const within = {
      fingerprint: text.fingerprint,
      line: startsFile ? undefined : raw.line,
      readLine: readFrom.line,
      readOffset: readFrom.offset,
    };
    const part = text.format && partAt(await this.partsOf(text), raw.line);
    const hit = {
      path: candidate.path,
      line: raw.line,
      text: raw.text ?? (await windowOf(raw, this.job)),
      isContext: raw.column === undefined,
      continuesFile: !startsFile,
      ...(part && { part: part.signature ?? part.name }),
    };
    this.hasRoom = this.sink.add(hit, { path: candidate.relative, found: this.total, ...within });
    if (!this.hasRoom && this.sink.from) this.end = candidate.path;
    return this.hasRoom;
  }
}
