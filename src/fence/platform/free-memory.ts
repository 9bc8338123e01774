import { lazyCalls } from './native.js';

const trim = lazyCalls((koffi) => koffi.load(null).func('int malloc_trim(size_t)'));

/** Glibc keeps what a thread has freed until it is told to hand that back to the system. */
export function returnFreeMemory(): void {
  if (process.platform === 'linux') trim()?.(0);
}
