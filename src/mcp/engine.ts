import type { Store } from '../changes/store/store.js';
import type { Workspace } from '../fence/workspace.js';
import type { Dispatcher } from '../tools/dispatcher.js';

/** What all the connections of a process share. */
export interface Engine {
  readonly info: { name: string; version: string };
  readonly store: Store;
  readonly dispatcher: Dispatcher;
  readonly addsClientRoots: boolean;
  readonly requiresRoots: boolean;
  /** If set, a client's roots count only where they meet these, and these stand in for the working directory. */
  readonly narrowTo?: readonly string[] | undefined;
  /** The operator's directories, which may be none, under the policy. */
  operatorWorkspace(): Workspace;
  /** Settles changes that a dead process left. It never throws. */
  recover(): Promise<void>;
}
