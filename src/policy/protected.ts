// Everything here matches folded paths with forward slashes.

import type { Bytes } from '../text/encoding.js';

const SYSTEM =
  /^(?:\/system\/volumes\/data)?(?:\/private)?\/(etc|usr|bin|sbin|lib[^/]*|var|sys|proc|boot|dev|root)(?=\/|$)|^[a-z]:\/(windows|program files(?: \(x86\))?)(?=\/|$)/;

const PROGRAMS = /^(?:\/usr(?:\/local)?)?\/(?:s?bin|lib[^/]*)(?:\/|$)|^[a-z]:\/(?:windows|program files[^/]*)\//;

const component = (...patterns: string[]): RegExp => new RegExp(`/(?:${patterns.join('|')})(?:/|$)`);

const SECRET = component(
  String.raw`\.env(?:~|\.(?!(?:[^/]*\.)?(?:example|sample|template)(?:/|$))[^/]*)?`,
  String.raw`\.(?:ssh|gnupg|aws|azure|kube|oci|password-store)`,
  String.raw`\.(?:netrc|npmrc|pypirc|pgpass|my\.cnf|git-credentials|s3cfg|boto|dockercfg|vault-token|terraformrc)`,
  String.raw`\.docker/config\.json|\.config/(?:gcloud|gh|rclone)|\.(?:cargo|gem|terraform\.d)/credentials[^/]*`,
  String.raw`\.m2/settings(?:-security)?\.xml|\.gradle/gradle\.properties|\.composer/auth\.json`,
  String.raw`_netrc|application_default_credentials\.json`,
  String.raw`\.git/(?:(?:modules|worktrees)/.+/)?config(?:\.worktree)?`,
  String.raw`id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][^/.]*)?(?:\.(?:bak|old|orig))?`,
);

const KEY_FILE = /\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore)(?:~|\.(?:bak|old|orig))?$/;
const KEY_HEADER = /^\s*(?:-----BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File-)/;

const RUNS_CODE = component(
  String.raw`\.git|\.gitconfig|filejack\.json|\.mcp\.json|claude_desktop_config\.json|\.claude\.json`,
  // Claude Code keeps whole checkouts in .claude/worktrees.
  String.raw`\.(?:vscode|cursor|codex|gemini)|\.claude(?!/worktrees/[^/])`,
  String.raw`\.(?:profile|envrc|bashrc|bash_(?:profile|login|logout|aliases)|zshrc|zshenv|zprofile|zlogin|zlogout)`,
  String.raw`\.(?:kshrc|cshrc|tcshrc|login|xprofile)|config\.fish|microsoft\.powershell_profile\.ps1`,
);

export const STAGING_PREFIX = '.filejack-';
const STAGING = /\/\.filejack-\w+-\d+\.(?:new|old)(?:\/|$)/;

/** The system directory that holds `key`, and its bare name. */
export function systemDirectoryOf(key: string): { path: string; name: string } | undefined {
  const match = SYSTEM.exec(key);
  return match ? { path: match[0], name: match[1] ?? match[2] ?? '' } : undefined;
}

/** Desktop clients often start a server where programs are installed, such as in System32. */
export function holdsPrograms(key: string): boolean {
  return PROGRAMS.test(key);
}

export function isSecret(key: string, isFile: boolean): boolean {
  return SECRET.test(key) || (isFile && KEY_FILE.test(key));
}

/** A key can have any name, so the first bytes of a file count too. */
export function startsLikePrivateKey(bytes: Bytes): boolean {
  return KEY_HEADER.test(bytes.read(0, 64).toString('latin1'));
}

export function runsCode(key: string): boolean {
  return RUNS_CODE.test(key);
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
