import { planMkdir } from '../../changes/ops/mkdir.js';
import { showName } from '../../text/format.js';
import { common, defineTool, flag } from '../tool.js';

export const createDirectoryTool = defineTool({
  name: 'create_directory',
  description: 'Create a directory. It is fine if it exists.',
  effect: 'add',
  arguments: { path: common.path, recursive: flag('Create missing parents; default true') },
  async run(args, { change, page }) {
    const { result: isNew } = await change({ targets: [args.path], build: (plan) => planMkdir(plan, args.path, args) });
    page.add(
      isNew
        ? `Successfully created directory ${showName(args.path)}`
        : `The directory ${showName(args.path)} already exists`,
    );
  },
});
