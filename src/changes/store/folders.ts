import { dirname, join } from 'node:path';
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
  /** Deleted entries, which were moved here. */
  readonly held: string;
  /** False for a store of format 1, which can be read as it is, and is upgraded by the first change. */
  readonly isCurrent: boolean;
}

const VERSION_FOLDER = `v${FORMAT_VERSION}`;
const FORMER_FOLDER = 'v1';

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
      const version = [VERSION_FOLDER, FORMER_FOLDER].find((name) => names.includes(name));
      return real !== undefined && version ? foldersIn(real, version) : undefined;
    } catch (error) {
      throw storeFailure(error);
    }
  }

  /** Makes whatever is missing, private to this user and on disk before anything relies on it. */
  async create(): Promise<StoreFolders> {
    try {
      this.real = makeDirectory(this.stateDir);
      const folders = foldersIn(this.real, VERSION_FOLDER);
      const [former, version] = [join(this.real, FORMER_FOLDER), join(this.real, VERSION_FOLDER)];
      // Every record of format 1 is one of format 2 too, so this one rename is the whole upgrade.
      const upgrade = (): unknown =>
        this.disk.stat(version) ?? tolerating(['ENOENT'], () => this.disk.rename(former, version));
      await this.disk.patiently(former, upgrade);
      for (const path of [version, folders.changes, folders.held, folders.active])
        tolerating(['EEXIST'], () => this.disk.mkdir(path, 0o700));
      await Promise.all([dirname(this.real), this.real, version].map((path) => this.disk.syncDirectory(path)));
      return folders;
    } catch (error) {
      throw storeFailure(error);
    }
  }
}

function foldersIn(stateDir: string, version: string): StoreFolders {
  const [active = '', changes = '', held = ''] = ['active', 'changes', 'held'].map((name) =>
    join(stateDir, version, name),
  );
  return { active, changes, held, isCurrent: version === VERSION_FOLDER };
}
