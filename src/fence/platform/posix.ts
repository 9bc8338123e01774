import fs from 'node:fs';
import { hostname } from 'node:os';
import { rawPath } from '../../text/raw-names.js';
import { isErrno } from '../os-error.js';
import { byInspection } from './pinning.js';
import type { Platform } from './platform.js';

/** What any Unix can do. Linux and macOS improve on it. */
export const posix: Platform = {
  pinning: () => byInspection(rawPath, fs.constants.O_NOFOLLOW),
  systemPath: rawPath,
  hasWideIds: false,
  opensFolders: true,
  hasExecuteBits: true,
  trustsTimestamps: true,
  ignoresCase: false,
  stateFolder: 'log',
  listedKind: (listed) => listed,
  linkType: () => undefined,
  fileCalls: () => undefined,
  writerFinder: () => () => false,
  ripgrep: { files: 'shared', maxOperandChars: 100_000, options: [] },
  mountTable: () => [],
  remoteMounts: () => [],
  processSpace: hostname,
  processStart: (pid) => (isRunning(pid) ? '' : undefined),
};

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return isErrno(error, 'EPERM');
  }
}
