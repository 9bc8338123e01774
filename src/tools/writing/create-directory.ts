import { mkdirRequest } from '../../changes/requests.js';
import { showName } from '../../text/format.js';
import { common, defineTool, flag } from '../tool.js';

export const createDirectoryTool = defineTool({
  name: 'create_directory',
  description: 'Create a directory. It is fine if it exists.',
  effect: 'add',
  arguments: { path: common.path, recursive: flag('Create missing parents; default true') },
  async run(args, { change, page }) {
    const { result: isNew } = await change(mkdirRequest(args));
    page.answer(
      isNew
        ? `Successfully created directory ${showName(args.path)}`
        : `The directory ${showName(args.path)} already exists`,
    );
  },
});
