import { Ripgrep } from '../fence/ripgrep.js';
import type { Job } from '../job.js';
import { offsetOfLine } from '../read/line-offsets.js';
import type { TextFile } from '../read/text-file.js';
import type { Span } from '../text/replacements.js';
import type { Query } from './query.js';
import type { Subject, TextGroup } from './text-groups.js';

export interface RawLine {
  readonly subject: Subject;
  readonly line: number;
  /** Where the line starts in the stored bytes; unknown for decoded text. */
  readonly offset: number | undefined;
  /** The 1-based byte column of the first match; undefined on a line of context. */
  readonly column: number | undefined;
  /** Undefined for a line too long to show whole. */
  readonly text: string | undefined;
}

/** How many lines to show around a match. */
export interface Context {
  readonly before: number;
  readonly after: number;
}

const MAX_LINE_BYTES = 1000;
const WINDOW = { before: 160, after: 340 };
const NAMED = ['--with-filename', '--null'];
/** Mapping a file spares a copy of its longest line, but a huge mapping would count as our memory. */
const MAX_MAPPED_BYTES = 96 << 20;

function run(group: TextGroup, options: string[], job: Job): Ripgrep {
  const isHuge = group.files.some(({ size }) => size > MAX_MAPPED_BYTES);
  // A stream starts after the byte order mark, and ripgrep must not strip a second one.
  const asGiven = group.isStreamed ? ['--encoding=none'] : [];
  return new Ripgrep([...options, ...asGiven, ...(isHuge ? ['--no-mmap'] : [])], group.input(job), job);
}

/** Fails with the cause if the pattern is not valid. */
export async function checkQuery(query: Query, job: Job): Promise<void> {
  await new Ripgrep(query.exact, { stream: [] }, job).records('\n').next();
}

/** Matching lines for each subject that has any, in the group's order. */
export async function countLines(
  group: TextGroup,
  query: Query,
  { justOne = false },
  job: Job,
): Promise<[Subject, number][]> {
  const counts = new Map<Subject, number>();
  // Across lines, ripgrep would count matches instead, and for joined texts it would give one total.
  if ((query.spansLines && !justOne) || group.kind === 'joined') {
    for await (const lines of matchingLines(group, query, { before: 0, after: 0 }, 1, job))
      for (const { subject } of lines) counts.set(subject, justOne ? 1 : (counts.get(subject) ?? 0) + 1);
    return [...counts];
  }
  for await (const records of run(
    group,
    ['--count', ...NAMED, ...(justOne ? ['--max-count=1'] : []), ...query.exact],
    job,
  ).records('\n')) {
    for (const [name = '', count = ''] of records.map((record) => record.split('\0')))
      counts.set(group.find(name)[0], justOne ? 1 : Number.parseInt(count, 10));
  }
  return group.subjects.filter((subject) => counts.has(subject)).map((subject) => [subject, counts.get(subject) ?? 0]);
}

/** Matching lines and their context, in order. `firstLine` is the number of the line at which a stream starts. */
export async function* matchingLines(
  group: TextGroup,
  query: Query,
  { before, after, maxLineBytes = MAX_LINE_BYTES }: Context & { maxLineBytes?: number },
  firstLine: number,
  job: Job,
): AsyncGenerator<RawLine[]> {
  const format = [
    '--no-heading',
    '--line-number',
    '--column',
    '--byte-offset',
    '--no-context-separator',
    `--max-columns=${maxLineBytes}`,
  ];
  // One thread keeps the files in order, and prints each line as it is found.
  const options = [
    '--threads=1',
    `--before-context=${before}`,
    `--after-context=${after}`,
    ...NAMED,
    ...format,
    ...query.firstInLine,
  ];
  const ownLines = group.kind === 'joined' ? withinEachText({ before, after }) : (lines: RawLine[]) => lines;
  for await (const records of run(group, options, job).records('\n')) {
    const lines = records.flatMap((record) => {
      const [, name = '', line, column, offset, text = ''] =
        /^([^\0]*)\0(\d+)(?::(\d+):|-)(\d+)[:-](.*?)\r?$/s.exec(record) ?? [];
      if (line === undefined) return [];
      const [subject, ownLine] = group.find(name, Number(line));
      const hasOffset = subject.text.isPlain && group.kind !== 'joined';
      return {
        subject,
        line: firstLine - 1 + ownLine,
        offset: hasOffset ? (group.from ?? subject.text.start) + Number(offset) : undefined,
        column: column === undefined ? undefined : Number(column),
        text: text.startsWith('[Omitted long ') ? undefined : text,
      };
    });
    yield ownLines(lines);
  }
}

/** Drops the context that a match in one of several joined texts has been given from its neighbours. */
function withinEachText({ before, after }: Context): (lines: RawLine[]) => RawLine[] {
  let waiting: RawLine[] = [];
  let match: RawLine | undefined;
  return (lines) =>
    lines.flatMap((raw) => {
      if (raw.column === undefined) {
        if (raw.subject === match?.subject && raw.line <= match.line + after) return raw;
        waiting.push(raw);
        return [];
      }
      const leading = waiting.filter(({ subject, line }) => subject === raw.subject && line >= raw.line - before);
      [match, waiting] = [raw, []];
      return [...leading, raw];
    });
}

/** The part of a long line around its first match, with an ellipsis at each cut. */
export async function windowOf({ subject: { text }, line, offset, column = 1 }: RawLine, job: Job): Promise<string> {
  const skip = Math.max(0, column - 1 - WINDOW.before);
  const size = column - 1 - skip + WINDOW.after;
  const bytes =
    offset === undefined ? await decodedWindow(text, line, skip, size, job) : await text.read(offset + skip, size, job);
  const [part = '', ...following] = bytes.toString().split(/\r?\n/);
  const head = skip > 0 ? `[column ${skip + 1}] …${part.replace(/^\ufffd+/, '')}` : part;
  return following.length === 0 && bytes.length === size ? `${head.replace(/\ufffd$/, '')}…` : head;
}

async function decodedWindow(text: TextFile, line: number, skip: number, size: number, job: Job): Promise<Buffer> {
  let toSkip = skip;
  let window = Buffer.alloc(0);
  for await (const { bytes } of text.blocks((await offsetOfLine(text, line, job)) ?? text.knownSize, 64 << 10, job)) {
    const utf8 = text.toUtf8(bytes);
    window = Buffer.concat([window, utf8.subarray(toSkip, toSkip + size)]);
    toSkip = Math.max(0, toSkip - utf8.length);
    if (window.length >= size) break;
    if (job.due) await job.pause();
  }
  return window.subarray(0, size);
}

interface JsonMatch {
  data: {
    path: { text: string };
    absolute_offset: number;
    submatches: { start: number; end: number; replacement?: { text?: string; bytes?: string } }[];
  };
}

/** Every match in the group, a few at a time. `template` is in ripgrep's syntax for replacements. */
export async function* matchSpans(
  group: TextGroup,
  query: Query,
  template: string | undefined,
  job: Job,
): AsyncGenerator<[Subject, Span[]]> {
  const options = [
    '--json',
    '--threads=1',
    ...(template === undefined ? [] : [`--replace=${template}`]),
    ...query.exact,
  ];
  for await (const records of run(group, options, job).records('\n')) {
    for (const record of records.filter((json) => json.startsWith('{"type":"match"'))) {
      const { path, absolute_offset: base, submatches } = (JSON.parse(record) as JsonMatch).data;
      const spans = submatches.map(({ start, end, replacement }) => ({
        start: base + start,
        end: base + end,
        // A lone surrogate marks captured bytes that are not text; encoding it is refused.
        replacement: replacement && (replacement.text ?? '\ud800'),
      }));
      yield [group.find(path.text)[0], spans];
    }
  }
}
