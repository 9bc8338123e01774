import { setTimeout } from 'node:timers/promises';
import { errnoOf, IN_USE, OsError } from './os-error.js';
import type { Platform } from './platform/platform.js';

/** Long enough for a virus scanner, an indexer or one of our own searches to let go of a file. */
export const IN_USE_PATIENCE_MS = 2000;
const MAX_PAUSE_MS = 100;

/**
 * Runs `action`, again and again for a while if a program that has `path` open is in its way. Other calls go on
 * meanwhile, since that program may be this one. The first try is made at once, and a failed one must change nothing.
 */
export async function patiently<T>(
  { sharing }: Platform,
  path: string,
  action: () => T | Promise<T>,
  errnos = sharing?.errnos ?? [],
): Promise<T> {
  const giveUpAt = performance.now() + IN_USE_PATIENCE_MS;
  for (let pause = 1; ; pause = Math.min(2 * pause, MAX_PAUSE_MS)) {
    try {
      return await action();
    } catch (error) {
      const errno = errnoOf(error) ?? '';
      if (!sharing || !errnos.includes(errno)) throw error;
      if (performance.now() > giveUpAt) throw new OsError(errno === 'EBUSY' ? IN_USE.surely : IN_USE.perhaps, path);
    }
    await setTimeout(pause);
  }
}
