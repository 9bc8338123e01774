import { FileJackError } from '../errors.js';

const UNPROTECT = 'Ask the user to do this, or to restart FileJack with this path in unprotected_paths.';
const askToChange = (setting: string): string => `Use another path, or ask the user to change ${setting}.`;

const DENIALS = {
  denied_paths: ['is denied by denied_paths', askToChange('denied_paths')],
  denied_extensions: ['has an extension that is in denied_extensions', askToChange('denied_extensions')],
  allowed_extensions: ['is not a folder and has no extension in allowed_extensions', askToChange('allowed_extensions')],
  allow_hidden_files: ['is hidden, and allow_hidden_files is false', askToChange('allow_hidden_files')],
  allow_symlinks: ['goes through a symbolic link, and allow_symlinks is false', askToChange('allow_symlinks')],
  read_only: [
    'cannot be changed: the server is in read-only mode',
    'Ask the user to restart FileJack without read_only.',
  ],
  read_only_paths: ['is read-only (read_only_paths or --read-only-root)', askToChange('that setting')],
  system: ['is in a system directory', 'Ask the user to name the folder that is needed with --root.'],
  secret: ['is a protected secret', UNPROTECT],
  private_key: ['holds a private key, so it is a protected secret', UNPROTECT],
  hidden_member: [
    'is an archive that holds something protected, so its own bytes are not given',
    'Read its members instead: a path can go on into a .zip, .tar or .tar.gz file as into a folder.',
  ],
  history: ["is a repository's history", UNPROTECT],
  home: ['is a protected dot-named entry in the home directory', 'Ask the user to name it with --root.'],
  home_settings: ["is among the programs' settings in the home directory", 'Ask the user to name it with --root.'],
  runs_code: ['can run code or grant access, so it is not writable', UNPROTECT],
  reserved: ["belongs to FileJack's own state", 'Use another path; list_changes and undo_change reach the undo store.'],
  root: ['is a root or holds one, so it cannot be moved, replaced or removed', 'Act on the entries inside it instead.'],
} as const;

/** The name of the rule that refuses a path. */
export type Rule = keyof typeof DENIALS;

export class Denial extends FileJackError {
  constructor(
    readonly rule: Rule,
    path: string,
  ) {
    super('PERMISSION_DENIED', `Access denied: Path "${path}" ${reasonOf(rule)}.`, DENIALS[rule][1]);
  }
}

export function denied(rule: Rule, path: string): Denial {
  return new Denial(rule, path);
}

/** Completes a sentence that starts with a path. */
export function reasonOf(rule: Rule): string {
  return DENIALS[rule][0];
}

export function nothingWritable(rule: Rule, tool: string): FileJackError {
  return new FileJackError(
    'PERMISSION_DENIED',
    `Access denied: ${tool} makes changes, and every root is read-only (${rule}).`,
    'Ask the user to restart FileJack with a writable root, and without --read-only.',
  );
}

export function outsideRoots(path: string, roots: readonly string[]): FileJackError {
  const how =
    'start FileJack with --root DIR, set FILEJACK_ALLOWED_ROOTS, or open the folder in a client that shares roots';
  return new FileJackError(
    'PERMISSION_DENIED',
    `Access denied: Path "${path}" is outside allowed roots. Allowed roots: ${roots.join(', ') || '(none)'}`,
    roots.length > 0
      ? 'Use a path inside an allowed root, or ask the user to allow its folder with --root DIR.'
      : `No directory is allowed. Ask the user to ${how}.`,
  );
}
