import { readFileOrPart } from '../../parts/read-part.js';
import { describeUnread } from '../../read/read-file.js';
import { common, defineTool, flag, optionalText } from '../tool.js';
import { lineRange } from './read-lines.js';

/** In base64, with its envelope, this stays under the 1 MB at which some clients drop a message. */
export const MEDIA_BYTES = 700_000;

export const readFileTool = defineTool({
  name: 'read_file',
  description:
    'Read a file of any size, a page at a time: text in any encoding, gzip, the text of a PDF, Office or OpenDocument file, mail or notebook, or an image. A zip or tar is a folder: a.zip/x.txt. A relative path starts at the first root.',
  effect: 'read',
  arguments: {
    path: common.path,
    part: optionalText('Only this: Class.method, a heading, a sheet, or pages or slides as 40-45'),
    as_image: flag('A PDF page as a picture'),
    ...lineRange,
    encoding: optionalText('Overrides detection; "base64" gives the bytes'),
    cursor: common.cursor,
  },
  async run({ path, ...options }, { locate, page, job }) {
    const { notes, binary } = await readFileOrPart(
      locate(path),
      { ...options, mediaBytes: MEDIA_BYTES },
      page.openText(),
      job,
    );
    page.note(...notes);
    if (!binary) return;
    const { data, mimeType } = binary;
    if (data)
      page.media = {
        type: mimeType.startsWith('audio/') ? 'audio' : 'image',
        data: Buffer.from(data).toString('base64'),
        mimeType,
      };
    else page.answer(describeUnread(binary, path));
  },
});
