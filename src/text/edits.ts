import { distance } from 'fastest-levenshtein';
import { FileJackError, invalid } from '../errors.js';
import type { Draft } from './draft.js';
import { someOf } from './format.js';
import { lineNumbersAt } from './lines.js';

export interface Edit {
  old_text: string;
  new_text: string;
  replace_all?: boolean | undefined;
}

const MAX_LISTED_MATCHES = 100;
const MAX_GROWTH_BYTES = 256 << 20;
const MISS = { lines: 12, lineChars: 160, searchedLines: 100_000 };

/** Applies one literal edit, or refuses it. It never guesses. `label` names the edit in errors. */
export function applyEdit(draft: Draft, edit: Edit, label: string): void {
  if (edit.old_text === '') {
    throw invalid(`${label}: old_text is empty.`, 'Give the text to replace. To add text at the end, use append_file.');
  }
  const needle = draft.needle(edit.old_text);
  const offsets: number[] = [];
  for (const offset of draft.find(needle)) {
    const overlaps = offset < (offsets.at(-1) ?? Number.NEGATIVE_INFINITY) + needle.length;
    if (!(edit.replace_all && overlaps)) offsets.push(offset);
    if (!edit.replace_all && offsets.length === MAX_LISTED_MATCHES) break;
  }
  if (offsets.length === 0) throw notFound(draft, edit.old_text, `${label}: old_text`);
  if (offsets.length > 1 && !edit.replace_all) {
    throw ambiguous(
      draft,
      offsets,
      `${label}: old_text`,
      'Add nearby lines to old_text until it is unique, or set replace_all.',
    );
  }
  checkGrowth(offsets.length * (edit.new_text.length - edit.old_text.length));
  const changesOnlyEndings = edit.old_text !== edit.new_text && needle === draft.needle(edit.new_text);
  draft.splice(offsets, needle.length, edit.new_text, changesOnlyEndings);
}

export function checkGrowth(bytes: number): void {
  if (bytes > MAX_GROWTH_BYTES) {
    throw new FileJackError(
      'TOO_LARGE',
      'The replacements would grow one file by more than 256 MiB.',
      'Match fewer places.',
    );
  }
}

export function ambiguous(draft: Draft, offsets: number[], subject: string, resolution: string): FileJackError {
  const lines = [...new Set(lineNumbersAt(draft.flat, offsets))];
  const times = offsets.length >= MAX_LISTED_MATCHES ? `${MAX_LISTED_MATCHES} or more` : offsets.length;
  const list = lines.length === 2 ? lines.join(' and ') : someOf(lines);
  return invalid(`${subject} matches ${times} times, at ${lines.length === 1 ? 'line' : 'lines'} ${list}.`, resolution);
}

export function notFound(draft: Draft, wanted: string, subject: string): FileJackError {
  const lines = draft.decode(draft.flat).split('\n', MISS.searchedLines);
  const wantedLines = wanted.split(/\r?\n/, MISS.lines);
  const start = nearestLines(lines, wantedLines);
  if (start === undefined)
    return invalid(`${subject} was not found.`, 'Read the file again and copy the text exactly.');
  const shown = lines.slice(start, start + wantedLines.length).map((line) => line.slice(0, MISS.lineChars));
  return invalid(
    `${subject} was not found. The nearest text is at line ${start + 1}:\n${shown.join('\n').toWellFormed()}`,
    'Copy the text exactly, with its indentation.',
  );
}

/** Where the run of lines most like `wanted` starts, if any is much like it. */
function nearestLines(lines: string[], wanted: string[]): number | undefined {
  const essence = (line = ''): string => line.trim().slice(0, MISS.lineChars);
  const goal = wanted.map(essence);
  const key = goal.reduce((longest, line, index) => (line.length > (goal[longest]?.length ?? 0) ? index : longest), 0);
  const keyText = goal[key] ?? '';
  let best: number | undefined;
  let bestCost = goal.join('').length / 2;
  for (let start = 0; start + key < lines.length && bestCost > 0; start++) {
    const line = essence(lines[start + key]);
    const holdsKey = line.includes(keyText);
    if (
      !holdsKey &&
      (Math.abs(line.length - keyText.length) > bestCost || distance(line, keyText) > keyText.length / 2)
    )
      continue;
    const cost = goal.reduce((sum, text, index) => {
      const other = essence(lines[start + index]);
      return sum + (other.includes(text) ? 0 : distance(text, other));
    }, 0);
    if (cost < bestCost) [best, bestCost] = [start, cost];
  }
  return best;
}
