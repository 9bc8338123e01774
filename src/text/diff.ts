import type { Job } from '../job.js';
import { changedLines, type LineChange } from './line-changes.js';
import { lineNumbersAt, splitLines } from './lines.js';

/** The largest length, up to `limit`, for which `same` holds. It compares long stretches natively. */
function commonLength(limit: number, same: (from: number, to: number) => boolean): number {
  let length = 0;
  for (let stride = 1 << 14; stride > 0; stride >>= 2) {
    while (length + stride <= limit && same(length, length + stride)) length += stride;
  }
  return length;
}

/** The hunks of a unified diff. Only the stretch between the first and last difference is split into lines. */
export async function diffHunks(before: string, after: string, job: Job, context = 3): Promise<string> {
  const shorter = Math.min(before.length, after.length);
  let start = commonLength(shorter, (from, to) => before.slice(from, to) === after.slice(from, to));
  if (start === before.length && start === after.length) return '';
  let end =
    before.length - commonLength(shorter - start, (from, to) => fromEnd(before, from, to) === fromEnd(after, from, to));
  // Twice the context, since the diff may slide a change among equal lines.
  for (let line = 0; line <= 2 * context && start > 0; line++)
    start = start < 2 ? 0 : before.lastIndexOf('\n', start - 2) + 1;
  for (let line = 0; line <= 2 * context; line++) end = before.indexOf('\n', end) + 1 || before.length;

  const old = splitLines(before.slice(start, end));
  const next = splitLines(after.slice(start, after.length - (before.length - end)));
  const [firstLine = 1] = lineNumbersAt(before, [start]);
  const group: LineChange[] = [];
  let hunks = '';
  for (const change of changedLines(old, next)) {
    if (change.from - (group.at(-1)?.to ?? change.from) > 2 * context)
      hunks += formatHunk(group.splice(0), old, next, firstLine, context);
    group.push(change);
    if (job.due) await job.pause();
  }
  return hunks + formatHunk(group, old, next, firstLine, context);
}

function formatHunk(group: LineChange[], old: string[], next: string[], firstLine: number, context: number): string {
  const marked = (mark: string, lines: string[]): string =>
    lines.map((line) => mark + line + (line.endsWith('\n') ? '' : '\n\\ No newline at end of file\n')).join('');
  const span = (from: number, length: number): string => `${firstLine + from - Number(length === 0)},${length}`;
  const [first, last] = [group[0], group.at(-1)] as [LineChange, LineChange];
  const lead = Math.min(context, first.from);
  const trail = Math.min(context, old.length - last.to);
  let at = first.from - lead;
  let hunk = `@@ -${span(at, last.to + trail - at)} +${span(first.newFrom - lead, last.newTo + trail - first.newFrom + lead)} @@\n`;
  for (const { from, to, newFrom, newTo } of group) {
    hunk +=
      marked(' ', old.slice(at, from)) + marked('-', old.slice(from, to)) + marked('+', next.slice(newFrom, newTo));
    at = to;
  }
  return hunk + marked(' ', old.slice(at, at + trail));
}

const MAX_SHOWN_LINE_CHARS = 1000;
const WINDOW_CHARS = 120;

/** Cuts the very long lines of a diff down to a window around what changed in them. It can then only be read. */
export function withWindows(diff: string): string {
  const lines = diff.split('\n');
  if (lines.every((line) => line.length <= MAX_SHOWN_LINE_CHARS)) return diff;
  const partners = new Map<number, string>();
  const removed: number[] = [];
  for (const [index, line] of lines.entries()) {
    const partner = line[0] === '+' ? removed.shift() : undefined;
    if (partner !== undefined) partners.set(partner, line).set(index, lines[partner] ?? '');
    if (line[0] === '-') removed.push(index);
    else if (line[0] !== '+' && line[0] !== '\\') removed.length = 0;
  }
  const shown = lines.map((line, index) =>
    line.length <= MAX_SHOWN_LINE_CHARS
      ? line
      : line.charAt(0) + windowOf(line.slice(1), partners.get(index)?.slice(1)),
  );
  return shown.join('\n').toWellFormed();
}

function windowOf(line: string, other: string | undefined): string {
  if (other === undefined) return `${line.slice(0, 2 * WINDOW_CHARS)}… [${line.length} characters]`;
  const shorter = Math.min(line.length, other.length);
  const start = commonLength(shorter, (from, to) => line.slice(from, to) === other.slice(from, to));
  const end =
    line.length - commonLength(shorter - start, (from, to) => fromEnd(line, from, to) === fromEnd(other, from, to));
  const [from, to] = [Math.max(0, start - WINDOW_CHARS), Math.min(line.length, end + WINDOW_CHARS)];
  const half = MAX_SHOWN_LINE_CHARS / 2;
  const body =
    to - from <= 2 * half ? line.slice(from, to) : `${line.slice(from, from + half)} … ${line.slice(to - half, to)}`;
  return `${from > 0 ? `[column ${from + 1}] …` : ''}${body}${to < line.length ? '…' : ''}`;
}

function fromEnd(text: string, from: number, to: number): string {
  return text.slice(text.length - to, text.length - from);
}
