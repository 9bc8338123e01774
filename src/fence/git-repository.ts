import { dirname, join, resolve } from 'node:path';
import { unlessRefused } from '../errors.js';
import { isSecret } from '../policy/protected.js';
import { type GitSetting, parseGitConfig } from '../text/git-config.js';
import { globToRegExp } from '../text/glob.js';
import { readOperatorFile, realPath } from './operator-files.js';
import type { Workspace } from './workspace.js';

// Git is never run, since a repository's settings can make it run programs. Its files are read instead.

const MAX_INCLUDE_DEPTH = 5;

export interface Repository {
  /** The link-free paths of the ignore files that hold for all of it, the weakest first. */
  ignoreFiles: string[];
  ignoresCase: boolean;
}

/** `top` is a folder that holds `.git`. */
export function repositoryAt(workspace: Workspace, top: string): Repository {
  const { paths } = workspace;
  const gitFolder = gitFolderOf(workspace, top);
  const { XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM, GIT_CONFIG_NOSYSTEM } = process.env;
  const userFolder = join(XDG_CONFIG_HOME || join(paths.home, '.config'), 'git');
  const fromFile = (base: string, path: string): string =>
    resolve(
      base,
      path.replace(/^~(?=\/)/, () => paths.home),
    );
  const isIncluded = ({ key, subsection = '' }: GitSetting, file: string): boolean => {
    const [, inAnyCase, pattern] = /^gitdir(\/i)?:(.+)/.exec(subsection) ?? [];
    if (key !== 'includeif.path' || pattern === undefined) return key === 'include.path';
    const start = /^[~.]?\//.test(pattern) ? paths.withSlashes(fromFile(dirname(file), pattern)) : `**/${pattern}`;
    const glob = pattern.endsWith('/') ? `${start.replace(/\/$/, '')}/**` : start;
    return unlessRefused(() => globToRegExp(glob, Boolean(inAnyCase)).test(paths.withSlashes(gitFolder))) ?? false;
  };
  const settingsIn = (file: string, depth = 0): GitSetting[] =>
    parseGitConfig(textAt(workspace, file) ?? '').flatMap((setting) =>
      depth < MAX_INCLUDE_DEPTH && isIncluded(setting, file)
        ? settingsIn(fromFile(dirname(file), setting.value), depth + 1)
        : setting,
    );
  const ofUser = [
    ...(GIT_CONFIG_NOSYSTEM ? [] : [GIT_CONFIG_SYSTEM ?? '/etc/gitconfig']),
    ...(GIT_CONFIG_GLOBAL ? [GIT_CONFIG_GLOBAL] : [join(userFolder, 'config'), join(paths.home, '.gitconfig')]),
  ].flatMap((file) => settingsIn(file));
  // The repository may have come from a stranger, so its settings lead to no file outside it.
  const ofRepository = parseGitConfig(textAt(workspace, join(gitFolder, 'config')) ?? '').filter(({ key, value }) => {
    const path = key === 'core.excludesfile' ? realPath(fromFile(top, value)) : undefined;
    return path === undefined || (paths.below(top, path) !== undefined && !isSecret(paths.key(path), true));
  });
  const settingOf = (wanted: string): string | undefined =>
    [...ofUser, ...ofRepository].findLast(({ key }) => key === wanted)?.value;
  const globalFile = realPath(fromFile(top, settingOf('core.excludesfile') ?? join(userFolder, 'ignore')));
  return {
    ignoreFiles: [globalFile ?? [], join(gitFolder, 'info', 'exclude')].flat(),
    ignoresCase: /^(?:true|yes|on|1)$/i.test(settingOf('core.ignorecase') ?? ''),
  };
}

/** In a submodule or a linked worktree, `.git` is a file that says where the folder is. */
function gitFolderOf(workspace: Workspace, top: string): string {
  const [, pointer = '.git'] = /^gitdir: (.+)/.exec(textAt(workspace, join(top, '.git')) ?? '') ?? [];
  const own = resolve(top, pointer);
  const shared = resolve(own, textAt(workspace, join(own, 'commondir'))?.trim() ?? '');
  return realPath(shared) ?? shared;
}

function textAt({ disk }: Workspace, path: string): string | undefined {
  return path.includes('\0') || disk.isCloudOnly(path)
    ? undefined
    : unlessRefused(() => readOperatorFile(path).toString());
}
