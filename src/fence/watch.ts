import fs from 'node:fs';
import { basename, dirname } from 'node:path';
import { attempt } from './os-error.js';
import type { Place } from './place.js';

const SETTLE_MS = 25;

/**
 * Calls `onChange` when a place may have changed, and gives a function that stops it. A file is watched through its
 * folder, since editors and FileJack itself save by rename.
 */
export function watchPlace(place: Place, onChange: () => void): () => void {
  const isFolder = place.entry?.kind === 'dir';
  const folder = isFolder ? place.path : dirname(place.path);
  const { workspace } = place;
  let timer: NodeJS.Timeout | undefined;
  const onEvent = (_: string, name: string | null): void => {
    const relevant =
      name === null ||
      (isFolder ? workspace.permits(workspace.paths.join(folder, name), 'read', false) : name === basename(place.path));
    if (!relevant) return;
    timer ??= setTimeout(() => {
      timer = undefined;
      onChange();
    }, SETTLE_MS).unref();
  };
  const watcher = attempt(place.shown, () =>
    workspace.disk.pinning.within(folder, (prefix) => fs.watch(prefix, { persistent: false }, onEvent)),
  );
  watcher.on('error', () => watcher.close());
  return () => {
    clearTimeout(timer);
    watcher.close();
  };
}
