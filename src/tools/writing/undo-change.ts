import { idRequired, undo } from '../../changes/history.js';
import { showSteps, showStored } from '../change-report.js';
import { common, defineTool, optionalText } from '../tool.js';

export const undoChangeTool = defineTool({
  name: 'undo_change',
  description:
    'Undo a change made by any writing tool. It refuses if the files have changed since. An undo can be undone too.',
  effect: 'change',
  arguments: { id: optionalText('Default: your latest change; call again to go further back'), cursor: common.cursor },
  async run({ id }, context) {
    const { own, store, workspace, job, page } = context;
    if (page.from) return showStored(context, page.from.mark ?? '', 'summary');
    if (!own && !id) throw idRequired();
    const outcome = await (own ? own.undo(workspace, id || undefined, job) : undo(store, workspace, id ?? '', job));
    page.changeId = outcome.id;
    page.note(`undid ${outcome.result.tool} ${outcome.result.id}`, ...outcome.notes);
    await showSteps(context, outcome.steps, 'summary', outcome.id);
  },
});
