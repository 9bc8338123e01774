import fs from 'node:fs';
import type { Disk } from './disk.js';
import type { Entry, Stamp } from './entry.js';
import { ifPossible } from './os-error.js';
import { quickStamps } from './platform/linux-stamps.js';

export type { Stamp };

export function isSameStamp(a: Stamp, b: Stamp | undefined): boolean {
  return a.ino === b?.ino && a.ctimeMs === b.ctimeMs && a.size === b.size && a.mtimeMs === b.mtimeMs;
}

/** The stamps of files in the very folder that `entry` describes. Undefined for each that cannot be examined. */
export function stampsIn(disk: Disk, folder: string, entry: Entry, names: readonly string[]): (Stamp | undefined)[] {
  const stampOf = (path: string): Stamp | undefined => ifPossible(() => fs.lstatSync(disk.platform.systemPath(path)));
  const examine = (prefix: string): (Stamp | undefined)[] => {
    const quickly = quickStamps();
    const fd = quickly && fs.openSync(disk.platform.systemPath(prefix), fs.constants.O_DIRECTORY);
    try {
      return names.map((name) => (fd && name.isWellFormed() && quickly(fd, name)) || stampOf(prefix + name));
    } finally {
      if (fd !== undefined) fs.closeSync(fd);
    }
  };
  return ifPossible(() => disk.inside(folder, entry, examine)) ?? [];
}
