import { type ChangeSummary, changesIn } from '../../changes/history.js';
import { count, showName, someOf } from '../../text/format.js';
import { showStored } from '../change-report.js';
import { common, defineTool, optionalText } from '../tool.js';

export function formatChange(
  { id, time, tool, paths, undoes, undoneBy }: ChangeSummary,
  display: (path: string) => string,
): string {
  const names = someOf(
    paths.slice(0, 2).map((path) => showName(display(path))),
    paths.length,
  );
  const links = [undoes && `undoes ${undoes}`, undoneBy && `undone by ${undoneBy}`].filter(Boolean).join(', ');
  return `${id}  ${time.slice(0, 19)}Z  ${tool}  ${names}${links && `  (${links})`}`;
}

export const listChangesTool = defineTool({
  name: 'list_changes',
  description: 'Recent changes that can be undone, newest first.',
  effect: 'read',
  arguments: { id: optionalText('Show the diff of this change'), cursor: common.cursor },
  async run({ id }, context) {
    if (id) return showStored(context, id, 'diff');
    const { store, workspace, page, job } = context;
    const damaged: string[] = [];
    for await (const change of changesIn(store, workspace, job, (bad) => damaged.push(bad))) {
      if (page.from?.mark !== undefined && change.id > page.from.mark) continue;
      if (
        !page.addLine(
          formatChange(change, (path) => workspace.display(path)),
          { mark: change.id },
        )
      )
        break;
    }
    if (damaged.length > 0)
      page.note(`${count(damaged.length, 'damaged record')} in the undo store: ${someOf(damaged)}`);
    if (page.isEmpty && !page.from) page.add('No changes.');
  },
});
