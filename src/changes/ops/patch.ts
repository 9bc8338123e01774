import { basename } from 'node:path';
import { FileJackError, invalid, unlessRefused } from '../../errors.js';
import type { Place } from '../../fence/place.js';
import type { Edit } from '../../text/edits.js';
import { applyHunks } from '../../text/patch.js';
import { type FilePatch, parsePatch } from '../../text/patch-format.js';
import type { Plan } from '../plan.js';
import { type DraftOptions, openDraft, planDraft, planEdits } from './edit.js';
import { planRemove } from './remove.js';
import { checkHash, modeFor, planWrite, writableFile } from './write.js';

export interface EditOptions extends DraftOptions {
  /** Each sees the result of those before it. */
  edits?: readonly Edit[] | undefined;
  /** A unified diff of this file. */
  patch?: string | undefined;
}

const EXECUTABLE: Record<string, boolean> = { 100644: false, 100664: false, 100755: true };

/** Edits or a patch, for one file. */
export async function planEdit(
  plan: Plan,
  path: string,
  { edits = [], patch, if_hash, encoding }: EditOptions,
): Promise<void> {
  const place = plan.locate(path);
  if (edits.length > 0 === Boolean(patch)) {
    throw invalid('Give either edits or patch, and not both.', 'Pass edits: [{"old_text": "...", "new_text": "..."}].');
  }
  if (!patch) return planEdits(plan, place, edits, { if_hash, encoding });
  const [file, ...others] = parsePatch(patch) as [FilePatch];
  if (others.length > 0 || file.to !== undefined) {
    const what =
      others.length > 0 ? 'changes more than one file' : `${file.action === 'copy' ? 'copies' : 'renames'} a file`;
    throw invalid(`The patch ${what}. Nothing was changed.`, 'Give it to apply_changes, as patch.');
  }
  expectSameFile(plan, place, file);
  await planFilePatch(plan, path, file, { if_hash, encoding });
}

/** Headers such as "--- original" name no file, but one that names another file of the tree is not overruled. */
function expectSameFile(plan: Plan, place: Place, { names, action }: FilePatch): void {
  const spellings = [place.path, place.shown].map((path) => `/${plan.workspace.paths.withSlashes(path)}`);
  const leadsTo = (name: string): Place | undefined => unlessRefused(() => plan.locate(name, { intent: 'read' }));
  const isIt = (name: string): boolean =>
    spellings.some((path) => path.endsWith(`/${name}`)) || leadsTo(name)?.path === place.path;
  if (names.length === 0 || names.some(isIt)) return;
  const hasItsName = names.some((name) => basename(name) === basename(place.path));
  if (names.some((name) => leadsTo(name)?.entry) || (action !== 'update' && !hasItsName))
    throw invalid(`The patch is for "${names[0]}", not for "${place.shown}".`, 'Correct the path, or the header.');
  if (!hasItsName) plan.notes.add(`the patch names "${names[0]}", but was applied to "${place.shown}"`);
}

/** One file's part of a patch, once any rename or copy has been planned. */
export async function planFilePatch(
  plan: Plan,
  path: string,
  file: FilePatch,
  options: DraftOptions = {},
): Promise<void> {
  const { if_hash } = options;
  const { action, hunks } = file;
  const odd = [file.oldMode, file.newMode].find((mode) => mode !== undefined && !(mode in EXECUTABLE));
  if (odd)
    throw new FileJackError(
      'UNSUPPORTED',
      `The patch gives "${path}" the mode ${odd}, which is no regular file's.`,
      'Leave it out.',
    );
  const executable = EXECUTABLE[file.newMode ?? ''];
  const place = plan.locate(path);
  if (action === 'create') {
    if (place.entry)
      throw new FileJackError(
        'ALREADY_EXISTS',
        `The patch creates "${place.shown}", which already exists.`,
        'Patch its present text, or replace it with write_file.',
      );
    await planWrite(plan, path, newText(file), { ...options, executable });
  } else if (action === 'delete') {
    if (hunks.length === 0) await checkHash(plan, place, (await writableFile(plan, place)).content, if_hash);
    else await expectEmptied(plan, place, file, options);
    await planRemove(plan, path, {}, 'file');
  } else if (hunks.length > 0) {
    // A diff that git made of a notebook is of its JSON, and not of its cells.
    const isRaw = hunks.every(({ old }) =>
      /^ +".*\\n",?\r?$|^ +"(?:source|cell_type|metadata|outputs|execution_count|nbformat\w*|name|version)": /m.test(
        old,
      ),
    );
    await planDraft(plan, place, { ...options, executable, isRaw, isPatch: true }, (draft) =>
      applyHunks(draft, hunks, place.shown),
    );
  } else if (executable !== undefined) {
    const current = await writableFile(plan, place);
    await checkHash(plan, place, current.content, if_hash);
    const mode = modeFor(current, executable);
    if (mode !== current.mode) plan.rewrite(place, current, current.content, { mode });
  }
}

function newText({ hunks, names }: FilePatch): string {
  if (hunks.some(({ old }) => old !== ''))
    throw invalid(`The patch creates "${names[0]}", yet expects text in it.`, 'Start each of its lines with "+".');
  return hunks.map(({ next }) => next).join('');
}

async function expectEmptied(plan: Plan, place: Place, { hunks }: FilePatch, options: DraftOptions): Promise<void> {
  const { draft } = await openDraft(plan, place, options);
  applyHunks(draft, hunks, place.shown);
  if (draft.length > 0)
    throw invalid(
      `The patch deletes "${place.shown}", but the file has lines that it does not list.`,
      'Read the file again, or use delete_file.',
    );
}
