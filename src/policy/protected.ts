// Everything here matches folded paths with forward slashes.

const SYSTEM =
  /^(?:\/system\/volumes\/data)?(?:\/private)?\/(etc|usr|bin|sbin|lib[^/]*|var|sys|proc|boot|dev|root)(?=\/|$)|^[a-z]:\/(windows|program files(?: \(x86\))?)(?=\/|$)/;

const PROGRAMS = /^(?:\/usr(?:\/local)?)?\/(?:s?bin|lib[^/]*)(?:\/|$)|^[a-z]:\/(?:windows|program files[^/]*)\//;

const component = (...patterns: string[]): RegExp => new RegExp(`/(?:${patterns.join('|')})(?:/|$)`);

/** Ends a name that does not say it is a mere pattern to copy, as `.env.example` does. */
const NO_SAMPLE = '(?![^/]*(?:example|sample|template)(?:/|$))[^/]*';
const BACKUP = String.raw`(?:~|\.(?:bak|backup|old|orig|save|sw[op])|[ -]+copy(?: \d+)?)?`;

const SECRET = component(
  // Editors put "." or "#" before the name of their own copy.
  String.raw`[.#]?\.(?:env|envs|envrc|flaskenv|dev\.vars)(?![a-z])${NO_SAMPLE}`,
  String.raw`\.(?:ssh|gnupg|aws|azure|kube|oci|password-store)`,
  String.raw`\.(?:netrc|npmrc|pypirc|pgpass|my\.cnf|git-credentials|s3cfg|boto|dockercfg|vault-token|terraformrc)`,
  String.raw`\.docker/config\.json|\.config/(?:gcloud|gh|rclone)|\.(?:cargo|gem|terraform\.d)/credentials[^/]*`,
  String.raw`\.m2/settings(?:-security)?\.xml|\.gradle/gradle\.properties|\.composer/auth\.json`,
  String.raw`_netrc|application_default_credentials\.json|\.htpasswd|\.streamlit/secrets\.toml`,
  // Where Windows and macOS keep passwords.
  'appdata/(?:roaming|local)/microsoft/(?:credentials|protect|vault)|library/keychains',
  // A repository's settings can hold a password in a remote's address.
  String.raw`\.git/(?:(?:modules|worktrees)/.+/)?config(?:\.worktree)?|\.hg/hgrc|\.jj/repo/(?:config\.toml|store/git/config)`,
  `id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][^/.]*)?${BACKUP}`,
);

const SECRET_FILE = new RegExp(
  String.raw`(?:\.(?:p8|p12|pfx|ppk|jks|keystore)|(?<!example|sample|template)\.env(?:\.local)?)${BACKUP}$`,
);
const KEY_NAME = new RegExp(String.raw`\.(?:pem|key)${BACKUP}$`);

const HISTORY_FOLDERS = ['.git', '.hg', '.svn', '.jj', '.sl', '.bzr', '_darcs', '.pijul'];
const HISTORY = component(...HISTORY_FOLDERS.map((name) => name.replace('.', '\\.')));

const RUNS_CODE = component(
  // Hooks of version control.
  String.raw`\.(?:gitconfig|hgrc|husky|githooks|pre-commit-config\.ya?ml)|\.?lefthook(?:-local)?\.ya?ml`,
  // Settings of assistants. Claude Code keeps whole checkouts in .claude/worktrees.
  String.raw`filejack\.json|\.mcp\.json|claude_desktop_config\.json|\.claude\.json|\.claude(?!/worktrees/[^/])`,
  String.raw`\.(?:cursor|codex|gemini|opencode|windsurf|continue|roo|kiro|amazonq|aider\.conf\.yml)`,
  String.raw`opencode\.jsonc?|\.github/hooks`,
  // Settings of editors, which can name tasks that run when a folder is opened.
  String.raw`\.(?:vscode|zed|idea|devcontainer(?:\.json)?|exrc|vimrc|nvim\.lua|dir-locals\.el)|[^/]*\.code-workspace`,
  // Start-up files of shells.
  String.raw`\.(?:profile|direnv|bashrc|bash_(?:profile|login|logout|aliases)|zshrc|zshenv|zprofile|zlogin|zlogout)`,
  String.raw`\.(?:kshrc|cshrc|tcshrc|login|xprofile)|config\.fish|microsoft\.\w+_profile\.ps1`,
  String.raw`(?:windows)?powershell/profile\.ps1`,
  // What Windows and macOS start at login.
  'start menu/programs/startup|library/launch(?:agents|daemons)',
);

/** What dot-named entries are on Linux. The user's own documents in the cloud lie among them on macOS. */
const HOME_SETTINGS: Record<string, RegExp> = {
  win32: /^(?:appdata|ntuser\.[^/]*|(?:documents|onedrive[^/]*\/[^/]+)\/(?:windows)?powershell)(?=\/|$)/,
  darwin: /^library(?=\/|$)(?!\/(?:mobile documents|cloudstorage)(?:\/|$))/,
};

export const STAGING_PREFIX = '.filejack-';
const STAGING = /\/\.filejack-\w+-\d+\.(?:new|old)(?:\/|$)/;

/** The system directory that holds `key`, and its bare name. */
export function systemDirectoryOf(key: string): { path: string; name: string } | undefined {
  const match = SYSTEM.exec(key);
  return match ? { path: match[0], name: match[1] ?? match[2] ?? '' } : undefined;
}

/** How a path from the home directory starts, if that puts it among the settings of programs. */
export function homeSettingsOf(relativeKey: string, platform: string): string | undefined {
  return relativeKey.startsWith('.') ? '.' : HOME_SETTINGS[platform]?.exec(relativeKey)?.[0];
}

/** Desktop clients often start a server where programs are installed, such as in System32. */
export function holdsPrograms(key: string): boolean {
  return PROGRAMS.test(key);
}

export function isSecret(key: string, isFile: boolean): boolean {
  return SECRET.test(key) || (isFile && SECRET_FILE.test(key));
}

/** Such a name is common for private keys, but also for certificates and presentations, so the content decides. */
export function isNamedLikeKey(key: string): boolean {
  return KEY_NAME.test(key);
}

/** Whether a folder of this name holds a repository's history. */
export function isHistoryName(name: string): boolean {
  return HISTORY_FOLDERS.includes(name);
}

export function isInHistory(key: string): boolean {
  return HISTORY.test(key);
}

export function runsCode(key: string): boolean {
  return HISTORY.test(key) || RUNS_CODE.test(key);
}

export function isStagingFile(key: string): boolean {
  return STAGING.test(key);
}

/** Why a folder cannot be a root, if it cannot. */
export function rootProblem(key: string, namedByOperator: boolean): string | undefined {
  if (/^\/\/[?.]\//.test(key)) return 'is a device path';
  const system = systemDirectoryOf(key);
  if (!system) return undefined;
  if (system.path === key) return 'is a system directory';
  const closed = namedByOperator ? ['proc', 'sys'] : ['proc', 'sys', 'etc', 'boot', 'dev'];
  return closed.includes(system.name) ? `is inside the system directory ${system.path}` : undefined;
}
