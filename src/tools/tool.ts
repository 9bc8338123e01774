import * as z from 'zod';
import type { ToolContext } from './context.js';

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

/** Only infers the types of the arguments that `run` gets. */
export function defineTool<Shape extends z.ZodRawShape>(tool: Tool<Shape>): Tool<Shape> {
  return tool;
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
