import { FileJackError } from '../errors.js';
import { locate } from '../fence/locate.js';
import type { Workspace } from '../fence/workspace.js';
import type { Intent } from '../policy/access-policy.js';
import { type Command, misuse, startFrom } from './command.js';
import { harmless, paint, print } from './terminal.js';

export const check: Command = {
  name: 'check',
  operands: 'PATH',
  summary: 'Say whether a path may be read and written, and by which rule',
  run([input, ...rest], flags) {
    if (input === undefined || rest.length > 0) throw misuse(check);
    const { workspace } = startFrom(flags);
    // In a terminal, a relative path starts where the person stands.
    const path = workspace.paths.resolve(process.cwd(), workspace.paths.expand(input));
    print(harmless(path));
    const [readable] = (['read', 'write'] as const).map((intent) => {
      const [isAllowed, reason] = judge(workspace, path, intent);
      print(
        `  ${`${intent}:`.padEnd(6)} ${isAllowed ? paint('green', 'allowed') : paint('red', 'denied')}. ${harmless(reason)}`,
      );
      return isAllowed;
    });
    return readable ? 0 : 1;
  },
};

function judge(workspace: Workspace, path: string, intent: Intent): [boolean, string] {
  try {
    const place = locate(workspace, path, { intent });
    const { entry } = place;
    if (entry?.kind === 'file' && intent === 'read') place.open().close();
    if (entry?.kind === 'file' && intent === 'write' && !workspace.disk.isWritable(place.path))
      return [false, 'The file is read-only for this user.'];
    const root = workspace.rootOf(place.path)?.root;
    const detail = place.viaLink ? ` It leads to ${place.path}.` : entry ? '' : ' It does not exist yet.';
    return [true, `It is inside the root ${root?.path} (${root?.source}), and no rule refuses it.${detail}`];
  } catch (error) {
    if (error instanceof FileJackError) return [false, error.message];
    throw error;
  }
}
