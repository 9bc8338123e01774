import { sendOutline } from '../../parts/file-outline.js';
import { withText } from '../../read/open-text.js';
import { folderMap } from '../../search/map/folder-map.js';
import { common, defineTool, flag } from '../tool.js';

export const outlineTool = defineTool({
  name: 'outline',
  description:
    "Start here. A file's definitions, headings, pages or sheets, with line ranges; or a folder's map in 8 KB, with main names and titles.",
  effect: 'read',
  arguments: { path: common.scope, include_ignored: flag(), cursor: common.cursor },
  async run({ path, include_ignored }, { locate, page, job }) {
    const place = locate(path);
    if (place.entry?.kind === 'dir') {
      const { map, notes } = await folderMap(place, { include_ignored, maxBytes: 4 * page.blockBytes }, job);
      page.answer(map);
      return page.note(...notes);
    }
    page.note(...(await withText(place, {}, job, (text) => sendOutline(text, page.lines(), job))));
  },
});
