import { invalid } from '../errors.js';
import type { Draft } from './draft.js';
import { ambiguous, notFound } from './edits.js';
import { lineNumbersAt } from './lines.js';
import { type Hunk, PATCH_ADVICE } from './patch-format.js';

/** Offsets in a draft: where a hunk may start, and where its first change must have begun. */
type Stretch = [from: number, to: number];

const MAX_MATCHES = 100;
const BOM = '\ufeff';

/** Each hunk goes at the line that it names, or else at the one place where it matches. There is no fuzz. */
export function applyHunks(draft: Draft, hunks: readonly Hunk[], label: string): void {
  let previousEnd = 0;
  for (const [index, hunk] of hunks.entries()) {
    // Hunks may come in any order; only those already applied above this one have moved it.
    const shift = hunks
      .slice(0, index)
      .reduce((sum, { line = 0, growth }) => (line <= (hunk.line ?? 0) ? sum + growth : sum), 0);
    const stated = hunk.line === undefined ? undefined : offsetOfLine(draft.flat, hunk.line + shift);
    previousEnd = applyHunk(draft, withoutBom(draft, hunk), stated, previousEnd, `${label}: hunk ${index + 1}`);
  }
}

/** To git, a byte order mark is part of the first line. */
function withoutBom(draft: Draft, hunk: Hunk): Hunk {
  const [had, has] = [hunk.old.startsWith(BOM), hunk.next.startsWith(BOM)];
  if (hunk.line !== 1 || (had ? !draft.hasBom : !has)) return hunk;
  draft.setBom(has);
  return { ...hunk, old: hunk.old.slice(Number(had)), next: hunk.next.slice(Number(has)) };
}

/** Gives the offset at which the new text ends. */
function applyHunk(draft: Draft, hunk: Hunk, stated: number | undefined, previousEnd: number, subject: string): number {
  const { flat } = draft;
  const startsLine = (offset: number): boolean => offset === 0 || flat[offset - 1] === '\n';
  const splice = (offset: number, old: string, next: string): number => {
    const { length } = draft.needle(old);
    // A hunk that has the file's own line endings means those that it gives its new lines.
    const isExact = (old.includes('\n') || next.includes('\r')) && draft.holdsExactly(offset, old);
    draft.splice([offset], length, next, isExact);
    return offset + draft.needle(next).length;
  };
  if (hunk.old === '') {
    const at = hunk.isAtEnd || flat === '' ? flat.length : stated;
    if (hunk.anchors.length > 0 && hunk.line === undefined) stretchesOf(draft, hunk, subject);
    if (at === undefined)
      throw invalid(`${subject} has no context lines, and no line number in the file.`, PATCH_ADVICE);
    return splice(at, '', startsLine(at) ? hunk.next : `\n${hunk.next.replace(/\r?\n$/, '')}`);
  }
  const needle = draft.needle(hunk.old);
  // Where the hunk would start if it ends the file, and the patch failed to say that there is no final newline.
  const unterminated =
    !flat.endsWith('\n') && needle.endsWith('\n') && needle !== '\n' && flat.endsWith(needle.slice(0, -1));
  const tail = unterminated ? flat.length - needle.length + 1 : undefined;
  const mustEndFile = hunk.isAtEnd || !needle.endsWith('\n');
  const fits = (offset: number): boolean =>
    startsLine(offset) &&
    (offset === tail || (flat.startsWith(needle, offset) && (!mustEndFile || offset + needle.length === flat.length)));
  const offset =
    stated !== undefined && fits(stated)
      ? stated
      : onlyMatch(
          draft,
          hunk,
          [...draft.find(needle), ...(tail === undefined ? [] : [tail])].filter(fits),
          previousEnd,
          subject,
        );
  const trimmed = (text: string): string => (offset === tail ? text.replace(/\r?\n$/, '') : text);
  return splice(offset, trimmed(hunk.old), trimmed(hunk.next));
}

function onlyMatch(draft: Draft, hunk: Hunk, matches: number[], previousEnd: number, subject: string): number {
  const stretches = stretchesOf(draft, hunk, subject);
  if (matches.length === 0) throw notFound(draft, hunk.old.replace(/\r?\n$/, ''), subject);
  const [old, next] = [draft.needle(hunk.old), draft.needle(hunk.next)];
  let context = 0;
  while (context < old.length && old[context] === next[context]) context++;
  context = context === 0 ? 0 : old.lastIndexOf('\n', context - 1) + 1;
  // Lines may be added just where a block ends, but one that is changed must lie inside it.
  const reach = next.endsWith(old.slice(context)) ? context : context + 1;
  const anchored = matches.filter((at) => stretches.some(([from, to]) => at + context >= from && at + reach <= to));
  if (anchored.length === 0) {
    const [line] = draft.linesOnDisk(lineNumbersAt(draft.flat, matches));
    throw invalid(
      `${subject} matches at line ${line}, which is not under "${hunk.anchors.at(-1)}" as its @@ line says.`,
      'Correct the text after @@, or the lines of the hunk.',
    );
  }
  // Hunks with no line numbers come in the order of the file.
  const later = hunk.line === undefined ? anchored.filter((at) => at >= previousEnd) : [];
  const left = later.length > 0 ? later : anchored;
  if (left.length === 1) return left[0] as number;
  throw ambiguous(
    draft,
    left.slice(0, MAX_MATCHES),
    subject,
    'Correct the line number in its header, or add context lines.',
  );
}

/** Where the hunk's anchors allow it. Beside line numbers, an anchor is a remark that counts only if the file has it. */
function stretchesOf(draft: Draft, { anchors, line }: Hunk, subject: string): Stretch[] {
  const { flat } = draft;
  let stretches: Stretch[] = [[0, flat.length]];
  for (const anchor of anchors) {
    const needle = draft.needle(anchor);
    const holding = Array.from(draft.find(needle), (at) => flat.lastIndexOf('\n', at) + 1).filter((start) =>
      stretches.some(([from, to]) => start >= from && start < to),
    );
    const whole = holding.filter((start) => flat.slice(start, lineEnd(flat, start)).trim() === needle);
    const starts = [...new Set(whole.length > 0 ? whole : holding)].slice(0, MAX_MATCHES);
    if (starts.length > 0)
      stretches = starts.map((start) => [start, line === undefined ? blockEnd(flat, start) : flat.length]);
    else if (line === undefined) throw notFound(draft, anchor, `${subject}: the line "${anchor}" after @@`);
  }
  return stretches;
}

/** Where the indented block under a line ends, with its closing bracket. A line with no block reaches to the end. */
function blockEnd(text: string, start: number): number {
  const indentAt = (at: number): number => text.slice(at, lineEnd(text, at)).search(/\S/);
  const outer = indentAt(start);
  let isInside = false;
  for (let at = lineEnd(text, start); at < text.length; at = lineEnd(text, at)) {
    const indent = indentAt(at);
    // Brackets, comments, labels and preprocessor lines stand further left without ending anything.
    if (indent < 0 || /^\s*(?:[{}()\]#]|\/[/*]|end\b|\w+:\s*$)/.test(text.slice(at, lineEnd(text, at)))) continue;
    if (indent <= outer) return isInside ? at : text.length;
    isInside = true;
  }
  return text.length;
}

function lineEnd(text: string, start: number): number {
  return text.indexOf('\n', start) + 1 || text.length;
}

function offsetOfLine(text: string, line: number): number | undefined {
  let offset = 0;
  for (let current = 1; current < line; current++) {
    if (offset === text.length) return undefined;
    offset = lineEnd(text, offset);
  }
  return offset;
}
