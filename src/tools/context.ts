import type { Caller, Outcome } from '../changes/committer.js';
import type { OwnChanges } from '../changes/own-changes.js';
import type { Request } from '../changes/requests.js';
import type { Store } from '../changes/store/store.js';
import type { FileJackError } from '../errors.js';
import type { Disk } from '../fence/disk.js';
import type { Place } from '../fence/place.js';
import type { Workspace } from '../fence/workspace.js';
import type { Job } from '../job.js';
import type { Page } from './page.js';

/** A `T` that can be handed on to an operation, but of which only the members in `Open` can be used. */
type Sealed<T, Open extends keyof T = never> = T & { readonly [Name in Exclude<keyof T, Open>]: never };

export type ToolWorkspace = Sealed<Workspace, 'display' | 'status' | 'roots' | 'outside'>;
export type ToolPlace = Sealed<Place, 'path' | 'shown' | 'entry'>;
/** A tool hands the plan on to an operation in `changes`, and cannot use it itself. */
export type ToolRequest<T> = Omit<Request<T>, 'build'> & { build(plan: never): T | Promise<T> };

/** What a tool may use. Whatever leads to the disk, which takes any path unchecked, is sealed. */
export interface ToolContext {
  readonly workspace: ToolWorkspace;
  readonly job: Job;
  readonly page: Page;
  readonly store: Sealed<Store>;
  readonly own: Sealed<OwnChanges, 'idsSince' | 'undo'>;
  readonly caller: Sealed<Caller>;
  /** Takes a path through the fence, for reading. */
  locate(path: string): ToolPlace;
  /** Logs a failure that does not end the call. */
  reportFailure(error: FileJackError, path: string): void;
  /** Runs a change, and puts its notes and id on the page. */
  change<T>(request: ToolRequest<T>): Promise<Outcome<T>>;
}

/** Each `Disk` that up to six properties or calls lead to from a `T`. */
type DisksIn<T, Steps extends 0[] = []> = T extends Disk
  ? T
  : Steps['length'] extends 6
    ? never
    : T extends (...args: never) => infer Result
      ? DisksIn<Awaited<Result>, [...Steps, 0]>
      : T extends readonly (infer Item)[]
        ? DisksIn<Item, [...Steps, 0]>
        : T extends object
          ? DisksIn<T[keyof T], [...Steps, 0]>
          : never;

// The build fails here if the context leads to the disk. Seal what you have added to it.
undefined as never as DisksIn<ToolContext> satisfies never;
