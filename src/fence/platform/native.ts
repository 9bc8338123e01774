import { createRequire } from 'node:module';

export type Koffi = typeof import('koffi');

/** Binds the system calls that Node lacks, at first use. It gives undefined if the optional package koffi does not load. */
export function lazyCalls<T>(bind: (koffi: Koffi) => T): () => T | undefined {
  let bound: T | null | undefined;
  return () => {
    try {
      if (bound === undefined) bound = bind(createRequire(import.meta.url)('koffi'));
    } catch {
      bound = null;
    }
    return bound ?? undefined;
  };
}
