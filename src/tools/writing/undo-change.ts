import { count } from '../../text/format.js';
import { DRY_RUN, showNet, showSteps } from '../change-report.js';
import { common, defineTool, optionalText } from '../tool.js';

const NOTHING = 'Nothing to undo: the files are as they were.';

export const undoChangeTool = defineTool({
  name: 'undo_change',
  description:
    'Undo a change, or with since all from a point on as one change. Later edits on other lines are kept. An undo can be undone too.',
  effect: 'change',
  arguments: {
    id: optionalText('Default: your latest change; call again to go further back'),
    since: common.since,
    dry_run: common.dry_run,
    cursor: common.cursor,
  },
  async run(args, context) {
    const { own, caller, workspace, job, page } = context;
    const { id, steps, notes, result } = await own.undo(workspace, args, caller, job);
    const [first] = result.headings;
    const what = args.since ? count(result.headings.length, 'change') : `${first?.tool} ${first?.id}`;
    page.changeId = id;
    page.note(result.preview ? `would undo ${what}` : id && `undid ${what}`, ...notes, result.preview && DRY_RUN);
    if (result.preview) return showNet(context, result.preview, NOTHING);
    if (steps.every((step) => 'isTransient' in step && step.isTransient)) page.answer(NOTHING);
    else await showSteps(context, steps, 'summary', id);
  },
});
