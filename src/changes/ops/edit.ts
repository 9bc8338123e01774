import { basename } from 'node:path';
import { FileJackError, invalid } from '../../errors.js';
import type { Place } from '../../fence/place.js';
import { Draft } from '../../text/draft.js';
import { applyEdit, type Edit } from '../../text/edits.js';
import { inMemory } from '../../text/encoding.js';
import { formatSize } from '../../text/format.js';
import { applyPatch, namesInPatch } from '../../text/patch.js';
import { fromBuffer, toBuffer } from '../content.js';
import type { Plan } from '../plan.js';
import { checkHash, editableEncoding, writableFile } from './write.js';

export interface EditOptions {
  /** Each sees the result of those before it. */
  edits?: readonly Edit[] | undefined;
  /** A unified diff of this file. */
  patch?: string | undefined;
  if_hash?: string | undefined;
}

export const MAX_EDIT_BYTES = 128 << 20;

export async function planEdit(plan: Plan, path: string, { edits = [], patch, if_hash }: EditOptions): Promise<void> {
  const place = plan.locate(path);
  if (edits.length > 0 === Boolean(patch)) {
    throw invalid('Give either edits or patch, and not both.', 'Pass edits: [{"old_text": "...", "new_text": "..."}].');
  }
  const onDisk = await writableFile(plan, place);
  checkEditableSize(place, onDisk.content.size);
  const before = toBuffer(onDisk.content);
  const file = { ...onDisk, content: fromBuffer(before) };
  await checkHash(plan, place, file.content, if_hash);
  const draft = new Draft(before, await editableEncoding(plan, place, inMemory(before)));
  if (patch) applyPatch(draft, patch, place.shown);
  const named = namesInPatch(patch ?? '');
  if (named.length > 0 && !named.includes(basename(place.path)) && !named.includes(basename(path))) {
    plan.notes.add(`the patch names "${named[0]}", but was applied to "${place.shown}"`);
  }
  for (const [index, edit] of edits.entries()) {
    applyEdit(draft, edit, edits.length > 1 ? `${place.shown}, edit ${index + 1}` : place.shown);
    checkEditableSize(place, draft.length);
    if (plan.job.due) await plan.job.pause();
  }
  const after = draft.bytes();
  if (!after.equals(before)) plan.rewrite(place, file, fromBuffer(after));
}

export function checkEditableSize(place: Pick<Place, 'workspace' | 'shown'>, size: number): void {
  place.workspace.policy.checkSize(size, place.shown);
  if (size <= MAX_EDIT_BYTES) return;
  const message = `"${place.shown}" is, or would be, ${formatSize(size)}; text is edited up to ${formatSize(MAX_EDIT_BYTES)}.`;
  throw new FileJackError('TOO_LARGE', message, 'Use append_file, or ask the user to split the file.');
}
