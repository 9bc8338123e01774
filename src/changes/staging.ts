import { dirname, join } from 'node:path';
import type { Disk } from '../fence/disk.js';
import { patiently } from '../fence/in-use.js';
import { closing, type OpenFile } from '../fence/open-file.js';
import { ABSENT, OsError, tolerating } from '../fence/os-error.js';
import type { Job } from '../job.js';
import { STAGING_PREFIX } from '../policy/protected.js';
import { applyAttributes, makeFolder, NOT_ALLOWED } from './attributes.js';
import { type Content, pump } from './content.js';
import { type Item, pathsOf, type Step } from './steps.js';

/** Each holds a file open, and two waves overlap. */
const FLUSHES_PER_WAVE = 100;

/**
 * A step's two temporary paths: `staged` holds its new item until it is published, and `aside` its old one afterwards.
 */
export function temporaryPaths(id: string, home: string, index: number): { staged: string; aside: string } {
  const stem = join(home, `${STAGING_PREFIX}${id}-${index}`);
  return { staged: `${stem}.new`, aside: `${stem}.old` };
}

/**
 * For each step, the folder for its temporary files: the nearest one above it that no step makes, moves or replaces, so
 * that recovery finds them however far the change got.
 */
export function homesOf(steps: readonly Step[]): string[] {
  const touched = new Set(steps.flatMap(pathsOf));
  return steps.map(({ path }) => {
    let home = dirname(path);
    for (let above = home; steps.length > 1 && above !== dirname(above); above = dirname(above)) {
      if (touched.has(above)) home = dirname(above);
    }
    return home;
  });
}

/**
 * Flushes, started in waves. A flush also writes the folder and the neighbouring inodes, so making a wave of files first
 * and then flushing them together takes a third of the time of flushing each as it is made.
 */
export class Flushes {
  private readonly waiting: (() => Promise<void>)[] = [];
  private readonly running: Promise<void>[] = [];

  /** `flush` is called exactly once, by `finish` at the latest. */
  async add(flush: () => Promise<void>): Promise<void> {
    if (this.waiting.push(flush) < FLUSHES_PER_WAVE) return;
    await this.settle();
    this.start();
  }

  /** Starts those that are waiting, so that they run during other work. */
  start(): void {
    for (const flush of this.waiting.splice(0)) {
      const running = flush();
      // A failure surfaces in `settle`.
      running.catch(() => {});
      this.running.push(running);
    }
  }

  finish(): Promise<void> {
    this.start();
    return this.settle();
  }

  private async settle(): Promise<void> {
    const failure = (await Promise.allSettled(this.running.splice(0))).find((result) => result.status === 'rejected');
    if (failure) throw failure.reason;
  }
}

/** Writes new items, whole and flushed, under names that nothing else uses. */
export class Stager {
  readonly hashes = new Map<Content, string>();

  constructor(
    private readonly disk: Disk,
    private readonly flushes: Flushes,
    private readonly job: Job,
  ) {}

  /**
   * For a file that `replaces` another, failing to set the owner or an attribute fails the step. Otherwise each is kept
   * where it can be.
   */
  async stage(path: string, item: Item, replaces?: string): Promise<void> {
    const { disk } = this;
    const { uid, gid } = item;
    if (this.job.due) await this.job.pause();
    if (item.kind === 'link') {
      disk.symlink(item.target, path, item.linkType);
      if (uid !== undefined && gid !== undefined) tolerating(NOT_ALLOWED, () => disk.setLinkOwner(path, uid, gid));
    } else if (item.kind === 'file') {
      const usual = item.executable ? 0o777 : 0o666;
      await this.complete(disk.create(path, item.mode === undefined ? usual : 0o600), item, replaces);
    } else if (item.kind === 'dir') {
      makeFolder(disk, path, item);
      for (const [name, child] of item.children) await this.stage(join(path, name), child);
      if (disk.platform.opensFolders) await this.complete(disk.openDirectory(path), item);
    }
  }

  private async complete(file: OpenFile, item: Item, replaces?: string): Promise<void> {
    const { disk } = this;
    try {
      const { copyAccess } = disk.platform;
      if (copyAccess && replaces && disk.stat(replaces)?.kind === 'file' && copyAccess(replaces, file.path) === false)
        throw new OsError('EPERM', file.path);
      if (item.kind === 'file')
        this.hashes.set(item.content, await pump(item.content, this.job, (chunk) => file.write(chunk)));
      applyAttributes(file, item, replaces !== undefined);
    } catch (error) {
      file.close();
      throw error;
    }
    await this.flushes.add(() => closing(file, () => file.sync()));
  }
}

/** Removes a file, or a folder with all below it. No link is followed, even one that is swapped in meanwhile. */
export async function discard(disk: Disk, path: string, job: Job): Promise<void> {
  const entry = await disk.patiently(path, () => disk.stat(path));
  if (!entry) return;
  if (entry.kind !== 'dir') return discardFile(disk, path);
  if ((entry.mode & 0o700) !== 0o700 && disk.platform.opensFolders)
    await closing(disk.openDirectory(path), (folder) => folder.setMode(0o700));
  // Another process may be freeing the same entry.
  const { names = [], kinds = [] } = tolerating(ABSENT, () => disk.list(path)) ?? {};
  for (const [index, name] of names.entries()) {
    if (kinds[index] === 'dir') await discard(disk, join(path, name), job);
    else await remove(disk, path, () => disk.unlink(join(path, name)));
    if (job.due) await job.pause();
  }
  // On Windows a removed file keeps its folder from being empty until its last reader has closed it.
  const errnos = [...(disk.platform.sharing?.errnos ?? []), 'ENOTEMPTY'];
  await patiently(disk.platform, path, () => tolerating(['ENOENT'], () => disk.rmdir(path)), errnos);
}

/** As `discard`, for a name that is known not to be a folder's. */
export function discardFile(disk: Disk, path: string): Promise<void> {
  return remove(disk, path, () => disk.freeingLater(path, () => disk.unlink(path)));
}

function remove(disk: Disk, path: string, action: () => void): Promise<void> {
  return disk.patiently(path, () => tolerating(ABSENT, action));
}
