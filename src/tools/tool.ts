import * as z from 'zod';
import type { Caller, Outcome } from '../changes/committer.js';
import type { OwnChanges } from '../changes/own-changes.js';
import type { Request } from '../changes/requests.js';
import type { Store } from '../changes/store/store.js';
import type { FileJackError } from '../errors.js';
import type { Place } from '../fence/place.js';
import type { Workspace } from '../fence/workspace.js';
import type { Job } from '../job.js';
import { cursorPaths } from '../search/archive-listing.js';
import type { Page } from './page.js';

/** What a tool may use. There is no other way from a tool to the disk. */
export interface ToolContext {
  readonly workspace: Workspace;
  readonly job: Job;
  readonly page: Page;
  readonly store: Store;
  readonly own: OwnChanges;
  readonly caller: Caller;
  /** Takes a path through the fence, for reading. */
  locate(path: string): Place;
  /** Logs a failure that does not end the call. */
  reportFailure(error: FileJackError, path: string): void;
  /** Runs a change, and puts its notes and id on the page. */
  change<T>(request: Request<T>): Promise<Outcome<T>>;
}

/** `add` only adds; `replace` may overwrite, to the same end each time; `change` may overwrite. */
export type Effect = 'read' | 'add' | 'replace' | 'change';

export interface Tool<Shape extends z.ZodRawShape = z.ZodRawShape> {
  readonly name: string;
  readonly description: string;
  readonly effect: Effect;
  /** Starts ripgrep, so only a few run at a time. */
  readonly searches?: true;
  readonly arguments: Shape;
  run(args: z.output<z.ZodObject<Shape>>, context: ToolContext): unknown;
}

/** A cursor that had no room for a long path gets it back here, from the entries below the tool's `path`. */
export function defineTool<Shape extends z.ZodRawShape>(tool: Tool<Shape>): Tool<Shape> {
  const run: Tool<Shape>['run'] = (args, context) => {
    const { page, locate, job } = context;
    if (!page.lacksPath) return tool.run(args, context);
    return page.recall(cursorPaths(locate(String(Reflect.get(args, 'path'))), job)).then(() => tool.run(args, context));
  };
  return { ...tool, run };
}

const described = <T extends z.ZodType>(type: T, description: string | undefined): T =>
  description ? type.describe(description) : type;

export const text = (description?: string): z.ZodString => described(z.string(), description);
export const optionalText = (description?: string): z.ZodOptional<z.ZodString> => text(description).optional();
export const flag = (description?: string): z.ZodOptional<z.ZodBoolean> =>
  described(z.boolean(), description).optional();
export const integer = (min: number, description?: string, max = Number.MAX_SAFE_INTEGER): z.ZodOptional<z.ZodInt> =>
  described(z.int().min(min).max(max), description).optional();

/** Arguments that several tools share. */
export const common = {
  path: text(),
  /** For a tool that only searches or lists, the first root will do. */
  scope: text().default('.'),
  cursor: optionalText('From the last reply'),
  encoding: optionalText('Overrides detection, e.g. windows-1252'),
  glob: optionalText('Only files that match, e.g. *.ts'),
  exclude: z.array(z.string()).max(100).describe('Globs to leave out').optional(),
  include_ignored: flag('Also walk what .gitignore ignores'),
  ignore_case: flag(),
  whole_word: flag(),
  dry_run: flag('Show the diff, change nothing'),
  if_hash: optionalText('Refuse unless the file has this SHA-256'),
  overwrite: flag('Replace an existing target'),
  since: optionalText('A change id, "start" (your changes), a duration such as "2h", or a time'),
  permanent: flag('Keep no copy for undo'),
};
