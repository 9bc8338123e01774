import { diffArrays } from 'diff';

/** Lines `[from, to)` of the old text became lines `[newFrom, newTo)` of the new. */
export interface LineChange {
  from: number;
  to: number;
  newFrom: number;
  newTo: number;
}

/** Myers' algorithm finds the shortest script, but is quadratic in its length. */
const MAX_EDIT_LENGTH = 200;
/** Equal lines in a row that show that the two sides are in step again. */
const RUN = 3;
const FIRST_WINDOW = 8;
const MAX_WINDOW = 1 << 17;

/** The changes, in order. Many of them are found one stretch at a time, so the cost stays linear. */
export function* changedLines(before: string[], after: string[]): Generator<LineChange> {
  const shortest = shortestScript(before, after, { from: 0, to: before.length, newFrom: 0, newTo: after.length });
  if (shortest) return yield* shortest;
  for (let [from, newFrom] = [0, 0]; from < before.length || newFrom < after.length; from++, newFrom++) {
    if (before[from] === after[newFrom]) continue;
    const stretch = stretchUntilInStep(before, after, from, newFrom);
    yield* shortestScript(before, after, stretch) ?? lineByLine(before, after, stretch);
    [from, newFrom] = [stretch.to, stretch.newTo];
  }
}

function shortestScript(before: string[], after: string[], range: LineChange): LineChange[] | undefined {
  let { from, newFrom } = range;
  if (from === range.to || newFrom === range.newTo) return from === range.to && newFrom === range.newTo ? [] : [range];
  const script = diffArrays(before.slice(from, range.to), after.slice(newFrom, range.newTo), {
    maxEditLength: MAX_EDIT_LENGTH,
  });
  const changes: LineChange[] = [];
  for (const { added, removed, count } of script ?? []) {
    const [to, newTo] = [from + (added ? 0 : count), newFrom + (removed ? 0 : count)];
    if (added || removed) extend(changes, { from, to, newFrom, newTo });
    [from, newFrom] = [to, newTo];
  }
  return script && changes;
}

/** Pairs lines up if both sides have as many; otherwise the whole stretch is one change. */
function lineByLine(before: string[], after: string[], range: LineChange): LineChange[] {
  if (range.to - range.from !== range.newTo - range.newFrom) return [range];
  const changes: LineChange[] = [];
  for (let { from, newFrom } = range; from < range.to; from++, newFrom++) {
    if (before[from] !== after[newFrom]) extend(changes, { from, to: from + 1, newFrom, newTo: newFrom + 1 });
  }
  return changes;
}

function extend(changes: LineChange[], change: LineChange): void {
  const last = changes.at(-1);
  if (last?.to === change.from && last.newTo === change.newFrom)
    Object.assign(last, { to: change.to, newTo: change.newTo });
  else changes.push(change);
}

/** From a difference to the nearest run of lines that both sides share, looking ever further; or else to the end. */
function stretchUntilInStep(before: string[], after: string[], from: number, newFrom: number): LineChange {
  const runAt = (lines: string[], start: number): string => lines.slice(start, start + RUN).join('\n');
  const left = Math.max(before.length - from, after.length - newFrom);
  for (let window = FIRST_WINDOW; window <= Math.min(4 * left, MAX_WINDOW); window *= 4) {
    const starts = new Map<string, number>();
    for (let start = Math.min(newFrom + window, after.length - RUN); start >= newFrom; start--)
      starts.set(runAt(after, start), start);
    let best: LineChange | undefined;
    for (let to = from; to <= Math.min(from + window, before.length - RUN); to++) {
      const newTo = starts.get(runAt(before, to));
      if (newTo !== undefined && (!best || to + newTo < best.to + best.newTo)) best = { from, to, newFrom, newTo };
    }
    if (best) return best;
  }
  return { from, to: before.length, newFrom, newTo: after.length };
}
