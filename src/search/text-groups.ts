import { FileJackError } from '../errors.js';
import type { OpenFile } from '../fence/open-file.js';
import type { Place } from '../fence/place.js';
import { isFullRun, type RipgrepInput, ripgrepName } from '../fence/ripgrep.js';
import type { Job } from '../job.js';
import { hasLineLongerThan } from '../read/line-offsets.js';
import { notText, type TextOptions, textOf } from '../read/open-text.js';
import type { TextFile } from '../read/text-file.js';
import { formatSize } from '../text/format.js';
import { countUnits } from '../text/lines.js';
import type { Candidate } from './prefilter.js';
import type { Skipped } from './skipped.js';

export interface Subject {
  readonly candidate: Candidate;
  readonly text: TextFile;
}

export interface GroupOptions extends TextOptions {
  /** A candidate that must have a group to itself. */
  alone?: string | undefined;
  /** Ripgrep drops an empty match at the end of a last line that has no line feed. This gives that line one. */
  terminates?: boolean | undefined;
  /** A larger text counts as a failure to read it. */
  maxBytes?: number | undefined;
}

const STREAM_BLOCK_BYTES = 64 << 10;
/** A larger file is streamed, so that a search of it can stop at its deadline and go on later. */
const MAX_DIRECT_BYTES = 1 << 30;
/** Ripgrep holds a whole line in memory, in a buffer that triples as it grows. */
const MAX_LINE_BYTES = 96 << 20;

/** Open files for one run of ripgrep: several that it can read as they are, or one that is decoded for it. */
export class TextGroup {
  readonly subjects: Subject[] = [];
  /** Where a streamed text starts. */
  from: number | undefined;
  /** Lets a stream stop at the deadline, once it has given this many lines. */
  mayStopAfter: number | undefined;
  /** Ends the stream with a line feed that the text lacks. */
  addsLineFeed = false;
  /** Where it stopped, if it did. */
  stoppedAt: number | undefined;
  private byName: Map<string, Subject> | undefined;

  get isStreamed(): boolean {
    return this.subjects.some(({ text }) => this.from !== undefined || this.addsLineFeed || !isDirect(text));
  }

  input(job: Job): RipgrepInput {
    const [first] = this.subjects;
    return first && this.isStreamed
      ? { stream: this.stream(first.text, job) }
      : { files: this.subjects.map(({ text }) => text.file) };
  }

  /** The subject that ripgrep calls `name`. */
  named(name: string): Subject {
    this.byName ??= new Map(this.subjects.map((subject, index) => [ripgrepName(subject.text.file, index), subject]));
    const subject = this.isStreamed ? this.subjects[0] : this.byName.get(name);
    if (!subject) throw new Error(`ripgrep named a file that it was not given: ${name}`);
    return subject;
  }

  private async *stream(text: TextFile, job: Job): AsyncGenerator<Buffer> {
    let linesDue = this.mayStopAfter;
    for (const { offset, bytes, endsLine } of text.blocks(this.from ?? text.start, STREAM_BLOCK_BYTES)) {
      yield text.toUtf8(bytes);
      const end = offset + bytes.length;
      if (linesDue) linesDue = Math.max(0, linesDue - countUnits(bytes, text.newline));
      if (linesDue === 0 && endsLine && job.expired && end < text.bytes.size) {
        this.stoppedAt = end;
        return;
      }
      if (!job.due) continue;
      job.report(`searched ${Math.floor((100 * end) / text.bytes.size)}% of ${text.shown}`);
      await job.pause();
    }
    if (this.addsLineFeed) yield Buffer.from('\n');
  }
}

function lacksLastLineEnd({ bytes, newline, start }: TextFile): boolean {
  return bytes.size > start && !bytes.read(bytes.size - newline.length, newline.length).equals(newline);
}

function isDirect(text: TextFile): boolean {
  return text.isPlain && !text.facts.extracted && !text.facts.padding && text.bytes.size <= MAX_DIRECT_BYTES;
}

/** Opens candidates through the fence, a group at a time, and closes each group when the next is asked for. */
export async function* openGroups(
  place: Place,
  candidates: Iterable<Candidate>,
  options: GroupOptions,
  skipped: Skipped,
  job: Job,
): AsyncGenerator<TextGroup> {
  const open = new Set<OpenFile>();
  const close = (file: OpenFile): void => {
    if (open.delete(file)) file.close();
  };
  let group = new TextGroup();
  function* flush(): Generator<TextGroup> {
    if (group.subjects.length > 0) yield group;
    for (const { text } of group.subjects) close(text.file);
    group = new TextGroup();
  }
  try {
    for (const candidate of candidates) {
      if (job.due) await job.pause();
      const text = await openCandidate(place, candidate, options, skipped, job);
      if (!text) continue;
      open.add(text.file);
      const addsLineFeed = options.terminates === true && lacksLastLineEnd(text);
      const isAlone = addsLineFeed || !isDirect(text) || candidate.relative === options.alone;
      if (isAlone) yield* flush();
      group.addsLineFeed = addsLineFeed;
      group.subjects.push({ candidate, text });
      if (isAlone || isFullRun(group.subjects.map(({ text }) => text.file))) yield* flush();
    }
    yield* flush();
  } finally {
    for (const file of open) close(file);
  }
}

/** A file that was named outright must be searchable. In a tree, one that is not is noted and passed over. */
async function openCandidate(
  place: Place,
  candidate: Candidate,
  options: GroupOptions,
  skipped: Skipped,
  job: Job,
): Promise<TextFile | undefined> {
  const shown = place.workspace.display(candidate.path);
  const wasNamed = candidate.path === place.path;
  let file: OpenFile | undefined;
  try {
    file = candidate.open();
    const text = await textOf(place.workspace, file, shown, options, job);
    if (text && (await hasLineLongerThan(text, MAX_LINE_BYTES, job))) {
      const message = `"${shown}" has a line of more than ${formatSize(MAX_LINE_BYTES)}, which is too long to search.`;
      throw new FileJackError('TOO_LARGE', message, 'read_file gives it a page at a time.');
    }
    if (text && text.bytes.size > (options.maxBytes ?? text.bytes.size)) {
      const message = `"${shown}" is ${formatSize(text.bytes.size)}, which is too large to search across lines.`;
      throw new FileJackError('TOO_LARGE', message, 'Or find text within one line.');
    }
    if (text) return text;
    if (wasNamed) throw notText(place.shown);
    skipped.add(options.documents === 'none' ? 'binary or a document' : 'binary', shown);
  } catch (error) {
    file?.close();
    if (wasNamed) throw error;
    skipped.failed(shown, error);
    return undefined;
  }
  file.close();
  return undefined;
}
