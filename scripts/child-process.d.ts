import 'node:child_process';

declare module 'child_process' {
  interface SpawnSyncOptions {
    /** Node honours this for `spawnSync` too, though its types leave it out. */
    detached?: boolean;
  }
}
