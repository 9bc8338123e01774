import { defaultStateDir } from '../config/engine.js';
import { readVariables } from '../config/variables.js';
import { FileJackError } from '../errors.js';
import { Disk } from '../fence/disk.js';
import { locate } from '../fence/locate.js';
import { operatorFileExists, realSpelling } from '../fence/operator-files.js';
import { type RootSpec, Workspace } from '../fence/workspace.js';
import { AccessPolicy, type Intent } from '../policy/access-policy.js';
import { outsideRoots } from '../policy/denial.js';
import { rootProblem } from '../policy/protected.js';

export interface RootDirectory {
  uri: string;
  path: string;
  name?: string;
}

export type Roots = readonly (RootDirectory | string)[];

const pathOf = (root: Roots[number]): string => (typeof root === 'string' ? root : root.path);

export function workspaceOver(roots: readonly string[], policy = new AccessPolicy()): Workspace {
  const { paths } = policy;
  const specs = roots.map(
    (root): RootSpec => ({ path: paths.resolve(process.cwd(), paths.expand(root)), source: 'operator' }),
  );
  const usable = specs.filter(({ path }) => rootProblem(paths.key(path), true) === undefined);
  const stateDirs = readVariables(process.env, 'state_dir').map(({ value }) => value as string);
  return new Workspace(new Disk(), policy.within({ reserved: [defaultStateDir(), ...stateDirs] }), usable);
}

/** The link-free path that `input` leads to, or the refusal. A root that is yet to be made holds no links. */
export function admit(workspace: Workspace, input: string, intent: Intent): string | FileJackError {
  try {
    return locate(workspace, input, { intent }).path;
  } catch (error) {
    if (!(error instanceof FileJackError)) throw error;
    if (error.code !== 'NOT_FOUND') return error;
    const path = workspace.paths.resolve(workspace.roots[0]?.path ?? '', workspace.paths.expand(input));
    const root = workspace.rootOf(path)?.root;
    return root && isYetToBeMade(workspace, root) && workspace.permits(path, intent, false) ? path : error;
  }
}

function isYetToBeMade({ paths }: Workspace, { path, source }: RootSpec): boolean {
  return !operatorFileExists(path) && !rootProblem(paths.key(realSpelling(path)), source === 'operator');
}

/**
 * Whether `path`, with its links followed, lies inside `roots` and passes the rules that are always on. The answer
 * is for this moment: to be safe from a later swap too, open files through `FileReader` and `FileWriter`.
 */
export function isPathAllowed(path: string, roots: Roots): boolean {
  return (
    typeof path === 'string' &&
    typeof admit(workspaceOver(roots.map(pathOf).filter(Boolean)), path, 'read') === 'string'
  );
}

export function getPermissionDeniedMessage(path: string, roots: Roots): string {
  return outsideRoots(path, roots.map(pathOf)).message;
}
