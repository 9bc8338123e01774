import fs from 'node:fs';
import { parse, sep } from 'node:path';
import { OsError } from '../os-error.js';

/** A way to "pin" a folder: to act inside it while no link that is swapped in can redirect the path to it. */
export interface Pinning {
  /** How strong it is, and why. */
  readonly description: string;
  /** True only for a method that has been raced against a program that swaps folders for links. */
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

/**
 * Checks the path for links, and then uses it. Both happen synchronously, so FileJack's own moves cannot come between
 * them. Another program's can.
 */
export function byInspection(systemPath: (path: string) => string | Buffer, noFollow: number): Pinning {
  return {
    description:
      'not race-free: another program that swaps a folder for a link can get past it; each component is checked just before use',
    raceFree: false,
    noFollow,
    within(folder, action) {
      let prefix = parse(folder).root;
      for (const name of folder.slice(prefix.length).split(sep).filter(Boolean)) {
        if (!fs.lstatSync(systemPath(prefix + name)).isDirectory()) throw new OsError('ENOTDIR', folder);
        prefix += name + sep;
      }
      return action(prefix);
    },
  };
}
