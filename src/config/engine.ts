import envPaths from 'env-paths';
import { Store } from '../changes/store/store.js';
import { messageOf } from '../errors.js';
import { Disk } from '../fence/disk.js';
import { platform as thisPlatform } from '../fence/platform/current.js';
import { type RootSpec, Workspace } from '../fence/workspace.js';
import { log } from '../log.js';
import type { Engine } from '../mcp/engine.js';
import { AccessPolicy } from '../policy/access-policy.js';
import { setIndexMode } from '../search/index/search-index.js';
import { AuditLog } from '../tools/audit.js';
import { Dispatcher } from '../tools/dispatcher.js';
import { VERSION } from '../version.js';
import type { Config } from './load.js';
import { badConfig } from './values.js';

export function defaultStateDir(): string {
  // On Linux, `log` is XDG_STATE_HOME.
  return envPaths('filejack', { suffix: '' })[thisPlatform.stateFolder];
}

/** Builds the parts that a process's calls share. Nothing is written, but for the audit log. */
export function createEngine({ settings, sources, file, rootsWereFound }: Config, platform = thisPlatform): Engine {
  const stateDir = settings.state_dir ?? defaultStateDir();
  const disk = new Disk({ portable: settings.portable_fence, platform });
  setIndexMode(disk, settings.search_index);
  const policy = new AccessPolicy(
    { ...settings, read_only_paths: [...settings.read_only_paths, ...settings.read_only_roots] },
    {
      reserved: [stateDir, defaultStateDir(), settings.audit_log ?? [], settings.tls_key ?? []].flat(),
      configFiles: file ? [file] : [],
    },
  );
  const narrowTo = rootsWereFound && settings.transport === 'stdio' ? settings.allowed_paths : undefined;
  const roots = [...new Set([...(narrowTo ? [] : settings.allowed_paths), ...settings.read_only_roots])].map(
    (path): RootSpec => ({ path, source: 'operator' }),
  );
  const store = new Store(disk, stateDir, { maxBytes: settings.undo_max_bytes, maxAgeDays: settings.undo_max_days });
  const limits = {
    replyBytes: settings.max_reply_bytes,
    fitsClients: sources.max_reply_bytes.length === 0,
    searchMs: settings.search_timeout_ms,
    callsInFlight: settings.max_calls_in_flight,
  };
  let workspace = new Workspace(disk, policy, roots);
  return {
    info: { name: settings.server_name, version: settings.server_version ?? VERSION },
    store,
    dispatcher: new Dispatcher(store, limits, openAuditLog(settings.audit_log)),
    addsClientRoots: settings.client_roots,
    requiresRoots: settings.require_roots,
    narrowTo,
    operatorWorkspace: () => (workspace = workspace.refreshed()),
    async recover() {
      if (!settings.read_only)
        await store.locks
          .recover()
          .catch((error: unknown) => log(`could not check for unfinished changes: ${messageOf(error)}`));
    },
  };
}

function openAuditLog(path: string | undefined): AuditLog | undefined {
  try {
    return path === undefined ? undefined : new AuditLog(path);
  } catch (error) {
    throw badConfig(
      `The audit log cannot be written. ${messageOf(error)}`,
      'Name a file in a folder that exists and is writable.',
    );
  }
}
