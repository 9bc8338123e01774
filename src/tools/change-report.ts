import { crc32 } from 'node:zlib';
import { describe, summarise } from '../changes/describe.js';
import { visibleChange } from '../changes/history.js';
import type { Step } from '../changes/steps.js';
import type { NetChange } from '../changes/undo/net-change.js';
import { FileJackError, hasCode, staleCursor } from '../errors.js';
import type { Fields } from '../position.js';
import { withWindows } from '../text/diff.js';
import type { ToolContext, ToolRequest } from './context.js';

export type Detail = 'diff' | 'summary';

export const DRY_RUN = 'dry run: nothing was changed';

/** `changeId` is unset in a dry run. Otherwise later pages read the steps from the undo store. */
const STEP_POSITION = { step: 'number', isDiff: 'boolean', changeId: 'identity?' } as const satisfies Fields;
/** `index` runs through the summary's lines and then the diffs. `fingerprint` is a checksum of the summary. */
const NET_POSITION = { index: 'number', fingerprint: 'identity' } as const satisfies Fields;

export async function showSteps(
  { workspace, page, job }: ToolContext,
  steps: readonly Step[],
  detail: Detail,
  id: string | undefined,
): Promise<void> {
  const sink = page.open(STEP_POSITION);
  const isDiff = detail === 'diff';
  for (let index = sink.from?.step ?? 0; index < steps.length; index++) {
    const step = steps[index] as Step;
    const text = isDiff ? withWindows(await describe(workspace, step)) : summarise(workspace, step);
    if (!sink.add(text, { step: index, isDiff, changeId: id })) return;
    // A change that has been made is reported even if the call was cancelled meanwhile.
    if (job.due && !job.signal?.aborted) await job.pause();
  }
}

export async function showStored(context: ToolContext, id: string, detail: Detail): Promise<void> {
  try {
    await showSteps(context, visibleChange(context.store, context.workspace, id).steps, detail, id);
  } catch (error) {
    // The usual advice for a stale cursor, to call again without it, would make the change a second time.
    if (context.page.isFirst || !hasCode(error, 'CONFLICT', 'NOT_FOUND')) throw error;
    throw new FileJackError(
      'NOT_FOUND',
      `Change ${id} was made, but the rest of its report is not in the undo store.`,
      'Do not repeat the change. Read the files to see the result.',
    );
  }
}

/** A later page of the report on a change that has been made. */
export function continueReport(context: ToolContext): Promise<void> {
  const { changeId = '', isDiff } = context.page.open(STEP_POSITION).from ?? {};
  return showStored(context, changeId, isDiff ? 'diff' : 'summary');
}

/** Pages a summary and then its diff. A later page works the change out again, and must find the same summary. */
export async function showNet({ page, job }: ToolContext, { summary, diffs }: NetChange, none: string): Promise<void> {
  const { from, add } = page.open(NET_POSITION);
  const fingerprint = crc32(summary.join('')).toString(36);
  if (from && from.fingerprint !== fingerprint) throw staleCursor('The net change');
  if (summary.length === 0) page.answer(none);
  for (let index = from?.index ?? 0; index < summary.length + diffs.length; index++) {
    const text = summary[index] ?? `${index === summary.length ? '\n' : ''}${await diffs[index - summary.length]?.()}`;
    if (!add(text, { index, fingerprint })) return;
    if (job.due) await job.pause();
  }
}

export async function changeAndShow(
  context: ToolContext,
  request: ToolRequest<unknown>,
  detail: Detail,
): Promise<void> {
  const { page } = context;
  const { id, steps } = await context.change(request);
  if (request.dryRun) page.note(DRY_RUN);
  if (steps.length === 0) page.answer('Nothing to change: the files are already as asked.');
  await showSteps(context, steps, request.dryRun ? 'diff' : detail, id);
}
