import { invalid } from '../errors.js';
import type { Draft } from './draft.js';
import { ambiguous, notFound } from './edits.js';

interface Hunk {
  /** The first old line, or for a pure insertion the line that it comes before. */
  line: number | undefined;
  /** How many old lines the header announced. */
  announced: number;
  old: string;
  next: string;
}

const HOW =
  'Send a unified diff of one file: "@@ -12,3 +12,4 @@" lines, each followed by lines that start with " ", "-" or "+".';
const MAX_HUNKS = 1000;
const MAX_MATCHES = 100;

/** Models miscount the lines in hunk headers, which diff libraries refuse; here only the hunks' text counts. */
function parsePatch(patch: string): Hunk[] {
  const lines = patch.split(/\r?\n/);
  while (lines.at(-1) === '' || lines.at(-1) === '```') lines.pop();
  const hunks: Hunk[] = [];
  let previous = '';
  for (const [index, line] of lines.entries()) {
    const hunk = hunks.at(-1);
    const mark = line[0] ?? ' ';
    const looksLikeHeader =
      line.startsWith('--- ') && lines[index + 1]?.startsWith('+++ ') && lines[index + 2]?.startsWith('@@');
    if (line.startsWith('@@')) {
      const [, start, length = '1'] = /^@@ -(\d+)(?:,(\d+))?/.exec(line) ?? [];
      const first = start === undefined ? undefined : Number(start) + Number(length === '0');
      hunks.push({ line: first, announced: Number(length), old: '', next: '' });
    } else if (!hunk) {
      continue;
    } else if (line.startsWith('diff ') || (looksLikeHeader && hunk.old.split('\n').length !== hunk.announced)) {
      throw invalid('The patch changes more than one file.', 'Send one patch for each file, or use apply_changes.');
    } else if (mark === '\\') {
      if (previous !== '+') hunk.old = hunk.old.replace(/\n$/, '');
      if (previous !== '-') hunk.next = hunk.next.replace(/\n$/, '');
    } else if (' -+'.includes(mark)) {
      if (mark !== '+') hunk.old += `${line.slice(1)}\n`;
      if (mark !== '-') hunk.next += `${line.slice(1)}\n`;
    } else {
      throw invalid(`Line ${index + 1} of the patch does not start with " ", "-" or "+".`, HOW);
    }
    previous = mark;
  }
  if (hunks.length === 0) throw invalid('The patch has no hunks.', HOW);
  if (hunks.length > MAX_HUNKS) throw invalid(`The patch has more than ${MAX_HUNKS} hunks.`, 'Send it in parts.');
  return hunks;
}

/** Each hunk goes at the line that it names or else at the one place where it matches. There is no fuzz. */
export function applyPatch(draft: Draft, patch: string, label: string): void {
  let shift = 0;
  for (const [index, hunk] of parsePatch(patch).entries()) {
    const stated = hunk.line === undefined ? undefined : offsetOfLine(draft.flat, hunk.line + shift);
    applyHunk(draft, hunk, stated, `${label}: hunk ${index + 1}`);
    shift += hunk.next.split('\n').length - hunk.old.split('\n').length;
  }
}

function applyHunk(draft: Draft, hunk: Hunk, stated: number | undefined, subject: string): void {
  const { flat } = draft;
  const startsLine = (offset: number): boolean => offset === 0 || flat[offset - 1] === '\n';
  if (hunk.old === '') {
    if (stated === undefined) throw invalid(`${subject} has no context lines, and no line number in the file.`, HOW);
    draft.splice([stated], 0, startsLine(stated) ? hunk.next : `\n${hunk.next.replace(/\n$/, '')}`);
    return;
  }
  const needle = draft.needle(hunk.old);
  const fits = (offset: number): boolean =>
    startsLine(offset) && (needle.endsWith('\n') || offset + needle.length === flat.length);
  const offsets = stated !== undefined && flat.startsWith(needle, stated) && fits(stated) ? [stated] : [];
  for (const offset of offsets.length === 0 ? draft.find(needle) : []) {
    if (fits(offset) && offsets.push(offset) === MAX_MATCHES) break;
  }
  if (offsets.length > 1)
    throw ambiguous(draft, offsets, subject, 'Correct the line number in its header, or add context lines.');
  if (offsets.length === 1) {
    draft.splice(offsets, needle.length, hunk.next);
  } else if (needle.endsWith('\n') && `\n${flat}\n`.endsWith(`\n${needle}`)) {
    // The file has no final newline, and the patch did not say so.
    draft.splice([flat.length - needle.length + 1], needle.length - 1, hunk.next.replace(/\n$/, ''));
  } else throw notFound(draft, hunk.old.replace(/\n$/, ''), subject);
}

function offsetOfLine(text: string, line: number): number | undefined {
  let offset = 0;
  for (let current = 1; current < line; current++) {
    if (offset === text.length) return undefined;
    offset = text.indexOf('\n', offset) + 1 || text.length;
  }
  return offset;
}
