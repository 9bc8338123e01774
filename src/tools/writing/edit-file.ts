import * as z from 'zod';
import { editRequest } from '../../changes/requests.js';
import { changeAndShow } from '../change-report.js';
import { common, defineTool, flag, optionalText, text } from '../tool.js';

export const edit = z.object({ old_text: text(), new_text: text(), replace_all: flag() });

export const editFileTool = defineTool({
  name: 'edit_file',
  description:
    'Change parts of a text file, all or none, keeping its encoding and line endings. Give edits or patch. Replies with the diff.',
  effect: 'change',
  arguments: {
    path: common.path,
    edits: z.array(edit).max(1000).describe('Applied in order; old_text must occur once, exactly').optional(),
    patch: optionalText('A unified diff'),
    encoding: optionalText(),
    dry_run: common.dry_run,
    if_hash: common.if_hash,
    cursor: common.cursor,
  },
  run: (args, context) => changeAndShow(context, editRequest(args), 'diff'),
});
