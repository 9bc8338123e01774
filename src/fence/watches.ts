import { type Inotify, inotify, LIMIT_REACHED, NO_WATCH } from './platform/inotify.js';
import type { Workspace } from './workspace.js';

/** The share that we take of the user's limit on inotify watches. Two servers still leave some for an editor. */
const SHARE_OF_LIMIT = 0.45;
const State = { unknown: 0, quiet: 1, fired: 2 } as const;

const byWorkspace = new WeakMap<Workspace, Watches>();
let heldByProcess = 0;

export function watchesOf(workspace: Workspace): Watches | undefined {
  return byWorkspace.get(workspace);
}

/**
 * Proves files and folders unchanged with no system call for each. A watch is "quiet" from when it is adopted until its
 * first event, which ends it; its number is not used again. The kernel queues an event before the call that caused it
 * returns, so after `catchUp` a quiet watch means that no finished change has touched its inode.
 */
export class Watches {
  /** How often events were lost. A watch that was added before a loss must not be adopted after it. */
  losses = 0;
  /** Set once a mount has come or gone, after which a path may lead to another inode with no event. */
  sawMount = false;
  /** Set once the kernel has refused a watch. Other programs then need ours more than we do. */
  hitLimit = false;
  private states = new Uint8Array(1 << 12);
  private held = 0;
  private isStopped = false;
  private readonly mounts: string;

  private constructor(
    private readonly workspace: Workspace,
    private readonly calls: Inotify,
    readonly queue: number,
    private readonly budget: number,
  ) {
    this.mounts = this.describeMounts();
  }

  /** Undefined where the system gives no events. A watch is placed through a descriptor, so folders must be pinned by one. */
  static start(workspace: Workspace): Watches | undefined {
    const calls = workspace.disk.pinning.raceFree ? inotify() : undefined;
    const opened = calls?.open();
    if (!calls || !opened) return undefined;
    const watches = new Watches(workspace, calls, opened.queue, Math.floor(opened.limit * SHARE_OF_LIMIT));
    byWorkspace.set(workspace, watches);
    return watches;
  }

  /** How many more may be added. */
  get room(): number {
    return this.isStopped || this.hitLimit ? 0 : Math.max(0, this.budget - heldByProcess);
  }

  isQuiet(watch: number): boolean {
    return this.states[watch] === State.quiet;
  }

  hasFired(watch: number): boolean {
    return this.states[watch] === State.fired;
  }

  catchUp(): void {
    if (this.isStopped) return;
    for (const watch of this.calls.drain(this.queue)) {
      if (watch < 0) this.distrustAll();
      else this.set(watch, State.fired);
    }
    this.sawMount = this.describeMounts() !== this.mounts;
    if (this.sawMount) this.stop();
  }

  /** `pinned` leads into the folder. The watch proves nothing until it is adopted. */
  addFolder(pinned: string): number {
    return this.room > 0 ? this.calls.watch(this.queue, pinned, 'folder') : NO_WATCH;
  }

  /** Starts to trust a watch. The caller has seen the inode unchanged since the watch was added. */
  adopt(watch: number): void {
    if (watch === LIMIT_REACHED) this.hitLimit = true;
    else if (watch !== NO_WATCH && !this.isStopped && !this.hasFired(watch)) this.set(watch, State.quiet);
  }

  /** From now on no watch is quiet. */
  stop(): void {
    this.isStopped = true;
    this.distrustAll();
    if (byWorkspace.get(this.workspace) === this) byWorkspace.delete(this.workspace);
  }

  /** Gives the watches back. No thread may use `queue` afterwards, as its number may come to mean another file. */
  close(): void {
    this.stop();
    this.calls.close(this.queue);
  }

  private distrustAll(): void {
    this.losses++;
    this.states = this.states.map((state) => (state === State.quiet ? State.unknown : state));
    heldByProcess -= this.held;
    this.held = 0;
  }

  private set(watch: number, state: number): void {
    if (watch >= this.states.length) {
      const larger = new Uint8Array(2 * watch);
      larger.set(this.states);
      this.states = larger;
    }
    const change = Number(state === State.quiet) - Number(this.isQuiet(watch));
    this.held += change;
    heldByProcess += change;
    this.states[watch] = state;
  }

  private describeMounts(): string {
    const { roots, paths } = this.workspace;
    const touchesRoot = (point: string): boolean =>
      roots.some(({ real }) => real && (paths.below(point, real) ?? paths.below(real, point)) !== undefined);
    return this.calls
      .mounts()
      .flatMap(({ point, description }) => (touchesRoot(point) ? description : []))
      .join('\n');
  }
}
