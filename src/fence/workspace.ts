import { type FileJackError, unlessRefused } from '../errors.js';
import type { AccessPolicy, Action } from '../policy/access-policy.js';
import { outsideRoots, type Rule } from '../policy/denial.js';
import type { PathRules } from '../policy/paths.js';
import { rootProblem } from '../policy/protected.js';
import type { Disk } from './disk.js';
import { realPath, realSpelling } from './operator-files.js';
import { RemoteMounts } from './remote-mounts.js';
import { type CacheSlot, StampCache } from './stamp-cache.js';

export type RootOrigin = 'operator' | 'client' | 'working directory';

export interface RootSpec {
  /** Absolute and normalised, as it was given. */
  readonly path: string;
  readonly source: RootOrigin;
  readonly name?: string | undefined;
}

export interface Root extends RootSpec {
  /** The link-free spelling, fixed when the root first appears: swapping the root for a link then leads nowhere. */
  readonly real: string | undefined;
}

export interface RootStatus extends RootSpec {
  readonly available: boolean;
  readonly writable: boolean;
}

/** A path, as a root and the part below it. */
export interface Rooted {
  readonly root: Root;
  readonly relative: string;
}

/** The roots and the policy at one moment. It never changes: other roots make another workspace. */
export class Workspace {
  readonly policy: AccessPolicy;
  readonly paths: PathRules;
  readonly roots: readonly Root[];
  readonly mounts: RemoteMounts;
  /** Set when there are roots and every one is read-only. */
  readonly readOnlyRule: Rule | undefined;
  private readonly caches = new Map<object, unknown>();

  constructor(
    readonly disk: Disk,
    policy: AccessPolicy,
    specs: readonly (RootSpec & Partial<Root>)[],
  ) {
    this.paths = policy.paths;
    this.roots = specs.map((spec) => ({ ...spec, real: spec.real ?? this.findReal(spec) }));
    this.policy = policy.within({ realSpelling });
    const rules = this.roots.map((root) => this.ruleAt({ root, relative: '' }, 'write', true));
    this.readOnlyRule = rules.every((rule) => rule === 'read_only' || rule === 'read_only_paths')
      ? rules[0]
      : undefined;
    this.mounts = new RemoteMounts(
      this.roots.map((root) => root.real ?? root.path),
      this.paths,
    );
  }

  /** This workspace, or a new one if a missing root has appeared. */
  refreshed(): Workspace {
    const appeared = this.roots.some((root) => root.real === undefined && this.findReal(root) !== undefined);
    return appeared ? new Workspace(this.disk, this.policy, this.roots) : this;
  }

  /** The innermost root that holds `path` under either spelling. It does no I/O. */
  rootOf(path: string): Rooted | undefined {
    let best: Rooted | undefined;
    for (const root of this.roots) {
      const relative = this.paths.below(root.path, path) ?? (root.real && this.paths.below(root.real, path));
      if (relative !== undefined && (!best || relative.length < best.relative.length)) best = { root, relative };
    }
    return best;
  }

  /** The rule, if any, that refuses a path, under both spellings of its root. */
  ruleAt({ root, relative }: Rooted, action: Action, isDirectory: boolean): Rule | undefined {
    const under = (base: string): Rule | undefined => {
      const path = this.paths.join(base, relative);
      return isDirectory ? this.policy.pathRule(path, base, action) : this.policy.fileRule(path, base, action);
    };
    return under(root.path) ?? (root.real === undefined || root.real === root.path ? undefined : under(root.real));
  }

  /** Whether a link-free path is inside the roots and passes every rule. */
  permits(path: string, action: Action, isDirectory: boolean): boolean {
    const rooted = this.rootOf(path);
    return rooted !== undefined && this.ruleAt(rooted, action, isDirectory) === undefined;
  }

  /** As `ruleAt`, for a link-free path that is known to lie inside the roots. */
  ruleFor(path: string, action: Action, isDirectory: boolean): Rule | undefined {
    const rooted = this.rootOf(path);
    if (!rooted) throw this.outside(path);
    return this.ruleAt(rooted, action, isDirectory);
  }

  holdsRoot(path: string): boolean {
    const key = `${this.paths.key(path)}/`;
    return this.roots.some((root) =>
      [root.path, root.real ?? root.path].some((base) => `${this.paths.key(base)}/`.startsWith(key)),
    );
  }

  /** The shortest spelling that a tool takes back: relative inside the first root, and absolute elsewhere. */
  display(path: string): string {
    const [first] = this.roots;
    const relative = first?.real && this.paths.below(first.real, path);
    if (relative !== undefined)
      return /^(?:~|file:|%\w+%)/i.test(relative) ? `./${relative}` : this.paths.withSlashes(relative) || '.';
    const rooted = this.rootOf(path);
    return rooted ? this.paths.join(rooted.root.path, rooted.relative) : path;
  }

  status(): RootStatus[] {
    return this.roots.map((root) => {
      const { path, source, name } = root;
      const writable = this.ruleAt({ root, relative: '' }, 'write', true) === undefined;
      return { path, source, name, writable, available: this.isAvailable(root) };
    });
  }

  outside(input: string): FileJackError {
    return outsideRoots(
      input,
      this.roots.map((root) => root.path),
    );
  }

  cache<T>(slot: CacheSlot<T>): StampCache<T> {
    // Network file systems do not reliably move a folder's timestamps.
    const trusts = (path: string): boolean => this.disk.platform.trustsTimestamps && !this.mounts.holds(path);
    if (!this.caches.has(slot)) this.caches.set(slot, new StampCache(slot, trusts));
    return this.caches.get(slot) as StampCache<T>;
  }

  private isAvailable({ real }: Root): boolean {
    if (real === undefined || this.mounts.isStalled(real)) return false;
    return unlessRefused(() => this.disk.stat(real))?.kind === 'dir';
  }

  private findReal(spec: RootSpec): string | undefined {
    const real = realPath(spec.path);
    return real !== undefined && !rootProblem(this.paths.key(real), spec.source === 'operator') ? real : undefined;
  }
}
