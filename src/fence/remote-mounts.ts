import fs from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import type { PathRules } from '../policy/paths.js';
import { platform } from './platform/current.js';

const PATIENCE_MS = 1000;

export const { mountTable } = platform;

/**
 * Disk calls are synchronous, so one on a dead network mount would freeze the server. Before each call, such mounts
 * are probed off the main thread, and those that do not answer are refused until they do.
 */
export class RemoteMounts {
  private found: string[] | undefined;
  private readonly probes = new Map<string, Promise<unknown>>();
  private readonly stalled = new Set<string>();

  constructor(
    private readonly roots: readonly string[],
    private readonly paths: PathRules,
  ) {}

  private get points(): string[] {
    const { roots, paths } = this;
    const touches = (point: string, root: string): boolean =>
      (paths.below(point, root) ?? paths.below(root, point)) !== undefined;
    this.found ??= platform.remoteMounts(roots).filter((point) => roots.some((root) => touches(point, root)));
    return this.found;
  }

  /** Undefined when there is nothing to wait for. */
  probe(): Promise<unknown> | undefined {
    return this.points.length === 0 ? undefined : Promise.all(this.points.map((point) => this.probeOne(point)));
  }

  holds(path: string): boolean {
    return this.points.some((point) => this.paths.below(point, path) !== undefined);
  }

  isStalled(path: string): boolean {
    return this.stalled.size > 0 && [...this.stalled].some((point) => this.paths.below(point, path) !== undefined);
  }

  /** One probe of a mount at a time, so that a dead one ties up a single pool thread. */
  private probeOne(point: string): Promise<unknown> {
    let probe = this.probes.get(point);
    if (!probe) {
      const answered = new AbortController();
      const answer = fs.promises
        .statfs(point)
        .catch(() => {})
        .then(() => {
          answered.abort();
          this.probes.delete(point);
          this.stalled.delete(point);
        });
      const patience = setTimeout(PATIENCE_MS, undefined, { signal: answered.signal }).then(
        () => this.stalled.add(point),
        () => {},
      );
      probe = Promise.race([answer, patience]);
      this.probes.set(point, probe);
    }
    return probe;
  }
}
