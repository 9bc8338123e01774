import { invalid } from '../errors.js';
import type { Draft } from './draft.js';
import { ambiguous, notFound } from './edits.js';

interface Hunk {
  /** The first old line, or for a pure insertion the line that it comes before. */
  line: number | undefined;
  /** How many old lines the header announced. */
  announced: number;
  /** Lines added, less lines removed. */
  growth: number;
  old: string;
  next: string;
}

const HOW =
  'Send a unified diff of one file: "@@ -12,3 +12,4 @@" lines, each followed by lines that start with " ", "-" or "+".';
/** What models put after the last hunk. */
const CLOSERS: unknown[] = ['', '```', '*** End Patch', '*** End of File'];
const MAX_HUNKS = 1000;
const MAX_MATCHES = 100;

/** The file names, without their folders, in the patch's header. */
export function namesInPatch(patch: string): string[] {
  const [header = ''] = patch.split(/^@@/m, 1);
  return Array.from(header.matchAll(/^(?:---|\+\+\+) (?:[^\t\r\n]*[\\/])?([^\t\r\n]+)/gm), ([, name = '']) => name);
}

/** Models miscount the lines in hunk headers, which diff libraries refuse; here only the hunks' text counts. */
function parsePatch(patch: string): Hunk[] {
  const lines = patch.split(/\r?\n/);
  while (CLOSERS.includes(lines.at(-1))) lines.pop();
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
      hunks.push({ line: first, announced: Number(length), growth: 0, old: '', next: '' });
    } else if (!hunk || (line === '' && lines[index + 1]?.startsWith('@@'))) {
      continue;
    } else if (line.startsWith('diff ') || (looksLikeHeader && hunk.old.split('\n').length !== hunk.announced)) {
      throw invalid('The patch changes more than one file.', 'Send one patch for each file, or use apply_changes.');
    } else if (mark === '\\') {
      if (previous !== '+') hunk.old = hunk.old.replace(/\n$/, '');
      if (previous !== '-') hunk.next = hunk.next.replace(/\n$/, '');
    } else if (' -+'.includes(mark)) {
      hunk.growth += Number(mark === '+') - Number(mark === '-');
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
  const hunks = parsePatch(patch);
  for (const [index, hunk] of hunks.entries()) {
    // Hunks may come in any order; only those already applied above this one have moved it.
    const shift = hunks
      .slice(0, index)
      .reduce((sum, { line = 0, growth }) => (line <= (hunk.line ?? 0) ? sum + growth : sum), 0);
    const stated = hunk.line === undefined ? undefined : offsetOfLine(draft.flat, hunk.line + shift);
    applyHunk(draft, hunk, stated, `${label}: hunk ${index + 1}`);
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
  // Where the hunk would start if it ends the file, and the patch failed to say that there is no final newline.
  const unterminated =
    !flat.endsWith('\n') && needle.endsWith('\n') && needle !== '\n' && flat.endsWith(needle.slice(0, -1));
  const tail = unterminated ? flat.length - needle.length + 1 : undefined;
  const fits = (offset: number): boolean =>
    startsLine(offset) &&
    (offset === tail ||
      (flat.startsWith(needle, offset) && (needle.endsWith('\n') || offset + needle.length === flat.length)));
  const offsets: number[] = [];
  if (stated !== undefined && fits(stated)) offsets.push(stated);
  else {
    for (const offset of draft.find(needle)) if (fits(offset) && offsets.push(offset) === MAX_MATCHES) break;
    if (tail !== undefined && fits(tail)) offsets.push(tail);
  }
  if (offsets.length === 0) throw notFound(draft, hunk.old.replace(/\n$/, ''), subject);
  if (offsets.length > 1)
    throw ambiguous(draft, offsets, subject, 'Correct the line number in its header, or add context lines.');
  if (offsets[0] === tail) draft.splice(offsets, needle.length - 1, hunk.next.replace(/\n$/, ''));
  else draft.splice(offsets, needle.length, hunk.next);
}

function offsetOfLine(text: string, line: number): number | undefined {
  let offset = 0;
  for (let current = 1; current < line; current++) {
    if (offset === text.length) return undefined;
    offset = text.indexOf('\n', offset) + 1 || text.length;
  }
  return offset;
}
