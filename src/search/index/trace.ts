import { log } from '../../log.js';

/** Says what the index does, if the variable DEBUG asks for that. */
export function trace(message: string): void {
  if (process.env.DEBUG?.split(/[\s,]+/).some((name) => name === 'filejack-index' || name === '*'))
    log(`[index] ${message}`);
}
