import { FileJackError } from '../errors.js';
import type { Bytes } from '../text/encoding.js';
import { fold } from '../text/names.js';
import { denied, type Rule } from './denial.js';
import { appliesAnywhere, PathSet } from './path-set.js';
import { localPaths, type PathRules } from './paths.js';
import { isPrivateKey, mayBePrivateKey } from './private-keys.js';
import {
  homeSettingsOf,
  isInHistory,
  isNamedLikeKey,
  isSecret,
  isStagingFile,
  runsCode,
  systemDirectoryOf,
} from './protected.js';

export type Intent = 'read' | 'write';

/**
 * `accompany` is what happens to an entry when its folder is deleted with a way back, or is brought back. The
 * operator's rules hold as for writing, but a protected name does not stand in the way.
 */
export type Action = Intent | 'accompany';

/** How closely a file's content is looked at for a private key. */
export type Scrutiny = 'none' | 'usual' | 'strict';

/** The keys of `access_policy` in `filejack.json`. Relative paths are relative to the working directory. */
export interface AccessPolicyOptions {
  allowed_paths?: readonly string[];
  denied_paths?: readonly string[];
  read_only_paths?: readonly string[];
  unprotected_paths?: readonly string[];
  allowed_extensions?: readonly string[];
  denied_extensions?: readonly string[];
  max_file_size?: number;
  allow_symlinks?: boolean;
  allow_hidden_files?: boolean;
  read_only?: boolean;
}

/** What a policy knows of the machine and of the running server. */
export interface Surroundings {
  paths?: PathRules;
  /** FileJack's own files, which no tool may reach. */
  reserved?: readonly string[];
  /** Config files in use, which no tool may write. */
  configFiles?: readonly string[];
  /** The link-free spelling of a path, so that a rule holds under both. */
  realSpelling?: (path: string) => string;
}

/** The rules for one path at a time. It is pure: the fence resolves links and asks about each spelling. */
export class AccessPolicy {
  readonly paths: PathRules;
  private readonly denied: PathSet;
  private readonly readOnly: PathSet;
  private readonly unprotected: PathSet;
  private readonly reserved: PathSet;
  private readonly configFiles: PathSet;
  private readonly homes: string[];
  private readonly allowedEndings: string[];
  private readonly deniedEndings: string[];

  constructor(
    readonly options: AccessPolicyOptions = {},
    private readonly surroundings: Surroundings = {},
  ) {
    const paths = surroundings.paths ?? localPaths();
    const spellings = (rules: readonly string[] = []): string[] =>
      rules.flatMap((rule) => {
        const glob = paths.withSlashes(rule);
        if (appliesAnywhere(glob)) return glob.startsWith('**/') ? glob : `**/${glob}`;
        const path = paths.resolve(process.cwd(), paths.expand(rule));
        return [...new Set([path, surroundings.realSpelling?.(path) ?? path])];
      });
    const keys = (rules?: readonly string[]): string[] => spellings(rules).map((path) => paths.key(path));
    this.paths = paths;
    this.denied = new PathSet(keys(options.denied_paths));
    this.readOnly = new PathSet(keys(options.read_only_paths));
    // This rule grants, so it is exact: on Linux, lifting ".env" does not lift ".ENV".
    this.unprotected = new PathSet(spellings(options.unprotected_paths).map((path) => this.grantKey(path)));
    this.reserved = new PathSet(keys(surroundings.reserved), { globs: false });
    this.configFiles = new PathSet(keys(surroundings.configFiles), { globs: false });
    this.homes = keys([paths.home]).map((home) => `${home.replace(/\/$/, '')}/`);
    this.allowedEndings = (options.allowed_extensions ?? []).map(extensionEnding);
    this.deniedEndings = (options.denied_extensions ?? []).map(extensionEnding);
  }

  /** The same rules in further surroundings. */
  within(surroundings: Surroundings): AccessPolicy {
    const reserved = [...(this.surroundings.reserved ?? []), ...(surroundings.reserved ?? [])];
    return new AccessPolicy(this.options, { ...this.surroundings, ...surroundings, reserved });
  }

  /** The same rules for reading, but with nothing read-only. It is for plans that are never carried out. */
  asIfWritable(): AccessPolicy {
    return new AccessPolicy({ ...this.options, read_only: false, read_only_paths: [] }, this.surroundings);
  }

  /** The rule, if any, that refuses `path`, which is `root` or spelled as lying below it. Extensions come separately. */
  pathRule(path: string, root: string, action: Action, isFile = false): Rule | undefined {
    const key = this.paths.key(path);
    if (this.reserved.covers(key) || isStagingFile(key)) return 'reserved';
    if (this.denied.covers(key)) return 'denied_paths';
    const system = systemDirectoryOf(key);
    if (system && this.paths.key(root).length <= system.path.length) return 'system';
    if (
      this.options.allow_hidden_files === false &&
      this.paths.withSlashes(path.slice(root.length - 1)).includes('/.')
    ) {
      return 'allow_hidden_files';
    }
    if (action !== 'read' && this.options.read_only) return 'read_only';
    if (action !== 'read' && this.readOnly.covers(key)) return 'read_only_paths';
    const protection = this.protection(key, root, action, isFile);
    return protection && !this.unprotected.covers(this.grantKey(path)) ? protection : undefined;
  }

  /** The rule, if any, that refuses `path` when it is not a folder. */
  fileRule(path: string, root: string, action: Action): Rule | undefined {
    const rule = this.pathRule(path, root, action, true);
    if (rule || this.deniedEndings.length + this.allowedEndings.length === 0) return rule;
    const key = this.paths.key(path);
    if (this.deniedEndings.some((ending) => key.endsWith(ending))) return 'denied_extensions';
    const allowed = this.allowedEndings.length === 0 || this.allowedEndings.some((ending) => key.endsWith(ending));
    return allowed ? undefined : 'allowed_extensions';
  }

  permitsSize(bytes: number): boolean {
    return bytes <= (this.options.max_file_size || bytes);
  }

  checkSize(bytes: number, path: string): void {
    const limit = this.options.max_file_size;
    if (this.permitsSize(bytes)) return;
    throw new FileJackError(
      'TOO_LARGE',
      `The size of "${path}", ${bytes} bytes, exceeds max_file_size (${limit} bytes).`,
      'Work with a smaller file, or ask the user to raise max_file_size.',
    );
  }

  /** Refuses a file whose path is allowed but whose size or content is not. */
  checkContent(path: string, bytes: Bytes, shown: string): void {
    this.checkSize(bytes.size, shown);
    if (this.isSecretContent(path, bytes)) throw denied('private_key', shown);
  }

  scrutinyOf(path: string): Scrutiny {
    if (this.unprotected.covers(this.grantKey(path))) return 'none';
    return isNamedLikeKey(this.paths.key(path)) ? 'strict' : 'usual';
  }

  /** Whether these bytes would be a protected secret at `path`. */
  isSecretContent(path: string, bytes: Bytes): boolean {
    const scrutiny = this.scrutinyOf(path);
    return scrutiny !== 'none' && (isPrivateKey(bytes) || (scrutiny === 'strict' && mayBePrivateKey(bytes)));
  }

  private protection(key: string, root: string, action: Action, isFile: boolean): Rule | undefined {
    if (action !== 'accompany' && isSecret(key, isFile)) return 'secret';
    for (const home of this.homes) {
      const settings = key.startsWith(home) ? homeSettingsOf(key.slice(home.length), this.paths.platform) : undefined;
      if (settings !== undefined && !this.paths.key(root).startsWith(home + settings))
        return settings === '.' ? 'home' : 'home_settings';
    }
    if (action === 'read') return undefined;
    // A file named .git only points to a history that lies elsewhere.
    if (action === 'accompany' && !isFile && isInHistory(key)) return 'history';
    return (action === 'write' && runsCode(key)) || this.configFiles.covers(key) ? 'runs_code' : undefined;
  }

  private grantKey(path: string): string {
    return this.paths.platform === 'linux' ? path : this.paths.key(path);
  }
}

export function extensionEnding(extension: string): string {
  return `.${fold(extension.trim()).replace(/^\*?\.?/, '')}`;
}
