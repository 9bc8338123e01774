import { basename, dirname, join } from 'node:path';
import { FileJackError, invalid } from '../errors.js';
import type { Job } from '../job.js';
import { showName } from '../text/format.js';
import { nearest } from '../text/names.js';
import { download } from './downloads.js';
import type { Entry, View } from './entry.js';
import type { OpenFile } from './open-file.js';
import { about, OsError, tolerating } from './os-error.js';
import type { Workspace } from './workspace.js';

export const NO_GLOBS = 'A path cannot be a glob. Name the folder, and give the glob to search_files or as glob.';

/** A path that passed the fence. Only `locate` and the walk make one, and each use of it refuses links again. */
export class Place {
  constructor(
    readonly workspace: Workspace,
    /** Absolute, with no link in any component but perhaps the last. */
    readonly path: string,
    /** The spelling for messages. */
    readonly shown: string,
    readonly entry: Entry | undefined,
    /** Whether a link was followed on the way. */
    readonly viaLink: boolean,
    /** Set when the name differs from what was typed. */
    readonly note?: string,
  ) {}

  /** The entry, or a NOT_FOUND that suggests near names. */
  existing(): Entry {
    if (this.entry) return this.entry;
    const missing = new OsError('ENOENT', this.shown);
    const near = this.nearNames().map((path) => `"${showName(this.workspace.display(path))}"`);
    const advice = this.slip() ?? (near.length > 0 ? `Did you mean ${near.join(' or ')}?` : missing.resolution);
    throw new FileJackError('NOT_FOUND', missing.message, advice);
  }

  expectFile(): Entry {
    const entry = this.existing();
    if (entry.kind === 'file') return entry;
    if (entry.kind === 'dir')
      throw invalid(`"${this.shown}" is a directory, not a file.`, 'Use list_directory to see what it holds.');
    throw invalid(`"${this.shown}" is not a regular file but a pipe, socket or device.`, 'Name a regular file.');
  }

  expectDirectory(): Entry {
    const entry = this.existing();
    if (entry.kind === 'dir') return entry;
    throw invalid(`"${this.shown}" is not a directory.`, 'Name a directory, or use a tool for files.');
  }

  /** Waits, while other calls go on, until `open` need not: for a download, or for a program that has the file locked. */
  async ready(job?: Job): Promise<void> {
    const { disk, policy } = this.workspace;
    if (this.entry?.kind !== 'file' || !(disk.platform.cloud ?? disk.platform.sharing)) return;
    try {
      // One that is too large to be read is not worth fetching.
      if (policy.permitsSize(this.entry.size)) await download(disk, this.path, this.shown, job);
      await disk.untilOpenable(this.path, 'read');
    } catch (error) {
      throw about(this.shown, error);
    }
  }

  open(): OpenFile {
    this.expectFile();
    return openChecked(this.workspace, this.path, this.shown);
  }

  /** A hint for a mistake that shows in the path as typed, with no look at the disk. */
  private slip(): string | undefined {
    const { paths, roots } = this.workspace;
    const first = roots[0]?.path ?? '';
    if (/[*?]/.test(this.shown)) return NO_GLOBS;
    if (this.shown.includes('\\') && paths.separator === '/') return 'Use / between folders.';
    const repeatsRoot = this.shown.startsWith(`${basename(first)}/`);
    return repeatsRoot ? `A relative path starts inside ${first}, so try it without "${basename(first)}/".` : undefined;
  }

  private nearNames(): string[] {
    const { workspace } = this;
    let missing = this.path;
    // A file on the way counts as missing, since it may be a denied one.
    while (workspace.rootOf(dirname(missing)) && workspace.disk.stat(dirname(missing))?.kind !== 'dir')
      missing = dirname(missing);
    const names = visibleNames(workspace, workspace.disk, dirname(missing), (all) => nearest(basename(missing), all));
    return names.map((name) => join(dirname(missing), name));
  }
}

/** Opens a permitted path for reading, if its size and content are permitted too. */
export function openChecked(workspace: Workspace, path: string, shown: string): OpenFile {
  let file: OpenFile | undefined;
  try {
    file = workspace.disk.open(path);
    workspace.policy.checkContent(path, file, shown);
    return file;
  } catch (error) {
    file?.close();
    throw about(shown, error);
  }
}

/** The names in `folder` that `choose` picks and that policy lets the caller know of. */
export function visibleNames(
  workspace: Workspace,
  view: View,
  folder: string,
  choose: (names: string[]) => string[],
): string[] {
  const { names = [], kinds = [] } =
    tolerating(['EACCES', 'ENOENT', 'ENOTDIR', 'ELOOP'], () => view.list(folder)) ?? {};
  const isVisible = (name: string, index: number): boolean =>
    workspace.permits(join(folder, name), 'read', kinds[index] === 'dir');
  const chosen = choose(names);
  // If a denied name was chosen, choose again without those: a gap in the result would show that one exists.
  return chosen.every((name) => isVisible(name, names.indexOf(name))) ? chosen : choose(names.filter(isVisible));
}
