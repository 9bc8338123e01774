import type { Outcome } from '../changes/committer.js';
import { describe } from '../changes/describe.js';
import { type ChangeSummary, changesIn, netChangeOf, visibleChange } from '../changes/history.js';
import { type BatchChange, batchRequest } from '../changes/ops/batch.js';
import type { EditOptions } from '../changes/ops/patch.js';
import type { RemoveOptions } from '../changes/ops/remove.js';
import { type ReplacedFile, Replacement, type ReplaceOptions } from '../changes/ops/replace.js';
import type { TransferOptions } from '../changes/ops/transfer.js';
import type { WriteOptions } from '../changes/ops/write.js';
import { OwnChanges } from '../changes/own-changes.js';
import {
  appendRequest,
  copyRequest,
  editRequest,
  mkdirRequest,
  moveRequest,
  type Request,
  removeRequest,
  writeRequest,
} from '../changes/requests.js';
import { pathsOf, type Step } from '../changes/steps.js';
import type { NetChange } from '../changes/undo/net-change.js';
import type { Settings } from '../config/settings.js';
import { locate } from '../fence/locate.js';
import type { Workspace } from '../fence/workspace.js';
import { Job } from '../job.js';
import type { Engine } from '../mcp/engine.js';
import { oneLine } from '../text/format.js';
import { listChangesTool } from '../tools/reading/list-changes.js';
import type { Tool } from '../tools/tool.js';
import { appendFileTool } from '../tools/writing/append-file.js';
import { applyChangesTool } from '../tools/writing/apply-changes.js';
import { createDirectoryTool } from '../tools/writing/create-directory.js';
import { editFileTool } from '../tools/writing/edit-file.js';
import { deleteFileTool, removeDirectoryTool } from '../tools/writing/remove.js';
import { replaceInFilesTool } from '../tools/writing/replace-in-files.js';
import { copyFileTool, moveFileTool } from '../tools/writing/transfer.js';
import { undoChangeTool } from '../tools/writing/undo-change.js';
import { writeFileTool } from '../tools/writing/write-file.js';
import { type Access, type CallOptions, callOf, engineFor, readyWorkspace } from './files.js';

export interface Change {
  /** For `undoChange`. Unset after a dry run, or if there was nothing to do. */
  id: string | undefined;
  /** Absolute. */
  paths: string[];
  notes: string[];
  /** Set for a dry run, and for an edit. */
  diff?: string;
}

const CALLER = { client: 'library' };

type Preview = CallOptions & { dry_run?: boolean };

/** The writing tools as functions. Each call is one durable change that can be undone. They throw `FileJackError`. */
export class FileWriter {
  private readonly engine: Engine;
  private readonly own: OwnChanges;
  private recovered: Promise<void> | undefined;

  constructor(access: Access, store: Partial<Pick<Settings, 'state_dir' | 'undo_max_bytes' | 'undo_max_days'>> = {}) {
    this.engine = engineFor(access, store);
    this.own = new OwnChanges(this.engine.store);
  }

  async writeFile(path: string, content: string, options?: WriteOptions & CallOptions): Promise<Change> {
    const { args, job } = callOf(writeFileTool, { path, content }, options);
    return this.change(writeFileTool, job, writeRequest(args));
  }

  async appendFile(path: string, content: string, options?: CallOptions & { encoding?: string }): Promise<Change> {
    const { args, job } = callOf(appendFileTool, { path, content }, options);
    return this.change(appendFileTool, job, appendRequest(args));
  }

  async editFile(path: string, options: EditOptions & Preview): Promise<Change> {
    const { args, job } = callOf(editFileTool, { path }, options);
    return this.change(editFileTool, job, editRequest(args));
  }

  async replaceInFiles(path: string, options: ReplaceOptions & Preview): Promise<Change & { files: ReplacedFile[] }> {
    const { args, job } = callOf(replaceInFilesTool, { path }, options);
    const replacement = new Replacement(locate(await this.workspace(), path), args);
    await replacement.findCandidates(job);
    const leftOut = await replacement.scopeNotes(job);
    let files: ReplacedFile[] = [];
    const change = await this.change(replaceInFilesTool, job, {
      targets: replacement.candidates.map((candidate) => candidate.path),
      dryRun: args.dry_run,
      build: async (plan) => (files = await replacement.plan(plan)),
    });
    return { ...change, notes: [...leftOut, ...replacement.skipped.notes(), ...change.notes], files };
  }

  /** Takes a list of steps, or the text of a patch. */
  async applyChanges(changes: readonly BatchChange[] | string, options?: Preview): Promise<Change> {
    const { args, job } = callOf(
      applyChangesTool,
      typeof changes === 'string' ? { patch: changes } : { changes },
      options,
    );
    return this.change(applyChangesTool, job, batchRequest(args));
  }

  async createDirectory(path: string, options?: CallOptions & { recursive?: boolean }): Promise<Change> {
    const { args, job } = callOf(createDirectoryTool, { path }, options);
    return this.change(createDirectoryTool, job, mkdirRequest(args));
  }

  async removeDirectory(path: string, options?: RemoveOptions & CallOptions): Promise<Change> {
    const { args, job } = callOf(removeDirectoryTool, { path }, options);
    return this.change(removeDirectoryTool, job, removeRequest(args, 'directory'));
  }

  async deleteFile(path: string, options?: CallOptions & { permanent?: boolean }): Promise<Change> {
    const { args, job } = callOf(deleteFileTool, { path }, options);
    return this.change(deleteFileTool, job, removeRequest(args, 'file'));
  }

  async moveFile(from: string, to: string, options?: TransferOptions & CallOptions): Promise<Change> {
    const { args, job } = callOf(moveFileTool, { from, to }, options);
    return this.change(moveFileTool, job, moveRequest(args));
  }

  async copyFile(from: string, to: string, options?: TransferOptions & CallOptions): Promise<Change> {
    const { args, job } = callOf(copyFileTool, { from, to }, options);
    return this.change(copyFileTool, job, copyRequest(args));
  }

  /** By default this writer's latest change; further calls go further back. */
  async undoChange(id?: string, options?: Preview & { since?: string }): Promise<Change> {
    const { args, job } = callOf(undoChangeTool, { id }, options);
    const outcome = await this.own.undo(await this.workspace(), args, CALLER, job);
    const { preview } = outcome.result;
    return preview ? { ...toChange(outcome), diff: await joinedDiff(preview) } : toChange(outcome);
  }

  /** What the changes since a point come to: a line for each file, and one diff. `start` means this writer's. */
  async changesSince(
    since: string,
    options?: CallOptions,
  ): Promise<{ summary: string[]; diff: string; notes: string[] }> {
    const { args, job } = callOf(listChangesTool, { since }, options);
    const workspace = await this.workspace();
    const net = await netChangeOf(
      this.engine.store,
      workspace,
      await this.own.idsSince(workspace, args.since ?? '', job),
      job,
    );
    return {
      summary: net.summary.map((line) => line.trimEnd()),
      diff: await joinedDiff(net),
      notes: net.notes.map(oneLine),
    };
  }

  /** Newest first. */
  async listChanges(): Promise<ChangeSummary[]> {
    const changes: ChangeSummary[] = [];
    for await (const change of changesIn(this.engine.store, await this.workspace(), new Job())) changes.push(change);
    return changes;
  }

  /** The diff of a stored change. */
  async showChange(id: string): Promise<string> {
    const workspace = await this.workspace();
    return diffOf(workspace, visibleChange(this.engine.store, workspace, id).steps);
  }

  private async workspace(): Promise<Workspace> {
    this.recovered ??= this.engine.recover();
    await this.recovered;
    return readyWorkspace(this.engine);
  }

  private async change(tool: Tool, job: Job, request: Request<unknown>): Promise<Change> {
    const workspace = await this.workspace();
    const outcome = await this.own.commit(workspace, { ...request, tool: tool.name, caller: CALLER }, job);
    return request.dryRun || tool === editFileTool
      ? { ...toChange(outcome), diff: await diffOf(workspace, outcome.steps) }
      : toChange(outcome);
  }
}

function toChange({ id, steps, notes }: Outcome<unknown>): Change {
  return { id, paths: [...new Set(steps.flatMap(pathsOf))], notes: notes.map(oneLine) };
}

async function diffOf(workspace: Workspace, steps: readonly Step[]): Promise<string> {
  let diff = '';
  for (const step of steps) diff += await describe(workspace, step);
  return diff;
}

async function joinedDiff({ diffs }: NetChange): Promise<string> {
  let diff = '';
  for (const part of diffs) diff += await part();
  return diff;
}
