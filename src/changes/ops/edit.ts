import { formatOf } from '../../documents/recognition.js';
import { FileJackError, hasCode, invalid } from '../../errors.js';
import type { Place } from '../../fence/place.js';
import { Draft } from '../../text/draft.js';
import { applyEdit, type Edit } from '../../text/edits.js';
import { inMemory } from '../../text/encoding.js';
import { formatSize } from '../../text/format.js';
import { fromBuffer, fromDisk, toBuffer } from '../content.js';
import type { Plan } from '../plan.js';
import type { FileItem } from '../steps.js';
import { editSources, patchSources } from './embedded.js';
import { checkHash, editableEncoding, modeFor, type WriteOptions, writableFile } from './write.js';

export const MAX_EDIT_BYTES = 128 << 20;

export type DraftOptions = Pick<WriteOptions, 'if_hash' | 'encoding'>;

/** Each edit sees the result of those before it. */
export function planEdits(plan: Plan, place: Place, edits: readonly Edit[], options: DraftOptions = {}): Promise<void> {
  return planDraft(plan, place, options, async (draft) => {
    for (const [index, edit] of edits.entries()) {
      applyEdit(draft, edit, edits.length > 1 ? `${place.shown}, edit ${index + 1}` : place.shown);
      checkEditableSize(place, draft.length);
      if (plan.job.due) await plan.job.pause();
    }
  });
}

/**
 * Lets `change` work on a file's text, and plans to save the result if it differs. For a notebook, that is the text of
 * its cells unless `isRaw` or an encoding is given.
 */
export async function planDraft(
  plan: Plan,
  place: Place,
  { executable, isRaw, isPatch, ...options }: WriteOptions & { isRaw?: boolean; isPatch?: boolean },
  change: (draft: Draft) => void | Promise<void>,
): Promise<void> {
  const { file, draft, before } = await openDraft(plan, place, options);
  const format = formatOf(place.path, inMemory(before));
  const embedded = isRaw || options.encoding ? undefined : format?.embedded?.(before);
  try {
    if (!embedded) await change(draft);
  } catch (error) {
    if (!format?.loadReader || !hasCode(error, 'INVALID_PARAMS')) throw error;
    const advice = `Edits match the raw text of this ${format.name} file, which read_file gives with encoding "utf-8".`;
    throw invalid(error.message, `${error.resolution} ${advice}`);
  }
  const [after, mode] = [
    embedded ? await (isPatch ? patchSources : editSources)(embedded, change) : draft.bytes(),
    modeFor(file, executable),
  ];
  if (!after.equals(before) || mode !== file.mode) plan.rewrite(place, file, fromBuffer(after), { mode });
}

export async function openDraft(
  plan: Plan,
  place: Place,
  { if_hash, encoding }: DraftOptions,
): Promise<{ file: FileItem; draft: Draft; before: Buffer }> {
  const onDisk = await writableFile(plan, place);
  checkEditableSize(place, onDisk.content.size);
  const before = toBuffer(onDisk.content);
  const file = { ...onDisk, content: fromBuffer(before) };
  await checkHash(plan, place, file.content, if_hash);
  const { disk } = plan.workspace;
  const source = plan.view.sourceOf(place.path);
  const saved = (): Buffer => {
    const entry = source === undefined ? undefined : disk.stat(source);
    const bytes =
      source !== undefined && entry && entry.size <= MAX_EDIT_BYTES ? toBuffer(fromDisk(disk, source, entry)) : before;
    return plan.workspace.policy.isSecretContent(source ?? '', inMemory(bytes)) ? before : bytes;
  };
  return {
    file,
    before,
    draft: new Draft(before, await editableEncoding(plan, place, inMemory(before), { label: encoding }), saved),
  };
}

export function checkEditableSize(place: Pick<Place, 'workspace' | 'shown'>, size: number): void {
  place.workspace.policy.checkSize(size, place.shown);
  if (size <= MAX_EDIT_BYTES) return;
  const message = `"${place.shown}" is, or would be, ${formatSize(size)}; text is edited up to ${formatSize(MAX_EDIT_BYTES)}.`;
  throw new FileJackError('TOO_LARGE', message, 'Use append_file, or ask the user to split the file.');
}
