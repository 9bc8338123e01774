import { dirname } from 'node:path';
import { type ChangeRequest, commit, type Outcome } from '../../changes/committer.js';
import { type Content, fromBuffer, using } from '../../changes/content.js';
import type { Plan } from '../../changes/plan.js';
import { textOfFile } from '../../config/json-file.js';
import { badConfig } from '../../config/values.js';
import { realPath, realSpelling } from '../../fence/operator-files.js';
import { Job } from '../../job.js';
import { formatSize } from '../../text/format.js';
import type { SetupHistory } from './history.js';

/** With the client's name after it, this is who made a setup change. */
export const MAKER = 'filejack setup ';

const MAX_BYTES = 64 << 20;
const BOM = Buffer.from('\ufeff');
/** Clients go on to keep tokens in these files. */
const NEW_FILE_MODE = 0o600;

/** Edits a settings file, or the one that it links to, as a change that can be undone. A missing file counts as empty. */
export function editSettings(
  history: SetupHistory,
  file: string,
  edit: (text: string) => Promise<string>,
  about: Pick<ChangeRequest<void>, 'tool' | 'caller' | 'undoes' | 'dryRun'>,
): Promise<Outcome<void>> {
  const path = realSpelling(file);
  let folder = dirname(path);
  while (realPath(folder) === undefined && folder !== dirname(folder)) folder = dirname(folder);
  const build = async (plan: Plan): Promise<void> => {
    const place = plan.locate(path);
    const old = place.entry && (await plan.file(place));
    if (old && old.content.size > MAX_BYTES)
      throw badConfig(
        `${file} is larger than ${formatSize(MAX_BYTES)}.`,
        'Leave out --write, and paste what is printed.',
      );
    const before = await bytesOf(old?.content);
    const mark = BOM.equals(before.subarray(0, BOM.length)) ? '\ufeff' : '';
    const after = Buffer.from(mark + (await edit(textOfFile(file, before))));
    if (after.equals(before)) return;
    if (!old) return plan.put(place, null, { kind: 'file', mode: NEW_FILE_MODE, content: fromBuffer(after) });
    plan.expectWritable(place);
    plan.rewrite(place, old, fromBuffer(after));
  };
  const request = { ...about, targets: [path], build };
  return commit(history.store, history.workspaceOver([folder]), request, new Job());
}

export async function bytesOf(content: Content | undefined): Promise<Buffer> {
  return content ? using(content, (bytes) => Buffer.from(bytes.read(0, bytes.size))) : Buffer.alloc(0);
}
