import { describe } from '../changes/describe.js';
import { type ChangeSummary, netChangeOf, visibleChange } from '../changes/history.js';
import { Job } from '../job.js';
import { count, oneLine } from '../text/format.js';
import { formatChange } from '../tools/reading/list-changes.js';
import { type Command, misuse } from './command.js';
import { allChanges, localTime, openStore, scopeOf, stretchOf } from './store-access.js';
import { harmless, paint, paintDiff, print, warn } from './terminal.js';

/** After a longer break, the same client's changes start a new group. */
const MAX_BREAK_MS = 30 * 60_000;

export const history: Command = {
  name: 'history',
  operands: '[DIR...]',
  summary: 'List the changes that can be undone, newest first, grouped by client',
  async run(directories, flags) {
    const engine = await openStore(flags, directories);
    const groups: ChangeSummary[][] = [];
    for await (const change of allChanges(engine, (id) => warn(`${id}  (damaged record)`))) {
      const later = groups.at(-1)?.at(-1);
      const joins =
        later && later.client === change.client && Date.parse(later.time) - Date.parse(change.time) <= MAX_BREAK_MS;
      if (joins) groups.at(-1)?.push(change);
      else groups.push([change]);
    }
    for (const [index, group] of groups.entries()) {
      const title = `== ${oneLine(group[0]?.client ?? 'an unnamed client')}, ${count(group.length, 'change')}`;
      print(`${index > 0 ? '\n' : ''}${paint('bold', title)}`);
      for (const change of group) {
        const rest = harmless(`  ${localTime(change.time)}  ${formatChange(change, (path) => path)}`);
        print(change.undoneBy ? paint('dim', change.id + rest) : paint('yellow', change.id) + rest);
      }
    }
    if (groups.length === 0) print('No changes.');
    return 0;
  },
};

export const show: Command = {
  name: 'show',
  operands: 'ID',
  summary: 'Show a change as a diff',
  async run([id, ...rest], flags) {
    if (id === undefined || rest.length > 0) throw misuse(show);
    const { store, workspace } = scopeOf(await openStore(flags), id);
    const { heading, steps } = visibleChange(store, workspace, id);
    const maker = heading.client ? `  by ${heading.client}` : '';
    print(
      paint(
        'yellow',
        oneLine(`${id}  ${localTime(heading.time)}  ${heading.tool}${maker}  in ${workspace.roots[0]?.path}`),
      ),
    );
    for (const step of steps) process.stdout.write(paintDiff(await describe(workspace, step)));
    return 0;
  },
};

export const diff: Command = {
  name: 'diff',
  operands: '--since WHEN [DIR...]',
  summary: 'Show what the changes since an id, a duration such as 2h, or a time come to',
  flags: ['since'],
  async run(directories, flags) {
    if (!flags.options.since) throw misuse(diff);
    const engine = await openStore(flags, directories);
    const { workspace, ids } = await stretchOf(engine, flags.options.since);
    const { summary, diffs, notes } = await netChangeOf(engine.store, workspace, ids, new Job());
    if (ids.length > 0)
      warn(oneLine(`${count(ids.length, 'change')} in ${workspace.roots.map(({ path }) => path).join(', ')}`));
    for (const note of notes) warn(oneLine(note));
    print(summary.length > 0 ? `${summary.join('')}\n` : ids.length > 0 ? 'No net change.' : 'No changes.');
    // In a pipe the diff stays exact, so that it can be applied.
    for (const part of diffs) process.stdout.write(process.stdout.isTTY ? paintDiff(await part()) : await part());
    return 0;
  },
};
