import { basename, dirname, join } from 'node:path';
import type { Member } from '../../documents/containers/container.js';
import { formatNamed } from '../../documents/recognition.js';
import { FileJackError, hasCode } from '../../errors.js';
import type { Kind } from '../../fence/entry.js';
import type { Place } from '../../fence/place.js';
import type { Action } from '../../policy/access-policy.js';
import { type Rule, reasonOf } from '../../policy/denial.js';
import { judgedPath } from '../../read/archive-contents.js';
import { using } from '../content.js';
import type { Plan } from '../plan.js';

// What policy says of the entries inside a folder that is deleted, brought back or moved.

export type EntryCheck = (path: string, kind: Kind) => void;

const ONE_BY_ONE = 'Act on the entries inside it one by one, or ask the user to do this.';

/** An entry that the caller may not know of is not named. */
function inTheWay({ workspace }: Plan, folder: Place, path: string, kind: Kind, why: string, advice: string): Error {
  const isKnown = workspace.permits(path, 'read', kind === 'dir');
  const what = isKnown ? `"${workspace.display(path)}"` : 'a protected entry';
  return new FileJackError(
    'PERMISSION_DENIED',
    `Access denied: "${folder.shown}" holds ${what}, which ${why}.`,
    advice,
  );
}

/** With a way back, protected names go along with their folder. The operator's rules and a repository's history do not. */
export function mayAccompany(plan: Plan, folder: Place, { permanent = false, isUndo = false } = {}): EntryCheck {
  const { workspace, view } = plan;
  const forGood = 'Leave out permanent: a delete that can be undone may take it along.';
  return (path, kind) => {
    const refuse = (rule: Rule | undefined, advice: string): void => {
      if (rule) throw inTheWay(plan, folder, path, kind, reasonOf(rule), advice);
    };
    const ruleFor = (action: Action): Rule | undefined => workspace.ruleFor(path, action, kind === 'dir');
    refuse(ruleFor('accompany'), ONE_BY_ONE);
    const isBareRepository =
      kind === 'dir' &&
      !isUndo &&
      basename(path) === 'objects' &&
      ['HEAD', 'refs'].every((name) => view.stat(join(dirname(path), name)));
    refuse(isBareRepository ? 'history' : undefined, ONE_BY_ONE);
    if (!permanent) return;
    const isKey = kind === 'file' && workspace.policy.scrutinyOf(path) === 'strict' && plan.isPrivateKey(path);
    refuse(isKey ? 'private_key' : ruleFor('write'), forGood);
  };
}

/** Everything must be just as protected afterwards: no secret may come to light, and no hook come to life. */
export function mayMove(plan: Plan, from: Place, to: Place): EntryCheck {
  const { workspace } = plan;
  const { policy } = workspace;
  return (path, kind) => {
    const target = to.path + path.slice(from.path.length);
    const rulesAt = (at: string): (Rule | undefined)[] => {
      const forWriting = workspace.ruleFor(at, 'write', kind === 'dir');
      return [forWriting && workspace.ruleFor(at, 'read', kind === 'dir'), forWriting];
    };
    const [[read, write], [readThen, writeThen]] = [rulesAt(path), rulesAt(target)];
    const isExposed =
      kind === 'file' &&
      policy.scrutinyOf(path) !== policy.scrutinyOf(target) &&
      plan.isPrivateKey(path) &&
      !plan.isPrivateKey(path, target);
    // As ".github", a link to a folder would turn that folder's "hooks" into protected ones that are not.
    if (
      kind === 'link' &&
      path === from.path &&
      basename(target).startsWith('.') &&
      basename(target) !== basename(path)
    ) {
      const message = `Access denied: "${from.shown}" is a link, and cannot be given a dot name, which programs take settings from.`;
      throw new FileJackError('PERMISSION_DENIED', message, 'Choose another name, or ask the user to do this.');
    }
    if (read === readThen && write === writeThen && !isExposed) return;
    if (path === from.path) {
      const message = `Access denied: "${from.shown}" holds a private key, and would not be protected as "${to.shown}".`;
      throw new FileJackError('PERMISSION_DENIED', message, 'Keep the ending of its name, or ask the user to do this.');
    }
    const why = write || isExposed ? 'would not be protected in the same way' : 'would take a protected name';
    throw inTheWay(plan, from, path, kind, `${why} inside "${to.shown}"`, ONE_BY_ONE);
  };
}

/**
 * The operator's rules go by path, so they may hide a member of an archive in one place and not in another. `files` lie
 * at or below `from`, and are to be moved or copied to `to`.
 */
export async function expectMembersStayHidden(plan: Plan, files: string[], from: Place, to: Place): Promise<void> {
  const { workspace, view, job } = plan;
  const { denied_paths = [], unprotected_paths = [] } = workspace.policy.options;
  if (denied_paths.length + unprotected_paths.length === 0) return;
  for (const path of files) {
    const container = workspace.permits(path, 'read', false) && formatNamed(path)?.container;
    if (!container) continue;
    const shown = workspace.display(path);
    const { members } = await using(view.contentOf(path), (bytes) =>
      container.open(bytes, shown, () => job.throwIfCancelled()),
    ).catch((error: unknown) => (hasCode(error, 'UNSUPPORTED') ? { members: [] } : Promise.reject(error)));
    const isReadable = (top: string, member: Member): boolean =>
      workspace.permits(judgedPath(workspace, top, member), 'read', member.kind === 'dir');
    const target = to.path + path.slice(from.path.length);
    if (members.some((member) => !isReadable(path, member) && isReadable(target, member))) {
      const message = `Access denied: "${shown}" holds a protected entry, which would not be protected in "${to.shown}".`;
      throw new FileJackError('PERMISSION_DENIED', message, 'Choose another place, or ask the user to do this.');
    }
  }
}
