import { describe, summarise } from '../changes/describe.js';
import { changesIn, undo, withVisibleChange } from '../changes/history.js';
import { createEngine } from '../config/engine.js';
import type { Flags } from '../config/flags.js';
import { FileJackError } from '../errors.js';
import { Workspace } from '../fence/workspace.js';
import { Job } from '../job.js';
import type { Engine } from '../mcp/engine.js';
import { formatChange } from '../tools/reading/list-changes.js';
import { type Command, configFrom, misuse } from './command.js';
import { harmless, paint, paintDiff, print, warn } from './terminal.js';

// These commands are for the person who owns the store. With no directory named, they see all of it.

export const history: Command = {
  name: 'history',
  operands: '[DIR...]',
  summary: 'List the changes that can be undone, newest first',
  async run(directories, flags) {
    const engine = await open(flags, directories);
    let isEmpty = true;
    for await (const change of changesIn(engine.store, named(engine), new Job(), (id) =>
      warn(`${id}  (damaged record)`),
    )) {
      const line = harmless(formatChange(change, (path) => path));
      print(change.undoneBy ? paint('dim', line) : paint('yellow', change.id) + line.slice(change.id.length));
      isEmpty = false;
    }
    if (isEmpty) print('No changes.');
    return 0;
  },
};

export const show: Command = {
  name: 'show',
  operands: 'ID',
  summary: 'Show a change as a diff',
  async run([id, ...rest], flags) {
    if (id === undefined || rest.length > 0) throw misuse(show);
    const engine = await open(flags);
    const workspace = await workspaceOf(engine, id);
    await withVisibleChange(engine.store, workspace, id, async ({ heading, steps }) => {
      print(paint('yellow', harmless(`${id}  ${heading.time}  ${heading.tool}  in ${workspace.roots[0]?.path}`)));
      for (const step of steps) process.stdout.write(paintDiff(await describe(workspace, step)));
    });
    return 0;
  },
};

export const undoCommand: Command = {
  name: 'undo',
  operands: '[ID]',
  summary: 'Undo a change; by default the latest that still stands',
  async run([given, ...rest], flags) {
    if (rest.length > 0) throw misuse(undoCommand);
    const engine = await open(flags);
    const id = given ?? (await latestStanding(engine));
    const workspace = await workspaceOf(engine, id);
    const { id: undoId, steps, result } = await undo(engine.store, workspace, id, new Job());
    engine.dispatcher.audit?.record({
      tool: 'undo_change',
      args: { paths: [...result.files, ...result.folders] },
      changeId: undoId,
    });
    print(harmless(`Undid ${result.tool} ${id}, in ${workspace.roots[0]?.path}:`));
    for (const step of steps) process.stdout.write(harmless(summarise(workspace, step)));
    if (undoId) print(paint('dim', `To redo it: filejack undo ${undoId}`));
    return 0;
  },
};

async function open(flags: Flags, directories?: string[]): Promise<Engine> {
  const engine = createEngine(configFrom(flags, directories));
  await engine.recover();
  return engine;
}

function named(engine: Engine): Workspace | undefined {
  const workspace = engine.operatorWorkspace();
  return workspace.roots.length > 0 ? workspace : undefined;
}

/** The named directories, or else the roots in which the change was made. */
async function workspaceOf(engine: Engine, id: string): Promise<Workspace> {
  const { disk, policy } = engine.operatorWorkspace();
  return (
    named(engine) ??
    engine.store.withChange(
      id,
      ({ heading }) =>
        new Workspace(
          disk,
          policy,
          heading.roots.map((path) => ({ path, source: 'operator' })),
        ),
    )
  );
}

/** Undos are passed over, so that each call goes further back. */
async function latestStanding(engine: Engine): Promise<string> {
  for await (const { id, undoes, undoneBy } of changesIn(engine.store, named(engine), new Job()))
    if (!undoes && !undoneBy) return id;
  throw new FileJackError('NOT_FOUND', 'No change is left to undo.', 'Run "filejack history" to see what was changed.');
}
