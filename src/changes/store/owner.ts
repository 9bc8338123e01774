import { crc32 } from 'node:zlib';
import type { Entry } from '../../fence/entry.js';
import { platform } from '../../fence/platform/current.js';

export const HEARTBEAT_MS = 5000;
/** How long an owner that cannot be seen directly may stay silent before it counts as dead. */
export const LEASE_MS = 30_000;
/** Where a process id cannot be told from a later use of it, a live-looking owner gets this long. */
const LONG_LEASE_MS = 600_000;

/** Takes the place of an owner that could not finish its own rollback. */
export const NOBODY = 'nobody';

/** This process, as a part of a file name: `SPACE.PID.START`. */
export function describeSelf(): string {
  return `${crc32(platform.processSpace()).toString(36)}.${process.pid}.${platform.processStart(process.pid) ?? ''}`;
}

/** A lock dies with its process: at once on this machine, and after a silent lease on another. */
export function isAlive(owner: string, self: string, lock: Entry): boolean {
  const [space, pid = '', start] = owner.split('.');
  const silence = Date.now() - lock.mtimeMs;
  if (!/^[1-9]\d{0,8}$/.test(pid)) return false;
  if (space !== self.split('.')[0]) return silence < LEASE_MS;
  const started = platform.processStart(Number(pid));
  if (started === undefined) return false;
  return started === '' || start === '' ? silence < LONG_LEASE_MS : started === start;
}
