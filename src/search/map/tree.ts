import { formatNamed } from '../../documents/recognition.js';
import { FileJackError } from '../../errors.js';
import { Folder } from '../../fence/folder.js';
import type { Place } from '../../fence/place.js';
import type { Job } from '../../job.js';
import { isCode, isDocument, isProse } from '../../parts/parts.js';
import { Denial } from '../../policy/denial.js';
import type { Skipped } from '../skipped.js';
import { Walk } from '../walk.js';
import { holdsSecret } from './compressed-secrets.js';

/** A folder, with what it holds at any depth. */
export interface Branch {
  readonly folder: Folder;
  readonly parent: Branch | undefined;
  readonly branches: Branch[];
  /** The indexes in `folder` of its own files. */
  files: number[];
  total: number;
  /** How much of interest it holds, in source files. */
  mass: number;
  /** How many files have each extension. */
  readonly types: Map<string, number>;
  /** False if the walk ended early or a folder could not be read, so that the counts are lower bounds. */
  isComplete: boolean;
}

const PATIENCE_MS = 8000;
const MAX_FOLDERS = 100_000;
/** So many files, nearest first, are opened to learn whether policy hides them for what they hold. */
const SCREENED_FILES = 5000;
const USUAL_BYTES = 8000;
const SIDE_FOLDER =
  /^[._]|^(?:.*[._-])?(?:tests?|specs?|testing|e2e|fixtures?|testdata|mocks?|snapshots?|examples?|samples?|demos?|templates?(?:-.*)?|playgrounds?|bench(?:marks?|es)?|vendor|third.?party|external|node_modules|generated|dist|build|target|locales?|i18n|translations|migrations)$/i;
const SIDE_FILE =
  /^\.|^test[_-]|[._-](?:tests?|spec|min|generated|pb|pb2)\.|[a-z]Tests?\.|^licen[cs]e|^copying|[.-]lock\b/i;

export function extensionOf(name: string): string {
  return /.\.([a-z\d+]{1,10})$/i.exec(name)?.[1]?.toLowerCase() ?? '';
}

/** How much a file tells a newcomer, by its name alone. */
export function interestOfFile(name: string): number {
  const interest = isDocument(name)
    ? formatNamed(name)?.isText
      ? 0.1
      : 2
    : isCode(name)
      ? 1
      : isProse(name)
        ? 0.2
        : 0.05;
  return SIDE_FILE.test(name) ? interest / 6 : interest;
}

/** A longer source file has more to tell, up to a point. */
export function interestOfSize(name: string, size: number): number {
  return isCode(name) ? Math.min(3, Math.sqrt(size / USUAL_BYTES) + 0.05) : 1;
}

/** Tests, examples and other people's code count for less. */
export function interestOfFolder(name: string): number {
  return SIDE_FOLDER.test(name) ? 0.12 : 1;
}

export function nameOf({ folder }: Branch): string {
  return folder.relative.slice(folder.parent?.relative.length, -1);
}

/** Walks level by level, so that if time runs out it is the depths that are missing. */
export async function growTree(place: Place, includeIgnored: boolean, skipped: Skipped, job: Job): Promise<Branch> {
  const root = branchOf(Folder.open(place, { includeIgnored }), undefined);
  const walk = new Walk(root.folder, { skipsHistory: true }, skipped);
  const deadline = Math.min(job.deadline, performance.now() + PATIENCE_MS);
  const { policy } = place.workspace;
  const all = [root];
  let screened = 0;
  for (const branch of all) {
    const { folder } = branch;
    for (let index = 0; index < folder.names.length; index++) {
      if (job.due) {
        job.report(`looked into ${all.length} folders`);
        await job.pause();
      }
      if (!walk.admits(folder, index)) continue;
      if (folder.kinds[index] === 'dir') {
        const hasTime = branch === root || performance.now() < deadline;
        const inner = hasTime && all.length < MAX_FOLDERS && walk.enter(folder, index);
        if (inner) all.push(branchOf(inner, branch));
        else branch.isComplete = false;
        continue;
      }
      const isSuspect = screened++ < SCREENED_FILES || policy.scrutinyOf(folder.pathAt(index)) === 'strict';
      const size = isSuspect ? sizeUnlessHidden(folder, index) : USUAL_BYTES;
      if (size === undefined) screened--;
      else addFile(branch, index, size);
    }
  }
  for (const [step, branch] of all.toReversed().entries()) {
    if (job.dueAt(step)) await job.pause();
    const { parent } = branch;
    if (!parent) continue;
    parent.total += branch.total;
    parent.mass += branch.mass * interestOfFolder(nameOf(branch));
    parent.isComplete &&= branch.isComplete;
    for (const [type, amount] of branch.types) parent.types.set(type, (parent.types.get(type) ?? 0) + amount);
  }
  return root;
}

/** Undefined if policy refuses a file for what it holds, as it does a private key. What cannot be opened has size 0. */
export function sizeUnlessHidden(folder: Folder, index: number): number | undefined {
  if (folder.kinds[index] !== 'file') return 0;
  try {
    const file = folder.openFile(index);
    try {
      return holdsSecret(folder.workspace, file) ? undefined : file.size;
    } finally {
      file.close();
    }
  } catch (error) {
    if (error instanceof FileJackError) return error instanceof Denial ? undefined : 0;
    throw error;
  }
}

/** Takes a file out of every count. */
export function removeFile(branch: Branch, index: number): void {
  const type = extensionOf(branch.folder.nameAt(index));
  branch.files = branch.files.filter((each) => each !== index);
  for (let above: Branch | undefined = branch; above; above = above.parent) {
    above.total--;
    above.types.set(type, (above.types.get(type) ?? 0) - 1);
  }
}

function addFile(branch: Branch, index: number, size: number): void {
  const name = branch.folder.nameAt(index);
  const type = extensionOf(name);
  branch.files.push(index);
  branch.total++;
  branch.mass += interestOfFile(name) * interestOfSize(name, size);
  branch.types.set(type, (branch.types.get(type) ?? 0) + 1);
}

function branchOf(folder: Folder, parent: Branch | undefined): Branch {
  const branch = { folder, parent, branches: [], files: [], total: 0, mass: 0, types: new Map(), isComplete: true };
  parent?.branches.push(branch);
  return branch;
}
