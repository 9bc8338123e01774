import { reallyHolds, realSpelling } from '../fence/operator-files.js';
import { type RootSpec, Workspace } from '../fence/workspace.js';
import { traceRoots } from '../log.js';
import type { PathRules } from '../policy/paths.js';
import { holdsPrograms, rootProblem } from '../policy/protected.js';
import { dropIndex } from '../search/index/search-index.js';
import { type ClientRoots, isOverHttp, type RequestContext, type RootsRequest } from './client-roots.js';
import type { Engine } from './engine.js';

export type RootRules = Pick<Engine, 'operatorWorkspace' | 'addsClientRoots' | 'requiresRoots' | 'narrowTo'>;

/** Decides one connection's directories: the operator's, else the client's, else a safe working directory. */
export class RootSource {
  private last: { key: string; workspace: Workspace } | undefined;

  /** With no `client`, as in a terminal, there is nobody to ask. */
  constructor(
    private readonly rules: RootRules,
    readonly client: ClientRoots | undefined,
  ) {}

  /** Whether the client's roots count here. Over HTTP they never do. */
  asksClient(context?: RequestContext): boolean {
    const mayAsk = this.rules.addsClientRoots || this.rules.operatorWorkspace().roots.length === 0;
    return mayAsk && !isOverHttp(context) && this.client?.isOffered(context) === true;
  }

  resolve(context?: RequestContext): Workspace | RootsRequest | Promise<Workspace> {
    const roots = this.asksClient(context) ? this.client?.get(context) : undefined;
    if (roots === undefined) return this.withoutClient(context);
    if (roots instanceof Promise) return roots.then((specs) => this.extendedBy(specs));
    return Array.isArray(roots) ? this.extendedBy(roots) : roots;
  }

  /** For a caller that cannot wait or ask: the client's roots as last heard. */
  known(context?: RequestContext): Workspace {
    return this.asksClient(context) ? this.extendedBy(this.client?.latest ?? []) : this.withoutClient(context);
  }

  /** The directories that hold whatever roots the client gives. */
  withoutClientRoots(context: RequestContext): Workspace {
    return this.asksClient(context) ? this.rules.operatorWorkspace() : this.withoutClient(context);
  }

  /** Lets go of what searches have learned of the client's roots. */
  dropIndex(): void {
    if (this.last) dropIndex(this.last.workspace);
  }

  private withoutClient(context: RequestContext | undefined): Workspace {
    const operator = this.rules.operatorWorkspace();
    if (operator.roots.length > 0 || this.rules.requiresRoots || isOverHttp(context)) return operator;
    if (this.last?.key === 'cwd') return this.extendedBy([], 'cwd');
    const folders = this.rules.narrowTo ?? [process.cwd()];
    return this.extendedBy(
      folders.flatMap((path) => ifSafe(operator, path)),
      'cwd',
    );
  }

  /** The same roots keep the same workspace, and with it the caches. */
  private extendedBy(specs: RootSpec[], key = JSON.stringify(specs)): Workspace {
    const { disk, policy, roots } = this.rules.operatorWorkspace();
    const build = (): Workspace => {
      const all = [...roots, ...specs.flatMap((spec) => narrowed(spec, this.rules.narrowTo, policy.paths))];
      return new Workspace(
        disk,
        policy,
        all.filter((spec, index) => all.findIndex(({ path }) => path === spec.path) === index),
      );
    };
    const workspace = this.last?.key === key ? this.last.workspace.refreshed() : build();
    if (this.last?.workspace !== workspace) this.dropIndex();
    this.last = { key, workspace };
    return workspace;
  }
}

/** The parts of a root that lie inside `limits`. */
function narrowed(spec: RootSpec, limits: readonly string[] | undefined, paths: PathRules): RootSpec[] {
  if (!limits || limits.some((limit) => reallyHolds(paths, limit, spec.path))) return [spec];
  return limits.filter((limit) => reallyHolds(paths, spec.path, limit)).map((path) => ({ path, source: spec.source }));
}

/** Some clients start servers in `/` or at home, and nobody means to share all that. */
function ifSafe({ paths }: Workspace, path: string): RootSpec[] {
  const holdsHome = [paths.home, realSpelling(paths.home)].some((home) => paths.below(path, home) !== undefined);
  const isSystem = rootProblem(paths.key(path), false) !== undefined || holdsPrograms(paths.key(path));
  const isUnsafe = holdsHome || isSystem || paths.resolve(path, '..') === path;
  traceRoots(`no roots were given; the working directory ${path} ${isUnsafe ? 'is too wide to use' : 'is used'}`);
  return isUnsafe ? [] : [{ path, source: 'working directory' }];
}
