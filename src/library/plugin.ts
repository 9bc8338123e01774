import { Workspace } from '../fence/workspace.js';
import type { RequestContext } from '../mcp/client-roots.js';
import { rootsListTool } from '../tools/reading/roots-list.js';
import { describeRoots } from '../tools/roots.js';
import { listingOf } from '../tools/schema.js';
import { type HostServer, RootsManager } from './roots-manager.js';

export interface Plugin {
  readonly name: string;
  register(server: HostServer): void | Promise<void>;
}

interface ToolHost {
  registerTool(name: string, config: object, handler: (context: RequestContext) => unknown): unknown;
}

/** A plugin for one connection's own manager. */
export function createPlugin(manager?: RootsManager): Plugin {
  return {
    name: 'filejack-roots',
    register(server) {
      if (!('registerTool' in server))
        throw new TypeError(
          'The plugin needs an McpServer. With a low-level Server, use RootsManager.setServerInstance.',
        );
      const roots = manager ?? RootsManager.getInstance();
      const { name, description, annotations } = listingOf(rootsListTool);
      roots.setServerInstance(server);
      (server as ToolHost).registerTool(name, { description, annotations }, async (context) => {
        const workspace = await roots.resolve(context);
        return workspace instanceof Workspace
          ? { content: [{ type: 'text', text: JSON.stringify({ roots: describeRoots(workspace) }) }] }
          : workspace;
      });
    },
  };
}

/** Adds `roots_list` and root discovery, through the shared manager, to a host's server. */
export const plugin: Plugin = /* @__PURE__ */ createPlugin();

/** Registers plugins in order. Call it before the server connects. */
export async function loadPlugins(server: HostServer, plugins: readonly Plugin[]): Promise<void> {
  for (const each of plugins) {
    const registering = each.register(server);
    if (registering) await registering;
  }
}
