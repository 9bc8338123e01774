import { changedLines, type LineChange } from './line-changes.js';
import { indexOfUnit } from './lines.js';

/** Lines `[from, to)`, counted from 0. It is empty where lines were removed. */
export type LineSpan = [from: number, to: number];

/** A text as lines that keep their endings, one character for each byte, so that no byte changes on the way. */
interface Lines {
  lines: string[];
  /** The ending that was added to a last line which had none. */
  added: string;
}

/**
 * Makes in `current` the changes that lead from `base` to `target`, keeping those that led from `base` to `current`.
 * Changes to neighbouring lines merge. Otherwise it gives the lines of `current` on which both made different changes.
 */
export function mergeText(base: Buffer, current: Buffer, target: Buffer, newline: Buffer): Buffer | LineSpan[] {
  const [from, theirs, ours] = [base, current, target].map((text) => linesOf(text, newline)) as [Lines, Lines, Lines];
  const changesTo = ({ lines }: Lines) =>
    [...changedLines(from.lines, lines)]
      .flatMap(lineByLine)
      .map((change) => ({ ...change, text: lines.slice(change.newFrom, change.newTo).join('') }));
  const [theirChanges, ourChanges] = [changesTo(theirs), changesTo(ours)];
  const overlaps: LineSpan[] = [];
  let first = 0;
  const toMake = ourChanges.filter((our) => {
    while ((theirChanges[first]?.to ?? our.from) < our.from) first++;
    for (let index = first, their = theirChanges[index]; their && their.from <= our.to; their = theirChanges[++index]) {
      const isSamePlace = their.from === our.from && their.to === our.to;
      if (isSamePlace && their.text === our.text) return false;
      if (isSamePlace || (their.from < our.to && our.from < their.to)) overlaps.push([their.newFrom, their.newTo]);
    }
    return true;
  });
  if (overlaps.length > 0) return overlaps;
  let [merged, kept] = ['', 0];
  for (const change of [...theirChanges, ...toMake].sort((a, b) => a.from - b.from || a.to - b.to)) {
    merged += from.lines.slice(kept, change.from).join('') + change.text;
    kept = change.to;
  }
  merged += from.lines.slice(kept).join('');
  const { added } = theirs.added === from.added ? ours : theirs;
  return Buffer.from(added && merged.endsWith(added) ? merged.slice(0, -added.length) : merged, 'latin1');
}

/** The lines of `current` that differ from `base`. */
export function differingLines(base: Buffer, current: Buffer, newline: Buffer): LineSpan[] {
  const changes = changedLines(linesOf(base, newline).lines, linesOf(current, newline).lines);
  return Array.from(changes, ({ newFrom, newTo }) => [newFrom, newTo]);
}

/** Where lines of `text` lie in another version of it. */
export function movedLines(spans: LineSpan[], text: Buffer, other: Buffer, newline: Buffer): LineSpan[] {
  const changes = [...changedLines(linesOf(text, newline).lines, linesOf(other, newline).lines)];
  return spans.map(([from, to]) => {
    const { to: end = 0, newTo = 0 } = changes.findLast((change) => change.to <= from) ?? {};
    return [from + newTo - end, to + newTo - end];
  });
}

function lineByLine(change: LineChange): LineChange[] {
  const { from, to, newFrom, newTo } = change;
  if (to - from !== newTo - newFrom) return [change];
  return Array.from({ length: to - from }, (_, n) => ({
    from: from + n,
    to: from + n + 1,
    newFrom: newFrom + n,
    newTo: newFrom + n + 1,
  }));
}

/** A last line is given an ending, so that adding a line after it does not count as changing it. */
function linesOf(text: Buffer, newline: Buffer): Lines {
  const lines: string[] = [];
  let start = 0;
  for (let end = indexOfUnit(text, newline, 0); end >= 0; end = indexOfUnit(text, newline, start)) {
    lines.push(text.toString('latin1', start, end + newline.length));
    start = end + newline.length;
  }
  if (start === text.length) return { lines, added: '' };
  const [ending, withReturn] = [
    newline.toString('latin1'),
    newline.toString('latin1').replace('\n', '\r') + newline.toString('latin1'),
  ];
  const added = lines.at(-1)?.endsWith(withReturn) ? withReturn : ending;
  return { lines: [...lines, text.toString('latin1', start) + added], added };
}
