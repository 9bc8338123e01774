import { crc32 } from 'node:zlib';
import { describe, summarise } from '../changes/describe.js';
import { visibleChange } from '../changes/history.js';
import type { Step } from '../changes/steps.js';
import type { NetChange } from '../changes/undo/net-change.js';
import { FileJackError, hasCode, staleCursor } from '../errors.js';
import { withWindows } from '../text/diff.js';
import type { ToolContext, ToolRequest } from './context.js';

export type Detail = 'diff' | 'summary';

export const DRY_RUN = 'dry run: nothing was changed';

/** Pages steps. The cursor carries the id of a change that was made, so that following it cannot make it again. */
export async function showSteps(
  { workspace, page, job }: ToolContext,
  steps: readonly Step[],
  detail: Detail,
  id: string | undefined,
): Promise<void> {
  for (let index = page.from?.index ?? 0; index < steps.length; index++) {
    const step = steps[index] as Step;
    const text = detail === 'diff' ? withWindows(await describe(workspace, step)) : summarise(workspace, step);
    if (!page.add(text, { index, mark: id })) return;
    // A change that has been made is reported even if the call was cancelled meanwhile.
    if (job.due && !job.signal?.aborted) await job.pause();
  }
}

export async function showStored(context: ToolContext, id: string, detail: Detail): Promise<void> {
  try {
    await showSteps(context, visibleChange(context.store, context.workspace, id).steps, detail, id);
  } catch (error) {
    // The usual advice for a stale cursor, to call again without it, would make the change a second time.
    if (!context.page.from || !hasCode(error, 'CONFLICT', 'NOT_FOUND')) throw error;
    throw new FileJackError(
      'NOT_FOUND',
      `Change ${id} was made, but the rest of its report is not in the undo store.`,
      'Do not repeat the change. Read the files to see the result.',
    );
  }
}

/** Pages a summary and then its diff. A later page works the change out again, and must find the same summary. */
export async function showNet({ page, job }: ToolContext, { summary, diffs }: NetChange, none: string): Promise<void> {
  const mark = crc32(summary.join('')).toString(36);
  if (page.from && page.from.mark !== mark) throw staleCursor('The net change');
  if (summary.length === 0) page.add(none);
  for (let index = page.from?.index ?? 0; index < summary.length + diffs.length; index++) {
    const text = summary[index] ?? `${index === summary.length ? '\n' : ''}${await diffs[index - summary.length]?.()}`;
    if (!page.add(text, { index, mark })) return;
    if (job.due) await job.pause();
  }
}

/** Makes a change and shows its steps; given the cursor of a change already made, only shows more of them. */
export async function changeAndShow(
  context: ToolContext,
  request: ToolRequest<unknown>,
  detail: Detail,
): Promise<void> {
  const { page } = context;
  if (page.from && !request.dryRun) return showStored(context, page.from.mark ?? '', detail);
  const { id, steps } = await context.change(request);
  if (request.dryRun) page.note(DRY_RUN);
  if (steps.length === 0) page.add('Nothing to change: the files are already as asked.');
  await showSteps(context, steps, request.dryRun ? 'diff' : detail, id);
}
