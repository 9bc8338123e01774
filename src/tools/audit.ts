import { type FileJackError, messageOf } from '../errors.js';
import { appendToLog } from '../fence/operator-files.js';
import { log } from '../log.js';

export interface AuditEvent {
  /** A tool, or `http` for a request that was turned away before it reached one. */
  tool: string;
  args?: unknown;
  error?: FileJackError | undefined;
  changeId?: string | undefined;
  ms?: number;
}

const MAX_PATHS = 100;
const MAX_PATH_CHARS = 4096;

/** One JSON line for each call and each refusal. Only paths are taken from the arguments, never content. */
export class AuditLog {
  /** Fails at once if the file cannot be written. */
  constructor(private readonly path: string) {
    appendToLog(path, '');
  }

  record({ tool, args, error, changeId, ms }: AuditEvent): void {
    // Other messages can quote a file, as the nearest miss of an edit does.
    const reason = error?.code === 'PERMISSION_DENIED' || error?.code === 'BUSY' ? error.message : undefined;
    const paths = pathsIn(args)
      .slice(0, MAX_PATHS)
      .map((path) => path.slice(0, MAX_PATH_CHARS));
    const line = {
      time: new Date().toISOString(),
      pid: process.pid,
      tool,
      paths,
      outcome: error?.code ?? 'OK',
      reason,
      change_id: changeId,
      ms,
    };
    try {
      appendToLog(this.path, `${JSON.stringify(line)}\n`);
    } catch (failure) {
      log(`could not write the audit log: ${messageOf(failure)}`);
    }
  }
}

function pathsIn(args: unknown, isNested = false): string[] {
  const { path, from, to, paths, changes } = (args ?? {}) as Record<string, unknown>;
  const nested = isNested ? [] : listIn(changes).flatMap((change) => pathsIn(change, true));
  return [path, from, to, ...listIn(paths), ...nested].filter((value) => typeof value === 'string');
}

/** A list may arrive as JSON text, or as its only item. */
function listIn(value: unknown): unknown[] {
  try {
    return [typeof value === 'string' ? JSON.parse(value) : value].flat();
  } catch {
    return [value];
  }
}
