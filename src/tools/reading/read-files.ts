import * as z from 'zod';
import { FileJackError } from '../../errors.js';
import type { Fields, Sink } from '../../position.js';
import { describeUnread, readFile } from '../../read/read-file.js';
import { oneLine, showName, someOf } from '../../text/format.js';
import type { ToolContext } from '../context.js';
import { common, defineTool } from '../tool.js';

/** `file` is an index into `paths`. The rest is set once that file's heading has been sent. */
const FILES_POSITION = { file: 'number', fingerprint: 'identity?', offset: 'number?' } as const satisfies Fields;

export const readFilesTool = defineTool({
  name: 'read_files',
  description: 'Read several files in one call. One that fails does not stop the rest.',
  effect: 'read',
  arguments: { paths: z.array(z.string()).min(1).max(1000), cursor: common.cursor },
  async run({ paths }, context) {
    const { page, job } = context;
    const sink = page.open(FILES_POSITION);
    for (let index = sink.from?.file ?? 0; index < paths.length; index++) {
      await addFile(context, paths[index] ?? '', index, sink);
      if (page.isFull)
        return page.note(
          index + 1 < paths.length ? `still to come: ${someOf(paths.slice(index + 1).map(showName))}` : undefined,
        );
      if (job.due) await job.pause();
    }
  },
});

/** The heading and the file's first block are one result, so that a page never ends on a bare heading. */
async function addFile(
  { page, locate, job, reportFailure }: ToolContext,
  path: string,
  file: number,
  sink: Sink<string, typeof FILES_POSITION>,
): Promise<void> {
  const { fingerprint, offset = 0 } = sink.from?.file === file ? sink.from : {};
  const from = fingerprint === undefined ? undefined : { fingerprint, offset };
  let heading = from ? '' : `${file > 0 ? '\n' : ''}==> ${showName(path)} <==\n`;
  const add = (text: string, at?: typeof from, onSent?: () => void): boolean => {
    const hasRoom = sink.add(heading + text, heading ? { file } : { ...at, file }, onSent);
    heading = '';
    return hasRoom;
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
