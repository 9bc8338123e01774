import type { ChangeRequest } from './committer.js';
import { planCopy } from './ops/copy.js';
import { planMkdir } from './ops/mkdir.js';
import { type EditOptions, planEdit } from './ops/patch.js';
import { planRemove, type RemoveOptions } from './ops/remove.js';
import { planMove, type TransferOptions } from './ops/transfer.js';
import { planAppend, planWrite, type WriteOptions } from './ops/write.js';

// What each writing tool asks the committer for: the paths to lock, and how to plan the change. A tool and its
// method in the library both come here.

export type Request<T> = Omit<ChangeRequest<T>, 'tool'>;

type At = { path: string };
type Ends = { from: string; to: string } & TransferOptions;

export function writeRequest(args: At & { content: string } & WriteOptions): Request<number> {
  return { targets: [args.path], build: (plan) => planWrite(plan, args.path, args.content, args) };
}

export function appendRequest(args: At & { content: string } & Pick<WriteOptions, 'encoding'>): Request<number> {
  return { targets: [args.path], build: (plan) => planAppend(plan, args.path, args.content, args.encoding) };
}

export function editRequest(args: At & EditOptions & { dry_run?: boolean | undefined }): Request<void> {
  return { targets: [args.path], dryRun: args.dry_run, build: (plan) => planEdit(plan, args.path, args) };
}

export function mkdirRequest(args: At & { recursive?: boolean | undefined }): Request<boolean> {
  return { targets: [args.path], build: (plan) => planMkdir(plan, args.path, args) };
}

export function removeRequest(args: At & RemoveOptions, kind: 'file' | 'directory'): Request<void> {
  return { targets: [args.path], freesSpace: args.permanent, build: (plan) => planRemove(plan, args.path, args, kind) };
}

export function moveRequest(args: Ends): Request<string> {
  return { targets: [args.from, args.to], build: (plan) => planMove(plan, args.from, args.to, args) };
}

export function copyRequest(args: Ends): Request<string> {
  return { targets: [args.from, args.to], build: (plan) => planCopy(plan, args.from, args.to, args) };
}
