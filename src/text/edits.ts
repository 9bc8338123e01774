import { FileJackError, invalid } from '../errors.js';
import type { Draft } from './draft.js';
import { someOf } from './format.js';
import { lineNumbersAt } from './lines.js';
import { nearMiss } from './near-miss.js';

export interface Edit {
  old_text: string;
  new_text: string;
  replace_all?: boolean | undefined;
}

const MAX_LISTED_MATCHES = 100;
const MAX_GROWTH_BYTES = 256 << 20;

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
  const lines = [...new Set(draft.linesOnDisk(lineNumbersAt(draft.flat, offsets)))];
  const times = offsets.length >= MAX_LISTED_MATCHES ? `${MAX_LISTED_MATCHES} or more` : offsets.length;
  const list = lines.length === 2 ? lines.join(' and ') : someOf(lines);
  return invalid(`${subject} matches ${times} times, at ${lines.length === 1 ? 'line' : 'lines'} ${list}.`, resolution);
}

export function notFound(draft: Draft, wanted: string, subject: string): FileJackError {
  const plain = wanted.replace(/\r\n?/g, '\n');
  if (draft.wasOnDisk(wanted))
    return invalid(
      `${subject} is in the file, but an earlier edit of this call has changed it.`,
      'Match the text as that edit leaves it, or join the two edits.',
    );
  const miss = nearMiss(draft.decode(draft.flat), plain);
  if (!miss) return invalid(`${subject} was not found.`, 'Read the file again and copy the text exactly.');
  const [line] = draft.linesOnDisk([miss.line + 1]);
  return invalid(
    `${subject} was not found. ${miss.difference ? `${miss.difference}. ` : ''}The nearest text is at line ${line}:\n${miss.text.toWellFormed()}`,
    'Copy the text exactly, with its indentation.',
  );
}
