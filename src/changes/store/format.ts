import { isAbsolute, resolve } from 'node:path';
import * as z from 'zod';
import type { Item, Step } from '../steps.js';

// The stored shapes of format version 1. docs/undo.md describes them.

export const FORMAT_VERSION = 1;
export const CHANGE_ID = /^[0-9a-z]{13}$/;

/** The range of a `Date`. */
const MAX_TIME_MS = 8.64e15;

export interface Blob {
  size: number;
  /** Empty for what was deleted permanently. */
  sha256: string;
  /** Where the bytes lie in the record, if they were kept. */
  offset?: number | undefined;
}

export interface Heading {
  id: string;
  time: string;
  tool: string;
  undoes?: string | undefined;
  roots: string[];
  files: string[];
  folders: string[];
  /** For each step, the folder that holds its side names. */
  homes: string[];
}

function buildSchemas() {
  const path = z.string().refine((text) => isAbsolute(text) && resolve(text) === text && !text.includes('\0'));
  const name = z
    .string()
    .refine((text) => !/^\.{0,2}$|[/\0]/.test(text) && (process.platform !== 'win32' || !text.includes('\\')));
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
      z.object({ kind: z.literal('link'), ...attributes, target: z.string().regex(/^[^\0]+$/) }),
      z.object({ kind: z.literal('dir'), ...attributes, children: z.array(z.tuple([name, item])) }),
      z.object({ kind: z.literal('special'), ...attributes }),
    ]),
  );
  const role = z.enum(['parent', 'permanent', 'copy', 'arrive', 'leave']).optional();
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
        remark,
      }),
      z.object({
        op: z.literal('move'),
        path,
        from: path,
        kind: z.enum(['file', 'dir', 'link', 'special']),
        sha256: z.string().optional(),
      }),
      z.object({
        op: z.literal('patch'),
        path,
        at: size,
        removed: blob,
        added: blob,
        head: z.string().optional(),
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
    undoes: id.optional(),
    roots: paths,
    files: paths,
    folders: paths,
    homes: paths,
  });
  return { claim: z.array(z.string()), heading, steps, reached: size };
}

let built: ReturnType<typeof buildSchemas> | undefined;

/** Built at first use: most processes never read a record. */
export function schemas(): ReturnType<typeof buildSchemas> {
  built ??= buildSchemas();
  return built;
}
