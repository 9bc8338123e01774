import fs from 'node:fs';
import { rawPath } from '../../text/raw-names.js';
import type { Entry } from '../entry.js';
import { errnoOf } from '../os-error.js';
import { lazyCalls } from './native.js';
import { byInspection, type Pinning } from './pinning.js';
import type { Platform } from './platform.js';
import { posix } from './posix.js';

const O_NOFOLLOW_ANY = 0x20000000;
const [COPYFILE_ACL, COPYFILE_XATTR, COPYFILE_NOFOLLOW] = [1, 4, 3 << 18];
const SF_DATALESS = 0x40000000;
const [ATTR_BIT_MAP_COUNT, ATTR_CMN_FLAGS, FSOPT_NOFOLLOW] = [5, 0x40000, 1];
const [IOPOL_TYPE_VFS_MATERIALIZE_DATALESS_FILES, IOPOL_SCOPE_PROCESS, IOPOL_MATERIALIZE_ON] = [3, 0, 2];

const calls = lazyCalls((koffi) => {
  const system = koffi.load('/usr/lib/libSystem.B.dylib');
  return {
    getattrlist: system.func('int getattrlist(const char *, const void *, void *, size_t, unsigned int)'),
    copyfile: system.func('int copyfile(const char *, const char *, void *, uint32_t)'),
    setiopolicy: system.func('int setiopolicy_np(int, int, int)'),
  };
});

/** Recent kernels refuse a link in any component of a path that starts with this. */
const byNoFollowPrefix: Pinning = {
  description: 'the kernel refuses links in every component (/.nofollow); this has not been tested against a race',
  raceFree: false,
  noFollow: fs.constants.O_NOFOLLOW,
  within: (folder, action) => action(`/.nofollow${folder === '/' ? '' : folder}/`),
};

export const macos: Platform = {
  ...posix,
  ignoresCase: true,
  // The folder for logs is one that clean-up tools empty.
  stateFolder: 'data',
  remoteMounts: (roots) => roots.filter((root) => root.startsWith('/Volumes/')),

  pinning(portable) {
    if (portable) return posix.pinning(portable);
    // /etc is a link to /private/etc.
    const refusesLinks =
      outcomeOf('/.nofollow/private/etc/hosts') === 'found' && outcomeOf('/.nofollow/etc/hosts') === 'ELOOP';
    return refusesLinks ? byNoFollowPrefix : byInspection(rawPath, O_NOFOLLOW_ANY);
  },

  copyAccess(from, to) {
    const status = calls()?.copyfile(from, to, null, COPYFILE_ACL | COPYFILE_XATTR | COPYFILE_NOFOLLOW);
    return status === undefined ? undefined : status === 0;
  },

  cloud: {
    isCloudOnly: (path, examine) => isDataless(examine(), () => flagsOf(path)),
    // A process that the system started may be barred from them, and its reads then fail with EDEADLK.
    allowDownloads: () =>
      calls()?.setiopolicy(IOPOL_TYPE_VFS_MATERIALIZE_DATALESS_FILES, IOPOL_SCOPE_PROCESS, IOPOL_MATERIALIZE_ON),
  },
};

/** A sparse or compressed file can have no blocks either. Its flags tell it apart, if they can be had. */
export function isDataless(entry: Entry | undefined, flags: () => number | undefined): boolean {
  if (entry?.kind !== 'file' || entry.size === 0 || entry.bytesOnDisk > 0) return false;
  return ((flags() ?? SF_DATALESS) & SF_DATALESS) !== 0;
}

/** Node leaves `st_flags` out of what `lstat` gives. */
function flagsOf(path: string): number | undefined {
  const [request, answer] = [Buffer.alloc(24), Buffer.alloc(8)];
  request.writeUInt16LE(ATTR_BIT_MAP_COUNT, 0);
  request.writeUInt32LE(ATTR_CMN_FLAGS, 4);
  const status = calls()?.getattrlist(path, request, answer, answer.length, FSOPT_NOFOLLOW);
  // The answer starts with its own length.
  return status === 0 && answer.readUInt32LE(0) === answer.length ? answer.readUInt32LE(4) : undefined;
}

function outcomeOf(path: string): string {
  try {
    fs.lstatSync(path);
    return 'found';
  } catch (error) {
    return errnoOf(error) ?? 'failed';
  }
}
