import { FileJackError, invalid } from '../../errors.js';
import type { Plan } from '../plan.js';
import { planMkdir } from './mkdir.js';
import { planEdit } from './patch.js';
import { planRemove } from './remove.js';
import { OVERWRITE_ADVICE, planCopy, planMove } from './transfer.js';
import { planWrite } from './write.js';

export const BATCH_OPS = ['write', 'edit', 'move', 'copy', 'delete', 'mkdir'] as const;

export interface BatchChange {
  op: (typeof BATCH_OPS)[number];
  path: string;
  to?: string | undefined;
  content?: string | undefined;
  old_text?: string | undefined;
  new_text?: string | undefined;
}

type Field = 'to' | 'content' | 'old_text' | 'new_text';

const FIELDS: Record<BatchChange['op'], Field[]> = {
  write: ['content'],
  edit: ['old_text', 'new_text'],
  move: ['to'],
  copy: ['to'],
  delete: [],
  mkdir: [],
};

export async function planBatch(plan: Plan, changes: readonly BatchChange[]): Promise<void> {
  for (const [index, change] of changes.entries()) {
    try {
      await planOne(plan, change);
    } catch (error) {
      if (!(error instanceof FileJackError)) throw error;
      const resolution = error.resolution.replace(
        OVERWRITE_ADVICE,
        'Or, if it may go, delete it in an earlier change.',
      );
      throw new FileJackError(
        error.code,
        `Change ${index + 1} (${change.op}) failed, so none was applied. ${error.message}`,
        resolution,
      );
    }
    if (plan.job.due) await plan.job.pause();
  }
}

function planOne(plan: Plan, change: BatchChange): unknown {
  const needed = FIELDS[change.op];
  const wrong = Object.values(FIELDS)
    .flat()
    .find((field) => (needed.includes(field) ? change[field] === undefined : change[field]));
  if (wrong)
    throw invalid(
      `It ${needed.includes(wrong) ? 'needs' : 'does not take'} '${wrong}'.`,
      `Give op, ${['path', ...needed].join(', ')}.`,
    );
  const { path, to = '', content = '', old_text = '', new_text = '' } = change;
  switch (change.op) {
    case 'write':
      return planWrite(plan, path, content);
    case 'edit':
      return planEdit(plan, path, { edits: [{ old_text, new_text }] });
    case 'move':
      return planMove(plan, path, to);
    case 'copy':
      return planCopy(plan, path, to);
    case 'delete':
      return planRemove(plan, path, { recursive: true });
    case 'mkdir':
      return planMkdir(plan, path);
  }
}

export function targetsOf(changes: readonly BatchChange[]): string[] {
  return changes.flatMap(({ path, to }) => (to ? [path, to] : [path]));
}
