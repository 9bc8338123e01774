import { FileJackError, invalid } from '../../errors.js';
import type { Edit } from '../../text/edits.js';
import { parsePatch } from '../../text/patch-format.js';
import type { Plan } from '../plan.js';
import { planCopy } from './copy.js';
import { planMkdir } from './mkdir.js';
import { type EditOptions, planEdit } from './patch.js';
import { planRemove, type RemoveOptions } from './remove.js';
import { planMove, type TransferOptions } from './transfer.js';
import { planTreePatch } from './tree-patch.js';
import { planAppend, planWrite, type WriteOptions } from './write.js';

export const BATCH_OPS = ['write', 'append', 'edit', 'move', 'copy', 'delete', 'mkdir'] as const;

/** One step. It takes the options of the tool that does the same alone. */
export interface BatchChange extends WriteOptions, EditOptions, TransferOptions, RemoveOptions {
  op: (typeof BATCH_OPS)[number];
  path: string;
  to?: string | undefined;
  content?: string | undefined;
  old_text?: string | undefined;
  new_text?: string | undefined;
  replace_all?: boolean | undefined;
}

type Field = Exclude<keyof BatchChange, 'op' | 'path'>;

interface Operation {
  needs: Field[];
  takes: Field[];
  plan(plan: Plan, change: BatchChange & { to: string; content: string }): unknown;
}

const OPERATIONS: Record<BatchChange['op'], Operation> = {
  write: {
    needs: ['content'],
    takes: ['encoding', 'executable', 'if_hash'],
    plan: (plan, change) => planWrite(plan, change.path, change.content, change),
  },
  append: {
    needs: ['content'],
    takes: ['encoding'],
    plan: (plan, { path, content, encoding }) => planAppend(plan, path, content, encoding),
  },
  edit: {
    needs: [],
    takes: ['old_text', 'new_text', 'replace_all', 'edits', 'patch', 'if_hash', 'encoding'],
    plan: (plan, change) => planEdit(plan, change.path, { ...change, edits: editsOf(change) }),
  },
  move: { needs: ['to'], takes: ['overwrite'], plan: (plan, change) => planMove(plan, change.path, change.to, change) },
  copy: { needs: ['to'], takes: ['overwrite'], plan: (plan, change) => planCopy(plan, change.path, change.to, change) },
  delete: {
    needs: [],
    takes: ['recursive', 'permanent'],
    plan: (plan, { path, recursive = true, permanent }) => planRemove(plan, path, { recursive, permanent }),
  },
  mkdir: { needs: [], takes: ['recursive'], plan: (plan, change) => planMkdir(plan, change.path, change) },
};

/** The paths to lock, and the way to plan, a list of steps or a patch of several files. */
export function batchRequest({
  changes,
  patch,
  dry_run: dryRun,
}: {
  dry_run?: boolean | undefined;
  changes?: readonly BatchChange[] | undefined;
  patch?: string | undefined;
}): {
  targets: string[];
  dryRun: boolean | undefined;
  build(plan: Plan): Promise<void>;
} {
  if (Boolean(changes?.length) === Boolean(patch))
    throw invalid(
      'Give either changes or patch, and not both.',
      'Pass changes: [{"op": "write", "path": "...", "content": "..."}].',
    );
  if (!patch) {
    const targets = (changes ?? []).flatMap(({ path, to }) => (to ? [path, to] : [path]));
    return { targets, dryRun, build: (plan) => planBatch(plan, changes ?? []) };
  }
  const files = parsePatch(patch);
  return {
    dryRun,
    targets: files.flatMap(({ names, to }) => [...names.slice(0, 1), to ?? []].flat()),
    build: (plan) => planTreePatch(plan, files),
  };
}

async function planBatch(plan: Plan, changes: readonly BatchChange[]): Promise<void> {
  for (const [index, change] of changes.entries()) {
    try {
      await planOne(plan, change);
    } catch (error) {
      if (!(error instanceof FileJackError)) throw error;
      const message = `Change ${index + 1} (${change.op}) failed, so none was applied. ${error.message}`;
      throw new FileJackError(error.code, message, error.resolution);
    }
    if (plan.job.due) await plan.job.pause();
  }
}

function planOne(plan: Plan, change: BatchChange): unknown {
  const { needs, takes, plan: planIt } = OPERATIONS[change.op];
  const known: string[] = ['op', 'path', ...needs, ...takes];
  const missing = needs.find((field) => change[field] === undefined);
  // Some models fill in every field, with nothing in those that they do not mean.
  const [stray] =
    Object.entries(change).find(([field, value]) => !known.includes(field) && value && value.length !== 0) ?? [];
  if (missing ?? stray)
    throw invalid(missing ? `It needs '${missing}'.` : `It does not take '${stray}'.`, `It takes ${known.join(', ')}.`);
  return planIt(plan, { ...change, to: change.to ?? '', content: change.content ?? '' });
}

function editsOf({ edits = [], patch, old_text, new_text, replace_all }: BatchChange): readonly Edit[] {
  const hasOwn = edits.length > 0 || Boolean(patch);
  if (hasOwn && (old_text || new_text || replace_all))
    throw invalid(
      'Give old_text and new_text, or edits, or patch, but only one of them.',
      'Put the further edit into edits.',
    );
  if (hasOwn) return edits;
  if (old_text !== undefined && new_text !== undefined) return [{ old_text, new_text, replace_all }];
  throw invalid(
    `It needs '${old_text === undefined ? 'old_text' : 'new_text'}'.`,
    'Give old_text and new_text, or edits, or patch.',
  );
}
