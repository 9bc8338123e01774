import { formatOf } from '../documents/recognition.js';
import { FileJackError } from '../errors.js';
import { OpenFile } from '../fence/open-file.js';
import type { Place } from '../fence/place.js';
import { isFullRun, type RipgrepInput, ripgrepName } from '../fence/ripgrep.js';
import type { Job } from '../job.js';
import { hasLineLongerThan } from '../read/line-offsets.js';
import { notText, type TextOptions, textOf } from '../read/open-text.js';
import { fileSource, type Source } from '../read/source.js';
import { TextFile } from '../read/text-file.js';
import { PLAIN } from '../text/encoding.js';
import { formatSize } from '../text/format.js';
import { countUnits } from '../text/lines.js';
import { isAscii } from '../text/names.js';
import type { Candidate } from './candidate.js';
import type { Query } from './query.js';
import type { Skipped } from './skipped.js';

/** A file, or an archive's member, that may hold a match. */
export interface Searchable extends Omit<Candidate, 'open'> {
  /** Whether the caller named it outright. By default, that is so if it is at the searched path. */
  readonly isNamed?: boolean;
  open(): OpenFile | Promise<Source>;
}

export interface Subject {
  readonly candidate: Searchable;
  readonly text: TextFile;
}

export interface GroupOptions extends TextOptions {
  /** The `relative` path of a candidate that must have a group to itself, as the search resumes inside it. */
  alone?: string | undefined;
  /** Lets small decoded texts share one stream. No match may then span lines. */
  joins?: boolean | undefined;
  /** Ripgrep drops an empty match at the end of a last line that has no line feed. This gives that line one. */
  terminates?: boolean | undefined;
  /** A larger text counts as a failure to read it. */
  maxBytes?: number | undefined;
}

/**
 * How a search opens texts. A huge file's encoding is judged from a sample, unless the pattern is not ASCII and so
 * depends on it.
 */
export function openingFor({ spansLines, maxBytes }: Query, pattern: string): GroupOptions {
  return { purpose: 'search', joins: !spansLines, maxBytes, isThorough: !isAscii(pattern) };
}

const STREAM_BLOCK_BYTES = 64 << 10;
/** A larger file is streamed, so that a search of it can stop at its deadline and go on later. */
const MAX_DIRECT_BYTES = 1 << 30;
/** Ripgrep holds a whole line in memory, in a buffer that triples as it grows. */
const MAX_LINE_BYTES = 96 << 20;
const MAX_JOINED_TEXT_BYTES = 512 << 10;
const MAX_JOINED_GROUP_BYTES = 16 << 20;
/** Each keeps its file open. */
const MAX_JOINED_TEXTS = 400;
const LINE_FEED = Buffer.from('\n');

/**
 * Open texts for one run of ripgrep. `direct`: files that it reads as they are. `single`: one text, decoded for it as
 * a stream. `joined`: several small decoded texts, one after the other in a stream.
 */
export class TextGroup {
  readonly subjects: Subject[] = [];
  readonly files: OpenFile[] = [];
  /** The byte offset at which to start a single text, if not at its beginning. */
  from: number | undefined;
  /** Lets a single text stop at the deadline, once it has given this many lines. */
  mayStopAfter: number | undefined;
  /** Ends a single text with a line feed that it lacks. */
  addsLineFeed = false;
  /** The byte offset at which the deadline stopped it, if it did. */
  stoppedAt: number | undefined;
  /** For each joined text that has been sent, the lines before it. */
  private readonly linesBefore: number[] = [];
  private byName: Map<string, Subject> | undefined;

  constructor(readonly kind: 'direct' | 'single' | 'joined') {}

  get isStreamed(): boolean {
    return this.kind !== 'direct' || this.from !== undefined;
  }

  add(subject: Subject): void {
    this.subjects.push(subject);
    if (subject.text.source.file) this.files.push(subject.text.source.file);
  }

  /** The same texts from `subject` on, for another run of ripgrep. They stay open for as long as this group does. */
  startingAt(subject: Subject): TextGroup {
    const rest = new TextGroup(this.kind);
    for (const each of this.subjects.slice(this.subjects.indexOf(subject))) rest.add(each);
    rest.mayStopAfter = this.mayStopAfter;
    return rest;
  }

  get isFull(): boolean {
    if (this.kind !== 'joined') return this.kind === 'single' || isFullRun(this.files);
    const bytes = this.subjects.reduce((sum, { text }) => sum + text.knownSize, 0);
    return bytes >= MAX_JOINED_GROUP_BYTES || this.subjects.length >= MAX_JOINED_TEXTS;
  }

  input(job: Job): RipgrepInput {
    if (!this.isStreamed) return { files: this.files };
    return { stream: this.kind === 'joined' ? this.joined(job) : this.single(job) };
  }

  /** The subject that ripgrep calls `name`, and its own number for the line that ripgrep calls `line`. */
  find(name: string, line = 1): [Subject, line: number] {
    const joinedIndex = this.linesBefore.findLastIndex((before) => before < line);
    if (this.isStreamed)
      return [this.subjects[Math.max(0, joinedIndex)] as Subject, line - (this.linesBefore[joinedIndex] ?? 0)];
    this.byName ??= new Map(
      this.files.map((file, index) => [ripgrepName(file, index), this.subjects[index] as Subject]),
    );
    const subject = this.byName.get(name);
    if (!subject) throw new Error(`ripgrep named a file that it was not given: ${name}`);
    return [subject, line];
  }

  private async *joined(job: Job): AsyncGenerator<Buffer> {
    let lines = 0;
    for (const { text } of this.subjects) {
      this.linesBefore.push(lines);
      const utf8 = text.toUtf8(await text.read(text.start, text.knownSize, job));
      const ended = utf8.length === 0 || utf8.at(-1) === LINE_FEED[0] ? utf8 : Buffer.concat([utf8, LINE_FEED]);
      lines += countUnits(ended, LINE_FEED);
      if (ended.length > 0) yield ended;
      if (job.due) await job.pause();
    }
  }

  private async *single(job: Job): AsyncGenerator<Buffer> {
    const [{ text }] = this.subjects as [Subject];
    let linesDue = this.mayStopAfter;
    let lineStart = this.from ?? text.start;
    for await (const { offset, bytes, endsLine, isLast } of text.blocks(lineStart, STREAM_BLOCK_BYTES, job)) {
      yield text.toUtf8(bytes);
      const end = offset + bytes.length;
      if (endsLine) lineStart = end;
      else if (end - lineStart > MAX_LINE_BYTES) throw lineTooLong(text.shown);
      if (linesDue) linesDue = Math.max(0, linesDue - countUnits(bytes, text.newline));
      if (linesDue === 0 && endsLine && job.expired && !isLast) {
        this.stoppedAt = end;
        return;
      }
      if (!job.due) continue;
      job.report(`searched ${formatSize(end)} of ${text.shown}`);
      await job.pause();
    }
    if (this.addsLineFeed) yield LINE_FEED;
  }
}

function lineTooLong(shown: string): FileJackError {
  const message = `"${shown}" has a line of more than ${formatSize(MAX_LINE_BYTES)}, which is too long to search.`;
  return new FileJackError('TOO_LARGE', message, 'read_file gives it a page at a time.');
}

async function lacksLastLineEnd(text: TextFile, job: Job): Promise<boolean> {
  const { newline, start, knownSize } = text;
  return knownSize > start && !(await text.read(knownSize - newline.length, newline.length, job)).equals(newline);
}

function kindFor(text: TextFile, mayJoin: boolean): TextGroup['kind'] {
  const { source, facts, isPlain, knownSize } = text;
  if (source.file && isPlain && !facts.extracted && !facts.padding && knownSize <= MAX_DIRECT_BYTES) return 'direct';
  return mayJoin && knownSize <= MAX_JOINED_TEXT_BYTES ? 'joined' : 'single';
}

/** Opens candidates through the fence, a group at a time, and closes each group when the next is asked for. */
export async function* openGroups(
  place: Place,
  candidates: Iterable<Searchable>,
  options: GroupOptions,
  skipped: Skipped,
  job: Job,
): AsyncGenerator<TextGroup> {
  const open = new Set<Source>();
  let group: TextGroup | undefined;
  function* flush(): Generator<TextGroup> {
    try {
      if (group) yield group;
    } finally {
      for (const { text } of group?.subjects ?? []) {
        if (text.source.damage?.()) skipped.add('damaged or incomplete; searched up to the damage', text.shown);
        if (open.delete(text.source)) text.source.close();
      }
    }
    group = undefined;
  }
  try {
    for (const candidate of candidates) {
      if (job.due) await job.pause();
      const text = await openCandidate(place, candidate, options, skipped, job);
      if (!text) continue;
      open.add(text.source);
      const addsLineFeed = options.terminates === true && (await lacksLastLineEnd(text, job));
      const isAlone = candidate.relative === options.alone;
      const kind = addsLineFeed ? 'single' : kindFor(text, options.joins === true && !isAlone);
      if (isAlone || group?.kind !== kind) yield* flush();
      group ??= new TextGroup(kind);
      group.addsLineFeed = addsLineFeed;
      group.add({ candidate, text });
      if (isAlone || group.isFull) yield* flush();
    }
    yield* flush();
  } finally {
    for (const source of open) source.close();
  }
}

/** A file that was named outright must be searchable. In a tree, one that is not is noted and passed over. */
async function openCandidate(
  place: Place,
  candidate: Searchable,
  options: GroupOptions,
  skipped: Skipped,
  job: Job,
): Promise<TextFile | undefined> {
  const shown = place.workspace.display(candidate.path);
  const wasNamed = candidate.isNamed ?? candidate.path === place.path;
  const plain = candidate.openPlain?.();
  if (plain) return new TextFile(fileSource(place.workspace, plain), shown, { encoding: PLAIN, lineCounts: [0] });
  let source: Source | undefined;
  try {
    const opened = candidate.open();
    source = opened instanceof OpenFile ? fileSource(place.workspace, opened) : await opened;
    const text = await textOf(source, shown, options, job);
    if (text?.isSeekable && (await hasLineLongerThan(text, MAX_LINE_BYTES, job))) throw lineTooLong(shown);
    if (text && options.maxBytes && (await text.read(options.maxBytes, 1, job)).length > 0) {
      const message = `"${shown}" is over ${formatSize(options.maxBytes)}, which is too large to search across lines.`;
      throw new FileJackError('TOO_LARGE', message, 'Or find text within one line.');
    }
    if (text && !(await candidate.rulesOut?.(text))) return text;
    if (text) return void source.close();
    if (wasNamed) throw notText(place.shown, formatOf(source.path, source.bytes));
    const isArchive = formatOf(source.path, source.bytes)?.container !== undefined;
    const forSearch = isArchive ? 'an archive, which is searched only when it is the path' : 'binary';
    skipped.add(options.purpose === 'change' ? 'binary or a document' : forSearch, shown);
  } catch (error) {
    source?.close();
    if (wasNamed) throw error;
    skipped.failed(shown, error);
    return undefined;
  }
  source.close();
  return undefined;
}
