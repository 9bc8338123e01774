import { getMetadata } from '../../read/metadata.js';
import { common, defineTool, flag } from '../tool.js';

export const getMetadataTool = defineTool({
  name: 'get_metadata',
  description: 'The size, type, times and permissions of a path, as JSON.',
  effect: 'read',
  arguments: { path: common.path, hash: flag('Add sha256, for if_hash') },
  async run({ path, hash = false }, { workspace, page, job }) {
    const { metadata, note } = await getMetadata(workspace, path, hash, job);
    page.answer(JSON.stringify(metadata));
    page.note(note);
  },
});
