import { isAbsolute, resolve, sep } from 'node:path';
import * as z from 'zod';
import type { Item, Step } from '../steps.js';

// The stored shapes of format version 2, of which version 1 is a subset. docs/undo.md describes them.

export const FORMAT_VERSION = 2;
export const CHANGE_ID = /^[0-9a-z]{13}$/;

/** The id of the change that first deleted an entry, and the number of that step. */
export const HELD_NAME = /^[0-9a-z]{13}-\d+$/;

/** The range of a `Date`. */
const MAX_TIME_MS = 8.64e15;

/** A file's content, as a stored step refers to it. */
export interface Blob {
  size: number;
  /** Empty for what was deleted permanently. */
  sha256: string;
  /** Where the bytes lie in the record, if they were kept. */
  offset?: number | undefined;
}

export interface Retention {
  maxBytes: number;
  maxAgeDays: number;
}

/** What a record says of its change as a whole. Listing the history reads no more than this. */
export interface Heading {
  id: string;
  time: string;
  tool: string;
  /** The name that the caller gave itself. */
  client?: string | undefined;
  /** The change that this one undid, and the later ones that it undid along with it. */
  undoes?: string | undefined;
  alsoUndoes?: string[] | undefined;
  /** The limits of the process that made it. A process with tighter ones does not prune it any sooner. */
  retention?: Retention | undefined;
  roots: string[];
  files: string[];
  folders: string[];
  /** For each step, the folder that holds its temporary files. */
  homes: string[];
}

function buildSchemas() {
  const path = z.string().refine((text) => isAbsolute(text) && resolve(text) === text && !text.includes('\0'));
  const name = z.string().refine((text) => !/^\.{0,2}$|[/\0]/.test(text) && !text.includes(sep));
  const size = z.int().nonnegative();
  const blob = z.object({ size, sha256: z.string(), offset: size.optional() });
  const mode = size.max(0o7777);
  const owner = size.max(2 ** 32 - 1).optional();
  const attributes = {
    mode: mode.optional(),
    uid: owner,
    gid: owner,
    mtimeMs: z.number().min(-MAX_TIME_MS).max(MAX_TIME_MS).optional(),
    xattrs: z.record(z.string().regex(/^[^\0]+$/), z.base64()).optional(),
  };
  const item: z.ZodType<Item<Blob>> = z.lazy(() =>
    z.discriminatedUnion('kind', [
      z.object({ kind: z.literal('file'), ...attributes, content: blob }),
      z.object({
        kind: z.literal('link'),
        ...attributes,
        target: z.string().regex(/^[^\0]+$/),
        linkType: z.enum(['file', 'dir', 'junction']).optional(),
      }),
      z.object({ kind: z.literal('dir'), ...attributes, children: z.array(z.tuple([name, item])) }),
      z.object({ kind: z.literal('special'), ...attributes }),
    ]),
  );
  const role = z.enum(['parent', 'permanent', 'copy', 'spare', 'arrive', 'leave']).optional();
  const kind = z.enum(['file', 'dir', 'link', 'special']);
  const isTransient = z.boolean().optional();
  const remark = z.string().optional();
  const steps: z.ZodType<Step<Blob>[]> = z.array(
    z.discriminatedUnion('op', [
      z.object({
        op: z.literal('put'),
        path,
        before: item.nullable(),
        after: item.nullable(),
        role,
        from: path.optional(),
        isTransient,
        remark,
      }),
      z.object({ op: z.literal('move'), path, from: path, kind }),
      z.object({
        op: z.enum(['hold', 'release']),
        path,
        kind,
        name: z.string().regex(HELD_NAME),
        ino: z.string().optional(),
        files: size.optional(),
        sha256: z.string().optional(),
        isTransient,
      }),
      z.object({
        op: z.literal('patch'),
        path,
        at: size,
        removed: blob,
        added: blob,
        modes: z.tuple([mode, mode]).optional(),
        remark,
      }),
    ]),
  );
  const id = z.string().regex(CHANGE_ID);
  const paths = z.array(path);
  const heading: z.ZodType<Heading> = z.object({
    id,
    time: z.iso.datetime(),
    tool: z.string(),
    client: z.string().optional(),
    undoes: id.optional(),
    alsoUndoes: z.array(id).optional(),
    retention: z.object({ maxBytes: size, maxAgeDays: size }).optional(),
    roots: paths,
    files: paths,
    folders: paths,
    homes: paths,
  });
  return { claim: z.array(z.string()), heading, steps, stepIndex: size };
}

let built: ReturnType<typeof buildSchemas> | undefined;

/** Built at first use: most processes never read a record. */
export function schemas(): ReturnType<typeof buildSchemas> {
  built ??= buildSchemas();
  return built;
}
