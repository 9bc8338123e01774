import { join } from 'node:path';
import { Store } from '../../changes/store/store.js';
import { defaultStateDir } from '../../config/engine.js';
import type { Settings } from '../../config/settings.js';
import { Disk } from '../../fence/disk.js';
import { Workspace } from '../../fence/workspace.js';
import { AccessPolicy, type Scrutiny } from '../../policy/access-policy.js';

/** The rules keep tools away from clients' settings. They do not bind the person whose command names such a file. */
class NoRules extends AccessPolicy {
  override within(): AccessPolicy {
    return this;
  }

  override asIfWritable(): AccessPolicy {
    return this;
  }

  override pathRule(): undefined {
    return undefined;
  }

  override scrutinyOf(): Scrutiny {
    return 'none';
  }
}

/**
 * The changes that `setup` made, and their undos. Clients' settings hold other servers' secrets and decide what
 * FileJack may reach, so these have a store of their own. No server opens it, and no tool can reach the state folder.
 */
export class SetupHistory {
  readonly store: Store;
  private readonly disk: Disk;

  constructor(settings: Settings) {
    this.disk = new Disk({ portable: settings.portable_fence });
    const retention = { maxBytes: settings.undo_max_bytes, maxAgeDays: settings.undo_max_days };
    this.store = new Store(this.disk, join(settings.state_dir ?? defaultStateDir(), 'setup'), retention);
  }

  /** The folders must be free of links. They may be ones that no server takes as a root, such as `/root`. */
  workspaceOver(folders: string[]): Workspace {
    const roots = folders.map((path) => ({ path, real: path, source: 'operator' as const }));
    return new Workspace(this.disk, new NoRules(), roots);
  }
}
