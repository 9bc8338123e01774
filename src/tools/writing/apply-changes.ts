import * as z from 'zod';
import { BATCH_OPS, batchRequest } from '../../changes/ops/batch.js';
import { changeAndShow } from '../change-report.js';
import { common, defineTool, flag, optionalText } from '../tool.js';
import { edit } from './edit-file.js';

const change = z.object({
  op: z.enum(BATCH_OPS),
  path: common.path,
  to: optionalText(),
  content: optionalText(),
  old_text: optionalText(),
  new_text: optionalText(),
  replace_all: flag(),
  edits: z.array(edit).max(1000).optional(),
  patch: optionalText(),
  encoding: optionalText(),
  executable: flag(),
  if_hash: optionalText(),
  overwrite: flag(),
  recursive: flag(),
  permanent: flag(),
});

export const applyChangesTool = defineTool({
  name: 'apply_changes',
  description:
    'Make several changes, all or none, with one undo. Give patch, or changes: steps in order, each with the options of its own tool. delete takes a folder with its content.',
  effect: 'change',
  arguments: {
    changes: z.array(change).max(10_000).optional(),
    patch: optionalText('A git diff or "*** Begin Patch" of any files'),
    dry_run: common.dry_run,
    cursor: common.cursor,
  },
  run: (args, context) => changeAndShow(context, batchRequest(args), 'summary'),
});
