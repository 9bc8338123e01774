import { idsSince } from '../changes/history.js';
import { localDate, parseSince } from '../changes/undo/since.js';
import { createEngine } from '../config/engine.js';
import type { Flags } from '../config/flags.js';
import { reallyHolds } from '../fence/operator-files.js';
import { Workspace } from '../fence/workspace.js';
import { Job } from '../job.js';
import type { Engine } from '../mcp/engine.js';
import { configFrom } from './command.js';

// The commands on the history are for the person who owns the store. With no directory named, they see all of it.

export async function openStore(flags: Flags, directories?: string[]): Promise<Engine> {
  const engine = createEngine(configFrom(flags, directories));
  await engine.recover();
  return engine;
}

/** Undefined if no directory was named. */
export function namedWorkspace(engine: Engine): Workspace | undefined {
  const workspace = engine.operatorWorkspace();
  return workspace.roots.length > 0 ? workspace : undefined;
}

/** The named directories, or else the roots in which a change was made. */
export function workspaceOf(engine: Engine, id: string): Workspace {
  return namedWorkspace(engine) ?? workspaceOver(engine, engine.store.read(id).heading.roots);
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
