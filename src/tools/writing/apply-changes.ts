import * as z from 'zod';
import { BATCH_OPS, planBatch, targetsOf } from '../../changes/ops/batch.js';
import { changeAndShow } from '../change-report.js';
import { common, defineTool, optionalText } from '../tool.js';

const change = z.object({
  op: z.enum(BATCH_OPS),
  path: common.path,
  to: optionalText('For move and copy'),
  content: optionalText('For write'),
  old_text: optionalText('For edit'),
  new_text: optionalText('For edit'),
});

export const applyChangesTool = defineTool({
  name: 'apply_changes',
  description:
    'Make several changes in order, all or none, with one undo. Parents are created; delete takes a folder with its content.',
  effect: 'change',
  arguments: { changes: z.array(change).min(1).max(10_000), dry_run: common.dry_run, cursor: common.cursor },
  run: ({ changes, dry_run }, context) =>
    changeAndShow(
      context,
      { targets: targetsOf(changes), dryRun: dry_run, build: (plan) => planBatch(plan, changes) },
      'summary',
    ),
});
