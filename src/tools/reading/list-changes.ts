import { type ChangeSummary, changesIn, netChangeOf } from '../../changes/history.js';
import { invalid } from '../../errors.js';
import type { Fields } from '../../position.js';
import { count, showName, someOf } from '../../text/format.js';
import { showNet, showStored } from '../change-report.js';
import { common, defineTool, optionalText } from '../tool.js';

const HISTORY_POSITION = { changeId: 'identity' } as const satisfies Fields;

/** All of a change's line but its id and time. */
export function formatChange(
  { tool, paths, undoes, alsoUndoes, undoneBy }: ChangeSummary,
  display: (path: string) => string,
): string {
  const names = someOf(
    paths.slice(0, 2).map((path) => showName(display(path))),
    paths.length,
  );
  const undone = undoes && `undoes ${undoes}${alsoUndoes ? ` and ${alsoUndoes.length} later` : ''}`;
  const links = [undone, undoneBy && `undone by ${undoneBy}`].filter(Boolean).join(', ');
  return `${tool}  ${names}${links && `  (${links})`}`;
}

export const listChangesTool = defineTool({
  name: 'list_changes',
  description:
    'Recent changes that can be undone, newest first. With since, what they come to: a summary by file, then one diff.',
  effect: 'read',
  arguments: { id: optionalText('Show the diff of this change'), since: common.since, cursor: common.cursor },
  async run({ id, since }, context) {
    const { store, workspace, own, page, job } = context;
    if (id && since)
      throw invalid('Give either id or since, and not both.', 'since takes an id too: that change and all later ones.');
    if (id) return showStored(context, id, 'diff');
    if (since) {
      const ids = await own.idsSince(workspace, since, job);
      const net = await netChangeOf(store, workspace, ids, job);
      page.note(ids[0] && `the net result of ${count(ids.length, 'change')}, since ${ids[0]}`, ...net.notes);
      return showNet(context, net, ids.length > 0 ? 'No net change.' : 'No changes.');
    }
    const { from, add } = page.lines().open(HISTORY_POSITION);
    const damaged: string[] = [];
    for await (const change of changesIn(store, workspace, job, (bad) => damaged.push(bad))) {
      if (from && change.id > from.changeId) continue;
      const line = `${change.id}  ${change.time.slice(0, 19)}Z  ${formatChange(change, (path) => workspace.display(path))}`;
      if (!add(line, { changeId: change.id })) break;
    }
    if (damaged.length > 0)
      page.note(`${count(damaged.length, 'damaged record')} in the undo store: ${someOf(damaged)}`);
    if (page.isEmpty && page.isFirst) page.answer('No changes.');
  },
});
