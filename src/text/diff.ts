import { diffArrays } from 'diff';
import { lineNumbersAt, splitLines } from './lines.js';

/** Lines `[from, to)` of the old text became lines `[newFrom, newTo)` of the new. */
export interface LineChange {
  from: number;
  to: number;
  newFrom: number;
  newTo: number;
}

/** Myers' algorithm is quadratic in this; longer scripts are split at a line that both sides hold once. */
const MAX_EDIT_LENGTH = 200;
const MAX_SPLIT_DEPTH = 16;

export function changedLines(before: string[], after: string[]): LineChange[] {
  const changes: LineChange[] = [];
  const add = (change: LineChange): void => {
    const last = changes.at(-1);
    if (last?.to === change.from && last.newTo === change.newFrom)
      Object.assign(last, { to: change.to, newTo: change.newTo });
    else changes.push(change);
  };
  const compare = (range: LineChange, depth: number): void => {
    const old = before.slice(range.from, range.to);
    const next = after.slice(range.newFrom, range.newTo);
    const script = diffArrays(old, next, { maxEditLength: MAX_EDIT_LENGTH });
    const anchor = script || depth === MAX_SPLIT_DEPTH ? undefined : middleAnchor(old, next);
    let { from, newFrom } = range;
    if (anchor) {
      compare({ ...range, to: from + anchor[0], newTo: newFrom + anchor[1] }, depth + 1);
      compare({ ...range, from: from + anchor[0] + 1, newFrom: newFrom + anchor[1] + 1 }, depth + 1);
    } else if (script) {
      for (const { added, removed, count } of script) {
        const [to, newTo] = [from + (added ? 0 : count), newFrom + (removed ? 0 : count)];
        if (added || removed) add({ from, to, newFrom, newTo });
        [from, newFrom] = [to, newTo];
      }
    } else if (old.length === next.length) {
      old.forEach((line, i) => {
        if (line !== next[i]) add({ from: from + i, to: from + i + 1, newFrom: newFrom + i, newTo: newFrom + i + 1 });
      });
    } else add(range);
  };
  compare({ from: 0, to: before.length, newFrom: 0, newTo: after.length }, 0);
  return changes;
}

function middleAnchor(old: string[], next: string[]): [number, number] | undefined {
  const [inOld, inNext] = [uniqueLines(old), uniqueLines(next)];
  const shared = old.filter((line) => (inOld.get(line) ?? -1) >= 0 && (inNext.get(line) ?? -1) >= 0);
  const line = shared[shared.length >> 1];
  return line === undefined ? undefined : [inOld.get(line) ?? 0, inNext.get(line) ?? 0];
}

/** Each line's index, or -1 if it repeats. */
function uniqueLines(lines: string[]): Map<string, number> {
  const indexes = new Map<string, number>();
  for (const [index, line] of lines.entries()) indexes.set(line, indexes.has(line) ? -1 : index);
  return indexes;
}

/** The largest length, up to `limit`, for which `same` holds. It compares long stretches natively. */
function commonLength(limit: number, same: (from: number, to: number) => boolean): number {
  let length = 0;
  for (let stride = 1 << 14; stride > 0; stride >>= 2) {
    while (length + stride <= limit && same(length, length + stride)) length += stride;
  }
  return length;
}

/** The hunks of a unified diff. Only the stretch between the first and last difference is split into lines. */
export function diffHunks(before: string, after: string, context = 3): string {
  const shorter = Math.min(before.length, after.length);
  let start = commonLength(shorter, (from, to) => before.slice(from, to) === after.slice(from, to));
  if (start === before.length && start === after.length) return '';
  const fromEnd = (text: string, from: number, to: number): string => text.slice(text.length - to, text.length - from);
  let end =
    before.length - commonLength(shorter - start, (from, to) => fromEnd(before, from, to) === fromEnd(after, from, to));
  // Twice the context, since the diff may slide a change among equal lines.
  for (let line = 0; line <= 2 * context && start > 0; line++)
    start = start < 2 ? 0 : before.lastIndexOf('\n', start - 2) + 1;
  for (let line = 0; line <= 2 * context; line++) end = before.indexOf('\n', end) + 1 || before.length;

  const old = splitLines(before.slice(start, end));
  const next = splitLines(after.slice(start, after.length - (before.length - end)));
  const [firstLine = 1] = lineNumbersAt(before, [start]);
  const groups: LineChange[][] = [];
  for (const change of changedLines(old, next)) {
    const group = groups.at(-1);
    if (group && change.from - (group.at(-1)?.to ?? 0) <= 2 * context) group.push(change);
    else groups.push([change]);
  }
  return groups.map((group) => formatHunk(group, old, next, firstLine, context)).join('');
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
