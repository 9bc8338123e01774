import * as z from 'zod';
import { FileJackError } from '../../errors.js';
import type { Position } from '../../position.js';
import { describeUnread, readFile } from '../../read/read-file.js';
import { oneLine, showName, someOf } from '../../text/format.js';
import type { ToolContext } from '../context.js';
import { common, defineTool } from '../tool.js';

export const readFilesTool = defineTool({
  name: 'read_files',
  description: 'Read several files in one call. One that fails does not stop the rest.',
  effect: 'read',
  arguments: { paths: z.array(z.string()).min(1).max(1000), cursor: common.cursor },
  async run({ paths }, context) {
    const { page, job } = context;
    for (let index = page.from?.index ?? 0; index < paths.length; index++) {
      await addFile(context, paths[index] ?? '', index, index === page.from?.index ? page.from : undefined);
      if (page.isFull)
        return page.note(
          index + 1 < paths.length ? `still to come: ${someOf(paths.slice(index + 1).map(showName))}` : undefined,
        );
      if (job.due) await job.pause();
    }
  },
});

/** The heading rides on the file's first piece, so that a page never ends on a bare heading. */
async function addFile(
  { page, locate, job, reportFailure }: ToolContext,
  path: string,
  index: number,
  resumeAt: Position | undefined,
): Promise<void> {
  const from = resumeAt?.mark === undefined ? undefined : resumeAt;
  let heading = from ? '' : `${index > 0 ? '\n' : ''}==> ${showName(path)} <==\n`;
  const add = (text: string, at?: Position, onSent?: () => void): boolean => {
    const isTaken = page.add(heading + text, heading ? { index } : { ...at, index }, onSent);
    heading = '';
    return isTaken;
  };
  if (from) page.note(`continues ${showName(path)}`);
  try {
    const { notes, binary } = await readFile(
      locate(path),
      {},
      { from, blockBytes: page.blockBytes, witness: page.witness, add },
      job,
    );
    page.note(...notes.map((note) => `${showName(path)}: ${note}`));
    if (binary?.mimeType.startsWith('image/'))
      add(`Image: ${binary.mimeType}, ${binary.size} bytes. Call read_file to see it.`);
    else if (heading) add(binary ? describeUnread(binary, path) : '');
  } catch (error) {
    if (!(error instanceof FileJackError) || error.code === 'CANCELLED' || !heading) throw error;
    reportFailure(error, path);
    add(`[${error.code}] ${oneLine(error.message)}\n${oneLine(error.resolution)}`);
  }
}
