import type { Outcome } from '../../changes/committer.js';
import type { Content } from '../../changes/content.js';
import type { Step } from '../../changes/steps.js';
import { textOfFile } from '../../config/json-file.js';
import type { FileJackError } from '../../errors.js';
import { clientNamed } from './clients.js';
import type { SetupHistory } from './history.js';
import { withFormerEntry } from './settings-text.js';
import { bytesOf, editSettings, MAKER } from './write.js';

/**
 * Undoes a setup by FileJack's entry rather than by lines. Clients rewrite their files, and add their own keys right
 * after that entry, which an undo by lines meets as `conflict`. That stands if the entry itself has changed.
 */
export async function takeBackEntry(
  history: SetupHistory,
  id: string,
  dryRun: boolean,
  conflict: FileJackError,
): Promise<Outcome<void>> {
  const { heading, steps } = history.store.read(id);
  const step = steps.at(-1);
  if (!step || !heading.client?.startsWith(MAKER)) throw conflict;
  const client = clientNamed(heading.client.slice(MAKER.length));
  const [before = '', after = ''] = await Promise.all(
    versionsIn(step).map(async (content) => textOfFile(step.path, await bytesOf(content))),
  );
  const edit = async (text: string): Promise<string> => {
    const result = await withFormerEntry(client, { before, after }, text, step.path);
    if (result === undefined) throw conflict;
    return result;
  };
  const about = { tool: 'undo_change', caller: { client: 'filejack undo' }, undoes: [id], dryRun };
  return editSettings(history, step.path, edit, about);
}

/** A setup writes the whole file, by a rename or in place. */
function versionsIn(step: Step): (Content | undefined)[] {
  if (step.op === 'patch') return [step.removed, step.added];
  return step.op === 'put'
    ? [step.before, step.after].map((item) => (item?.kind === 'file' ? item.content : undefined))
    : [];
}
