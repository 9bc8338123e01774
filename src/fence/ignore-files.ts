import { dirname } from 'node:path';
import { unlessRefused } from '../errors.js';
import { IgnoreRules } from '../text/ignore-rules.js';
import { repositoryAt } from './git-repository.js';
import type { CacheSlot } from './stamp-cache.js';
import type { Workspace } from './workspace.js';

// These rules are the one thing outside the roots that can steer a reply. None of their text reaches one.

const MAX_IGNORE_FILE_BYTES = 1 << 20;
const IGNORE_FILES: CacheSlot<{ rules: IgnoreRules; size: number }> = {
  capacity: 16 << 20,
  weigh: ({ size }) => 4096 + 40 * size,
};

/** The rules that hold in a folder, given those from above it. The top of a repository starts afresh. */
export function rulesIn(
  workspace: Workspace,
  folder: string,
  holds: (name: string) => boolean,
  outer: IgnoreRules | undefined,
): IgnoreRules | undefined {
  let rules = outer;
  if (holds('.git')) {
    const { ignoreFiles, ignoresCase } = repositoryAt(workspace, folder);
    rules = IgnoreRules.none(ignoresCase);
    for (const path of ignoreFiles) rules = readRules(workspace, folder, path, rules);
  }
  return holds('.gitignore') ? readRules(workspace, folder, workspace.paths.join(folder, '.gitignore'), rules) : rules;
}

/** The rules that reach `folder` from above: from the top of its repository, or with none from the outermost root. */
export function rulesAbove(workspace: Workspace, folder: string): IgnoreRules | undefined {
  const { paths, roots, disk } = workspace;
  const root = roots.reduce(
    (outer, { real }) => (real !== undefined && paths.below(real, outer) !== undefined ? real : outer),
    folder,
  );
  const isTop = (path: string): boolean => unlessRefused(() => disk.stat(paths.join(path, '.git'))) !== undefined;
  const descend = (top: string, isRepository: boolean): IgnoreRules | undefined => {
    let [current, rules]: [string, IgnoreRules | undefined] = [top, undefined];
    for (const name of paths.below(top, folder)?.split(paths.separator).filter(Boolean) ?? []) {
      const base = ignoreBase(workspace, current);
      rules = rulesIn(workspace, current, (file) => file !== '.git' || (isRepository && current === top), rules);
      // A root that the repository ignores is no part of it. A home folder under git often ignores "*".
      if (current.length < root.length && rules?.ignores(base, name, true)) return descend(root, false);
      rules = rules?.enter(base, name);
      current = paths.join(current, name);
    }
    return rules;
  };
  for (let top = folder; ; top = dirname(top)) {
    if (isTop(top)) return descend(top, true);
    if (top === dirname(top)) return descend(root, false);
  }
}

/** A folder as ignore rules spell it. */
export function ignoreBase({ paths }: Workspace, folder: string): string {
  const path = paths.withSlashes(folder);
  return path.endsWith('/') ? path : `${path}/`;
}

/** An ignore file that is a link, a pipe, huge or unreadable is passed over, as git does. So is one in the cloud. */
function readRules(
  workspace: Workspace,
  folder: string,
  path: string,
  outer: IgnoreRules | undefined,
): IgnoreRules | undefined {
  const cache = workspace.cache(IGNORE_FILES);
  // The global file is parsed once for each repository.
  const key = `${folder}\0${path}`;
  const read = (): IgnoreRules | undefined => {
    const entry = workspace.disk.stat(path);
    if (entry?.kind !== 'file' || workspace.disk.isCloudOnly(path)) return undefined;
    const cached = cache.get(key, entry);
    if (cached && cached.rules.outer === outer) return cached.rules;
    const file = workspace.disk.open(path);
    try {
      if (file.size > MAX_IGNORE_FILE_BYTES || workspace.policy.isSecretContent(path, file)) return undefined;
      const text = file.read(0, file.size).toString();
      const ignoresCase = outer?.ignoresCase ?? workspace.disk.platform.ignoresCase;
      const rules = IgnoreRules.parse(ignoreBase(workspace, folder), text, outer, ignoresCase);
      return cache.set(key, file.entry, { rules, size: file.size }).rules;
    } finally {
      file.close();
    }
  };
  return unlessRefused(read) ?? outer;
}
