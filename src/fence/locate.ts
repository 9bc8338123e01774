import { basename, dirname, join } from 'node:path';
import { FileJackError, invalid } from '../errors.js';
import type { Intent } from '../policy/access-policy.js';
import { denied } from '../policy/denial.js';
import { showName } from '../text/format.js';
import { asTyped, fold, mayHaveLookAlike } from '../text/names.js';
import type { Entry, View } from './entry.js';
import { MAX_LINKS } from './operator-files.js';
import { about } from './os-error.js';
import { NO_GLOBS, Place, visibleNames } from './place.js';
import type { Rooted, Workspace } from './workspace.js';

export interface LocateOptions {
  intent?: Intent;
  /** False acts on a link at the end of the path, not on its target. */
  follow?: boolean;
  /** True when a directory is to be made there, so that extension rules do not apply. */
  forDirectory?: boolean;
  /** True takes the last name as it stands, even if another entry looks the same. */
  exactName?: boolean;
  /** With `follow: false`, true leaves the last name in the letter case given, though the disk spells it in another. */
  keepCase?: boolean;
  /** True for an absolute path from a walk or a record. Unlike a typed one, it may hold a name that is not UTF-8. */
  known?: boolean;
  view?: View;
}

/** Turns a path as a caller wrote it into a place inside the fence, or refuses it. */
export function locate(workspace: Workspace, input: string, options: LocateOptions = {}): Place {
  try {
    return new Resolution(workspace, input, options).place();
  } catch (error) {
    throw about(input, error);
  }
}

class Resolution {
  private readonly view: View;
  private readonly intent: Intent;
  private links = 0;
  private respelled = false;
  private recased = 0;

  constructor(
    private readonly workspace: Workspace,
    private readonly input: string,
    private readonly options: LocateOptions,
  ) {
    this.view = options.view ?? workspace.disk;
    this.intent = options.intent ?? 'read';
  }

  place(): Place {
    const [path, entry] = this.resolveAndCheck();
    const typed = this.options.known ? this.workspace.display(this.input) : this.input;
    if (!this.respelled) return new Place(this.workspace, path, typed, entry, this.links > 0);
    const shown = this.workspace.display(path);
    const note = `took the path to mean "${showName(shown)}", which differs only in Unicode form or kind of space`;
    return new Place(this.workspace, path, shown, entry, this.links > 0, note);
  }

  /** What is missing, or is a link that leads nowhere, counts as a file: a refusal must not tell what exists. */
  private resolveAndCheck(): [string, Entry | undefined] {
    const spellings: Rooted[] = [];
    let found: [string, Entry | undefined];
    try {
      found = this.resolve(this.absolute(), this.options.follow ?? true, spellings);
    } catch (error) {
      if (this.links > 0 && !this.options.forDirectory) this.checkAsFile(spellings);
      throw error;
    }
    const [, entry] = found;
    if (entry ? entry.kind !== 'dir' : !this.options.forDirectory) this.checkAsFile(spellings);
    return found;
  }

  private absolute(): string {
    const { paths, roots } = this.workspace;
    if (this.options.known) return this.input;
    const path = paths.expand(this.input);
    if (paths.isAbsolute(path)) return paths.resolve(path, '.');
    if (!roots[0]) throw this.workspace.outside(this.input);
    if (paths.hasParentStep(path)) {
      const message = `Access denied: Path "${this.input}" is relative and has ".." in it.`;
      throw new FileJackError(
        'PERMISSION_DENIED',
        message,
        'Give the path from the first root down, or an absolute path.',
      );
    }
    return paths.resolve(roots[0].path, path);
  }

  /** Follows links one at a time. Every spelling on the way must pass policy before the disk is asked about it. */
  private resolve(start: string, follow: boolean, spellings: Rooted[]): [string, Entry | undefined] {
    const { paths } = this.workspace;
    for (let next = start; ; ) {
      const [base, rooted] = this.admit(next);
      const path = paths.join(base, rooted.relative);
      spellings.push(rooted);
      const [found, entry] = this.deepestExisting(path, base, rooted);
      const rest = paths.below(found, path) ?? '';
      const spelled = this.asOnDisk(base, found, entry, rest === '' && !follow);
      if (spelled !== found) {
        next = paths.join(spelled, rest);
      } else if (entry.kind === 'link' && (rest !== '' || follow)) {
        next = paths.join(this.targetOf(found), rest);
      } else if (rest === '') {
        return [path, entry];
      } else {
        const lookAlike = entry.kind === 'dir' ? this.lookAlike(found, rest) : undefined;
        if (lookAlike === undefined) return [path, undefined];
        next = lookAlike;
      }
    }
  }

  /**
   * The path in the letter case that the disk has. With the case as typed, a write would rename the file, and one file
   * would go by several paths.
   */
  private asOnDisk(base: string, found: string, entry: Entry, isLast: boolean): string {
    if (this.options.known || found === base || this.recased > MAX_LINKS) return found;
    const spelled =
      isLast && this.options.keepCase
        ? join(this.view.spelling(base, dirname(found), entry), basename(found))
        : this.view.spelling(base, found, entry);
    if (spelled !== found) this.recased++;
    return spelled;
  }

  /** Gives the link-free root of a path that passes the rules for any kind of entry. */
  private admit(path: string): [string, Rooted] {
    const { workspace, input } = this;
    const rooted = workspace.rootOf(path);
    if (!rooted) throw workspace.outside(input);
    this.refuseName(workspace.paths.nameProblem(rooted.relative));
    const rule = workspace.ruleAt(rooted, this.intent, true);
    if (rule) throw denied(rule, input);
    const { real } = rooted.root;
    if (real === undefined) throw unavailable(rooted);
    if (workspace.mounts.isStalled(workspace.paths.join(real, rooted.relative))) {
      throw new FileJackError(
        'TIMEOUT',
        `The network mount that holds "${input}" does not answer.`,
        'Call again when it is back.',
      );
    }
    if (this.mayUseShortName(real, rooted.relative))
      this.refuseName('has an 8.3 short name, which can stand for a denied one');
    return [real, rooted];
  }

  private refuseName(problem: string | undefined): void {
    if (problem === undefined) return;
    const message = `Access denied: Path "${this.input}" ${problem}.`;
    throw new FileJackError('PERMISSION_DENIED', message, /\*/.test(this.input) ? NO_GLOBS : 'Use a plain, full name.');
  }

  /**
   * Whether a name could be a Windows short name, such as `SECRET~1`, which would get round the rules on the long one.
   * A name passes only if an entry is really called that, so the answer tells nothing of hidden entries.
   */
  private mayUseShortName(base: string, relative: string): boolean {
    const { workspace, view } = this;
    if (!relative.includes('~')) return false;
    const names = relative.split(workspace.paths.separator);
    return names.some((name, index) => {
      if (!workspace.paths.looksLikeShortName(name)) return false;
      const folder = join(base, ...names.slice(0, index));
      if (this.options.known && !view.stat(join(folder, name))) return false;
      return (
        visibleNames(workspace, view, folder, (all) => all.filter((other) => fold(other) === fold(name))).length === 0
      );
    });
  }

  private checkAsFile(spellings: Rooted[]): void {
    for (const spelling of spellings) {
      const rule = this.workspace.ruleAt(spelling, this.intent, false);
      if (rule) throw denied(rule, this.input);
    }
  }

  private deepestExisting(path: string, base: string, rooted: Rooted): [string, Entry] {
    for (let found = path; ; found = dirname(found)) {
      const entry = this.view.stat(found);
      if (found.length <= base.length && entry?.kind !== 'dir') throw unavailable(rooted);
      if (entry) return [found, entry];
    }
  }

  private targetOf(link: string): string {
    const { paths, policy } = this.workspace;
    this.links++;
    if (policy.options.allow_symlinks === false) throw denied('allow_symlinks', this.input);
    if (this.links > MAX_LINKS) {
      throw invalid(
        `"${this.input}" goes through a loop of symbolic links.`,
        'Delete the link, or name its real target.',
      );
    }
    const target = this.view.readLink(link);
    if (!paths.hasParentStep(target)) return paths.resolve(dirname(link), target);
    // ".." leaves the folder that a name really leads to, so what comes before it is resolved first.
    let current = paths.isAbsolute(target) ? paths.resolve(target, '/') : dirname(link);
    let isResolved = true;
    for (const name of paths.withSlashes(paths.below(current, target) ?? target).split('/')) {
      if (name === '..' && !isResolved) [current] = this.resolve(current, true, []);
      current = paths.resolve(current, name);
      if (name !== '' && name !== '.') isResolved = name === '..';
    }
    return current;
  }

  /** The path with its first missing name respelled, if exactly one entry looks the same. */
  private lookAlike(folder: string, rest: string): string | undefined {
    const { paths } = this.workspace;
    const [name = ''] = rest.split(paths.separator, 1);
    if (this.options.known || !mayHaveLookAlike(name) || (this.options.exactName && name === rest)) return undefined;
    const typed = asTyped(name);
    const twins = visibleNames(this.workspace, this.view, folder, (names) =>
      names.filter((other) => asTyped(other) === typed),
    );
    if (twins.length > 1) {
      throw invalid(
        `"${this.input}" could mean several entries that look the same.`,
        'Copy the exact name from list_directory.',
      );
    }
    if (twins[0] === undefined || twins[0] === name) return undefined;
    this.respelled = true;
    return paths.join(folder, twins[0] + rest.slice(name.length));
  }
}

function unavailable({ root }: Rooted): FileJackError {
  const message = `The root "${root.path}" is unavailable: it is missing, unmounted, or no longer the same directory.`;
  return new FileJackError('NOT_FOUND', message, 'Ask the user to create or mount it; it works as soon as it appears.');
}
