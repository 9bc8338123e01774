import { crc32 } from 'node:zlib';
import type { Entry } from '../../fence/entry.js';
import { platform } from '../../fence/platform/current.js';

export const HEARTBEAT_MS = 5000;
/** How long an owner that cannot be seen directly may stay silent before it counts as dead. */
export const LEASE_MS = 30_000;
/** The same, for an owner whose process id is in use but may by now belong to another process. */
const LONG_LEASE_MS = 600_000;

/** The owner in the name of a lock whose rollback failed. It never counts as alive. */
export const NOBODY = 'nobody';

/**
 * This process, as a part of a file name: `SPACE.PID.START`. `SPACE` is equal for processes that can see each other's
 * ids, and the start time tells this process from a later one with the same id.
 */
export function describeSelf(): string {
  return `${crc32(platform.processSpace()).toString(36)}.${process.pid}.${platform.processStart(process.pid) ?? ''}`;
}

/**
 * Whether a lock's owner still runs. On this machine the system is asked. An owner on another machine, or in another
 * container, counts as alive while it keeps touching its lock file.
 */
export function isAlive(owner: string, self: string, lock: Entry): boolean {
  const [space, pid = '', start] = owner.split('.');
  const silence = Date.now() - lock.mtimeMs;
  if (!/^[1-9]\d{0,8}$/.test(pid)) return false;
  if (space !== self.split('.')[0]) return silence < LEASE_MS;
  const started = platform.processStart(Number(pid));
  if (started === undefined) return false;
  return started === '' || start === '' ? silence < LONG_LEASE_MS : started === start;
}
