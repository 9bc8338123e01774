import { summarise } from '../changes/describe.js';
import { type UndoRequest, undo } from '../changes/history.js';
import type { Flags } from '../config/flags.js';
import { FileJackError, hasCode, invalid } from '../errors.js';
import type { Workspace } from '../fence/workspace.js';
import { Job } from '../job.js';
import type { Engine } from '../mcp/engine.js';
import { count, oneLine } from '../text/format.js';
import { type Command, misuse } from './command.js';
import { takeBackEntry } from './setup/take-back.js';
import { allChanges, openStore, type Scope, type Stores, scopeOf, stretchOf } from './store-access.js';
import { confirm, harmless, isInteractive, paint, print, warn } from './terminal.js';

export const undoCommand: Command = {
  name: 'undo',
  operands: '[ID | --since WHEN [DIR...]] [--dry-run] [--yes]',
  summary: 'Undo a change, by default the latest that still stands, or all since a point',
  flags: ['since', 'dry-run', 'yes'],
  async run(operands, flags) {
    const { since } = flags.options;
    if (since !== undefined) return undoSince(await openStore(flags, operands), since, flags);
    if (operands.length > 1) throw misuse(undoCommand);
    const engine = await openStore(flags);
    const undoOne = async (id: string): Promise<void> => {
      const [scope, request] = [scopeOf(engine, id), { ids: [id] }];
      const dryRun = 'dry-run' in flags.options;
      try {
        await (dryRun ? preview(scope, request) : carryOut(engine, scope, request));
      } catch (error) {
        if (scope.store !== engine.setup.store || !hasCode(error, 'CONFLICT')) throw error;
        const { id: undoId, steps } = await takeBackEntry(engine.setup, id, dryRun, error);
        print(oneLine(`${dryRun ? 'Would undo' : 'Undid'} setup ${id}, in FileJack's entry of ${steps[0]?.path}.`));
        printRedo(undoId);
      }
    };
    await (operands[0] === undefined ? undoLatest(engine, undoOne) : undoOne(operands[0]));
    return 0;
  },
};

async function undoSince(engine: Engine, since: string, { options }: Flags): Promise<number> {
  const { workspace, ids, isEverywhere } = await stretchOf(engine, since);
  const scope = { store: engine.store, workspace };
  const request = { ids, isRange: true };
  if (!(await preview(scope, request)) || 'dry-run' in options) return 0;
  if (!('yes' in options) && isInteractive() && !(await confirm('Undo this?'))) {
    print('Nothing was changed.');
    return 1;
  }
  if (!('yes' in options) && !isInteractive() && isEverywhere && workspace.roots.length > 1)
    throw invalid(
      'These changes are in several projects, and there is no terminal to ask on.',
      'Name a directory, or add --yes.',
    );
  await carryOut(engine, scope, request);
  return 0;
}

/** Undos are passed over, so that each call goes further back. So are changes that can never be undone. */
async function undoLatest(stores: Stores, undoOne: (id: string) => Promise<void>): Promise<void> {
  let refusal: FileJackError | undefined;
  for await (const { id, undoes, undoneBy } of allChanges(stores)) {
    if (undoes || undoneBy) continue;
    if (refusal)
      throw new FileJackError(refusal.code, refusal.message, `To leave it and go further back: filejack undo ${id}`);
    try {
      return await undoOne(id);
    } catch (error) {
      if (hasCode(error, 'CONFLICT', 'TOO_LARGE', 'PERMISSION_DENIED', 'IO_ERROR')) refusal = error;
      else if (hasCode(error, 'UNSUPPORTED', 'NOT_FOUND')) warn(oneLine(`Passing over ${id}: ${error.message}`));
      else throw error;
    }
  }
  throw (
    refusal ??
    new FileJackError('NOT_FOUND', 'No change is left to undo.', 'Run "filejack history" to see what was changed.')
  );
}

/** False if there is nothing to do. */
async function preview({ store, workspace }: Scope, request: UndoRequest): Promise<boolean> {
  const { result, notes } = await undo(store, workspace, { ...request, dryRun: true }, new Job());
  const summary = result.preview?.summary ?? [];
  if (summary.length > 0) print(oneLine(`Undoing ${count(request.ids.length, 'change')}${placeOf(workspace)} would:`));
  print(summary.join('') || 'Nothing to undo.');
  for (const note of notes) warn(oneLine(note));
  return summary.length > 0;
}

async function carryOut(engine: Engine, { store, workspace }: Scope, request: UndoRequest): Promise<void> {
  const caller = { client: 'filejack undo' };
  const { id, steps, notes, result } = await undo(store, workspace, { ...request, caller }, new Job());
  const paths = result.headings.flatMap(({ files, folders }) => [...files, ...folders]);
  engine.dispatcher.audit?.record({ tool: 'undo_change', args: { paths }, changeId: id });
  const [first] = result.headings;
  if (request.isRange) print(`Undid ${count(request.ids.length, 'change')}.`);
  else {
    print(
      id
        ? oneLine(`Undid ${first?.tool} ${first?.id}${placeOf(workspace)}:`)
        : 'Nothing to undo: the files are as they were.',
    );
    for (const step of steps) process.stdout.write(harmless(summarise(workspace, step)));
    for (const note of notes) warn(oneLine(note));
  }
  printRedo(id);
}

function printRedo(id: string | undefined): void {
  if (id) print(paint('dim', `To redo it: filejack undo ${id}`));
}

function placeOf({ roots }: Workspace): string {
  return `, in ${roots.map(({ path }) => path).join(', ')}`;
}
