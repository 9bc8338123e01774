import { binaryFormatOf } from '../documents/recognition.js';
import { hasCode } from '../errors.js';
import type { Workspace } from '../fence/workspace.js';
import { Job } from '../job.js';
import { diffHunks } from '../text/diff.js';
import { detectEncoding } from '../text/encoding.js';
import { count, showName } from '../text/format.js';
import { type Content, EMPTY, using } from './content.js';
import { MAX_EDIT_BYTES } from './ops/edit.js';
import { Overlay } from './overlay.js';
import { flatten, type Hold, type Item, isHold, type Step } from './steps.js';

/** One line that says what a step does. */
export function summarise(workspace: Workspace, step: Step): string {
  const name = (path: string, kind?: string): string => showName(workspace.display(path)) + (kind === 'dir' ? '/' : '');
  if (step.op === 'move') return `move ${name(step.from, step.kind)} to ${name(step.path, step.kind)}\n`;
  if (step.op !== 'patch' && step.isTransient) return '';
  if (isHold(step))
    return `${step.op === 'hold' ? 'delete' : 'create'} ${name(step.path, step.kind)}${step.files ? ` (${count(step.files, 'file')})` : ''}\n`;
  const remark = step.remark ? `: ${step.remark}` : '';
  if (step.op === 'patch') {
    if (step.removed.size === 0) return `append ${count(step.added.size, 'byte')} to ${name(step.path)}\n`;
    return step.added.size === 0
      ? `cut ${count(step.removed.size, 'byte')} from the end of ${name(step.path)}\n`
      : `change ${name(step.path)}${remark}\n`;
  }
  const { path, before, after, role } = step;
  if (role === 'leave') return '';
  if (role === 'arrive') return `move ${name(step.from ?? '', after?.kind)} to ${name(path, after?.kind)}\n`;
  const item = after ?? before;
  const files =
    item?.kind === 'dir' ? knownFiles(workspace, path, item).filter(([, { kind }]) => kind === 'file').length : 0;
  const verb = before && after ? 'change' : after ? 'create' : role === 'permanent' ? 'permanently delete' : 'delete';
  return `${verb} ${name(path, item?.kind)}${files > 0 ? ` (${count(files, 'file')})` : ''}${remark}\n`;
}

/** A step as a unified diff where it changes text, and otherwise in words. */
export async function describe(workspace: Workspace, step: Step): Promise<string> {
  const summary = summarise(workspace, step);
  if (summary === '') return '';
  if (isHold(step)) return describeHold(workspace, step, summary);
  if (step.op === 'move' || (step.op === 'put' && ['arrive', 'leave', 'permanent'].includes(step.role ?? '')))
    return summary;
  if (step.op === 'put' && [step.before, step.after].some((item) => item && item.kind !== 'file')) {
    return summary + listTree(workspace, step.path, step.before, '-') + listTree(workspace, step.path, step.after, '+');
  }
  const contentOf = (item: Item | null): Content => (item?.kind === 'file' ? item.content : EMPTY);
  const sides = step.op === 'put' ? [contentOf(step.before), contentOf(step.after)] : [step.removed, step.added];
  const [before, after] = await Promise.all(sides.map((content) => textFor(workspace, [step.path], content)));
  if (before === undefined || after === undefined)
    return `${summary.trimEnd()} (no diff: not text, too large, secret, or not kept)\n`;
  // A change that has been made is reported even if its call was cancelled meanwhile.
  const hunks = await diffHunks(before, after, new Job());
  if (hunks === '') return summary;
  if (step.op === 'patch' && step.at > 0) return summary + hunks.replace(/^.*/, `@@ at byte ${step.at} @@`);
  const label = (exists: unknown): string => (exists ? showName(workspace.display(step.path)) : '/dev/null');
  const header = `--- ${label(step.op === 'patch' || step.before)}\n+++ ${label(step.op === 'patch' || step.after)}\n`;
  return (step.remark ? summary : '') + header + hunks;
}

/** The entry is looked at where it lies now. Once it has been restored, the store has no more to show of it. */
async function describeHold(workspace: Workspace, { op, path, origin }: Hold, summary: string): Promise<string> {
  const view = new Overlay(workspace.disk);
  const kind = origin === undefined ? undefined : view.stat(origin)?.kind;
  if (kind === 'file' && origin !== undefined) {
    const file: Item = { kind, content: view.contentOf(origin) };
    return describe(workspace, {
      op: 'put',
      path,
      before: op === 'hold' ? file : null,
      after: op === 'hold' ? null : file,
    });
  }
  let listing = summary;
  if (kind === 'dir' && origin !== undefined)
    await view.visit(origin, new Job(), (inner, innerKind) => {
      const at = path + inner.slice(origin.length);
      if (innerKind !== 'dir' && workspace.permits(at, 'read', false))
        listing += `${op === 'hold' ? '-' : '+'} ${showName(workspace.display(at))}\n`;
    });
  return listing;
}

/** What a folder holds beside folders, less what the caller may not know of. */
function knownFiles(workspace: Workspace, path: string, item: Item | null): [string, Item][] {
  return [...flatten(path, item)].filter(
    ([inner, { kind }]) => inner !== path && kind !== 'dir' && workspace.permits(inner, 'read', false),
  );
}

function listTree(workspace: Workspace, path: string, item: Item | null, mark: string): string {
  return knownFiles(workspace, path, item)
    .map(([inner]) => `${mark} ${showName(workspace.display(inner))}\n`)
    .join('');
}

/** Undefined unless it is text that may be shown under each of its `paths`. */
export async function textFor(workspace: Workspace, paths: string[], content: Content): Promise<string | undefined> {
  if (content.size === 0) return '';
  if (content.size > Math.min(MAX_EDIT_BYTES, workspace.policy.options.max_file_size || MAX_EDIT_BYTES))
    return undefined;
  try {
    return await using(content, async (bytes) => {
      for (const path of paths) workspace.policy.checkContent(path, bytes, path);
      const encoding = paths.some((path) => binaryFormatOf(path, bytes)) ? undefined : await detectEncoding(bytes);
      return encoding?.codec.decode(bytes.read(encoding.bom.length, bytes.size));
    });
  } catch (error) {
    if (hasCode(error, 'NOT_FOUND', 'PERMISSION_DENIED')) return undefined;
    throw error;
  }
}
