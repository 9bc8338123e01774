import fs from 'node:fs';
import { parse, sep } from 'node:path';
import { byDescriptor } from './descriptor-pinning.js';
import { errnoOf, OsError } from './os-error.js';
import { rawPath } from './raw-names.js';

/** A way to act inside a folder while no link can redirect the path to it. */
export interface Pinning {
  readonly description: string;
  readonly raceFree: boolean;
  /** Makes `open` refuse links. */
  readonly noFollow: number;
  /** Runs `action` with a prefix for names in `folder`. Fails if any component of `folder` is a link. */
  within<T>(folder: string, action: (prefix: string) => T): T;
  /** Runs `action`, which takes a file's last name away, and leaves freeing its blocks to another thread. */
  freeingLater?(pinned: string | Buffer, action: () => void): void;
  /** Runs `action` with a path to the entry itself, for a system call that would follow a link. */
  unfollowed?(pinned: string | Buffer, action: (path: string) => void): void;
}

const O_NOFOLLOW_ANY = 0x20000000;

/** Check and use are one synchronous stretch, so FileJack's own moves cannot come between them. Another program's can. */
function byInspection(noFollow: number, description: string): Pinning {
  return {
    description,
    raceFree: false,
    noFollow,
    within(folder, action) {
      let prefix = parse(folder).root;
      for (const name of folder.slice(prefix.length).split(sep).filter(Boolean)) {
        if (!fs.lstatSync(rawPath(prefix + name)).isDirectory()) throw new OsError('ENOTDIR', folder);
        prefix += name + sep;
      }
      return action(prefix);
    },
  };
}

/** Recent macOS kernels refuse a link in any component of a path that starts with this. */
const byNoFollowPrefix: Pinning = {
  description: 'the kernel refuses links in every component (/.nofollow)',
  raceFree: true,
  noFollow: fs.constants.O_NOFOLLOW,
  within: (folder, action) => action(`/.nofollow${folder === '/' ? '' : folder}/`),
};

function outcomeOf(path: string): string {
  try {
    fs.lstatSync(path);
    return 'found';
  } catch (error) {
    return errnoOf(error) ?? 'failed';
  }
}

/** The strongest method that works here, or on request the one that works everywhere. */
export function choosePinning(portable: boolean): Pinning {
  if (!portable && process.platform === 'linux' && byDescriptor.works()) return byDescriptor;
  if (!portable && process.platform === 'darwin') {
    // /etc is a link to /private/etc.
    const refusesLinks =
      outcomeOf('/.nofollow/private/etc/hosts') === 'found' && outcomeOf('/.nofollow/etc/hosts') === 'ELOOP';
    if (refusesLinks) return byNoFollowPrefix;
    return byInspection(O_NOFOLLOW_ANY, 'opening a file refuses links in every component; other calls check first');
  }
  return byInspection(fs.constants.O_NOFOLLOW ?? 0, 'each component is checked just before use');
}
