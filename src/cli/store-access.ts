import { type ChangeSummary, changesIn, idsSince } from '../changes/history.js';
import type { Store } from '../changes/store/store.js';
import { localDate, parseSince } from '../changes/undo/since.js';
import { createEngine } from '../config/engine.js';
import type { Flags } from '../config/flags.js';
import { SETTINGS } from '../config/settings.js';
import { reallyHolds } from '../fence/operator-files.js';
import { Workspace } from '../fence/workspace.js';
import { Job } from '../job.js';
import type { Engine } from '../mcp/engine.js';
import { configFrom } from './command.js';
import { SetupHistory } from './setup/history.js';

// The commands on the history are for the person who owns the store. With no directory named, they see all of it.

export interface Stores extends Engine {
  readonly setup: SetupHistory;
  /** False if the command line names directories, as clients' settings belong to none. */
  readonly listsSetup: boolean;
}

/** Where a change is recorded, and the directories in which it may be shown or undone. */
export interface Scope {
  readonly store: Store;
  readonly workspace: Workspace;
}

export async function openStore(flags: Flags, directories: string[] = []): Promise<Stores> {
  const config = configFrom(flags, directories);
  const engine = createEngine(config);
  await engine.recover();
  const setup = new SetupHistory(config.settings);
  if (!config.settings.read_only) await setup.store.locks.recover();
  const namesRoots = directories.length > 0 || flags.assignments.some(({ name }) => SETTINGS[name].kind === 'roots');
  return { ...engine, setup, listsSetup: !namesRoots };
}

/** The changes that tools and `setup` made, newest first. */
export async function* allChanges(stores: Stores, onDamaged?: (id: string) => void): AsyncGenerator<ChangeSummary> {
  const bySetup: ChangeSummary[] = [];
  if (stores.listsSetup)
    for await (const change of changesIn(stores.setup.store, undefined, new Job(), onDamaged)) bySetup.push(change);
  for await (const change of changesIn(stores.store, namedWorkspace(stores), new Job(), onDamaged)) {
    yield* bySetup.splice(0, bySetup.filter(({ id }) => id > change.id).length);
    yield change;
  }
  yield* bySetup;
}

/** Undefined if no directory was named. */
function namedWorkspace(engine: Engine): Workspace | undefined {
  const workspace = engine.operatorWorkspace();
  return workspace.roots.length > 0 ? workspace : undefined;
}

/** The named directories, or else the roots in which a change was made. */
export function scopeOf(stores: Stores, id: string): Scope {
  const { setup, store } = stores;
  if (setup.store.ids().includes(id))
    return { store: setup.store, workspace: setup.workspaceOver(setup.store.read(id).heading.roots) };
  return { store, workspace: namedWorkspace(stores) ?? workspaceOver(stores, store.read(id).heading.roots) };
}

/**
 * The changes since a point in the named directories. With none named, those in the project that the person stands
 * in, or if the history knows no such project, those anywhere.
 */
export async function stretchOf(
  engine: Engine,
  text: string,
): Promise<{ workspace: Workspace; ids: string[]; isEverywhere: boolean }> {
  const { store } = engine;
  const since = parseSince(text);
  const headingOf = store.headingReader();
  const rootsOf = (ids: string[]): string[] => [...new Set(ids.flatMap((id) => headingOf(id)?.roots ?? []))];
  const { paths } = engine.operatorWorkspace();
  const named = namedWorkspace(engine);
  const here = named ? [] : rootsOf(store.ids()).filter((root) => reallyHolds(paths, root, process.cwd()));
  const roots =
    named || here.length > 0 ? here : rootsOf(await idsSince(store, undefined, since, undefined, new Job()));
  const workspace = named ?? workspaceOver(engine, roots);
  const ids = await idsSince(store, workspace, since, undefined, new Job());
  return { workspace, ids, isEverywhere: !named && here.length === 0 };
}

export function localTime(time: string | number): string {
  const date = new Date(time);
  return `${localDate(date)} ${date.toTimeString().slice(0, 8)}`;
}

function workspaceOver(engine: Engine, roots: string[]): Workspace {
  const { disk, policy } = engine.operatorWorkspace();
  return new Workspace(
    disk,
    policy,
    roots.map((path) => ({ path, source: 'operator' })),
  );
}
