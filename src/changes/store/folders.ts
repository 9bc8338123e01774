import { join } from 'node:path';
import { FileJackError } from '../../errors.js';
import type { Disk } from '../../fence/disk.js';
import { makeDirectory, realPath } from '../../fence/operator-files.js';
import { tolerating } from '../../fence/os-error.js';
import { FORMAT_VERSION } from './format.js';
import { storeFailure } from './record.js';

export interface StoreFolders {
  /** Changes under way. Their files are the locks. */
  readonly active: string;
  readonly changes: string;
}

const VERSION_FOLDER = `v${FORMAT_VERSION}`;

/** Finds the store's folders. It looks again each time, as a newer release may have taken the store over. */
export class StoreLayout {
  private real: string | undefined;

  constructor(
    private readonly disk: Disk,
    readonly stateDir: string,
  ) {}

  /** Undefined if nothing has been stored yet. Nothing is created. */
  find(): StoreFolders | undefined {
    try {
      this.real ??= realPath(this.stateDir);
      const { real } = this;
      const names = real === undefined ? [] : (tolerating(['ENOENT'], () => this.disk.list(real).names) ?? []);
      const newer = names.find((name) => /^v\d+$/.test(name) && Number(name.slice(1)) > FORMAT_VERSION);
      if (newer) {
        const message = `The undo store has format ${newer}, which is newer than this FileJack knows. It was left untouched, and nothing was changed.`;
        throw new FileJackError(
          'UNSUPPORTED',
          message,
          'Ask the user to upgrade FileJack, or to set FILEJACK_STATE_DIR to another folder.',
        );
      }
      return real !== undefined && names.includes(VERSION_FOLDER) ? foldersIn(real) : undefined;
    } catch (error) {
      throw storeFailure(error);
    }
  }

  /** Makes whatever is missing, private to this user and on disk before anything relies on it. */
  async create(): Promise<StoreFolders> {
    try {
      this.real = makeDirectory(this.stateDir);
      const folders = foldersIn(this.real);
      const version = join(this.real, VERSION_FOLDER);
      for (const path of [version, folders.changes, folders.active])
        tolerating(['EEXIST'], () => this.disk.mkdir(path, 0o700));
      await Promise.all([this.real, version].map((path) => this.disk.syncDirectory(path)));
      return folders;
    } catch (error) {
      throw storeFailure(error);
    }
  }
}

function foldersIn(stateDir: string): StoreFolders {
  return { active: join(stateDir, VERSION_FOLDER, 'active'), changes: join(stateDir, VERSION_FOLDER, 'changes') };
}
