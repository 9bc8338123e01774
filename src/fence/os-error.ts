import { constants } from 'node:os';
import { type ErrorCode, FileJackError } from '../errors.js';

type Meaning = [code: ErrorCode, reason: string, resolution: string];

const RAN_OUT: Meaning = ['IO_ERROR', 'No space is left on the disk', 'Free some space, then call again.'];
const FORBIDDEN: Meaning = [
  'PERMISSION_DENIED',
  'The operating system denies permission',
  'Ask the user to check its owner and mode.',
];
const CROWDED: Meaning = ['BUSY', 'Too many files are open', 'Call again in a moment.'];
const CHANGED: Meaning = ['CONFLICT', 'Another program changed the path during the call', 'Call again.'];

const CLOSE_IT = 'Ask the user to close it there, then call again.';

/** These stand for the error of a call that an open file kept failing. */
export const IN_USE = { surely: 'in use', perhaps: 'in use or denied' } as const;
/** How macOS fails a read that would need a download. A walk refuses such a file in the same way. */
export const CLOUD_ONLY = 'EDEADLK';

const MEANINGS: Record<string, Meaning> = {
  ENOENT: ['NOT_FOUND', 'File not found', 'Check the path with list_directory or search_files.'],
  EEXIST: ['ALREADY_EXISTS', 'Something already has this name', 'Choose another name.'],
  ENAMETOOLONG: ['INVALID_PARAMS', 'A name is too long for the file system', 'Use a shorter name.'],
  EROFS: ['PERMISSION_DENIED', 'The file system is read-only', 'Write somewhere else.'],
  EBUSY: ['BUSY', 'It is in use by another program, or is a mount point', 'Close or unmount it, then call again.'],
  [IN_USE.surely]: ['BUSY', 'It is in use by another program', CLOSE_IT],
  [IN_USE.perhaps]: ['BUSY', 'It is in use by another program, or this user may not change it', CLOSE_IT],
  [CLOUD_ONLY]: [
    'UNSUPPORTED',
    'Stored only in the cloud, and not downloaded',
    'Reading a file by name downloads it. Or ask the user to keep the folder on this device.',
  ],
  EACCES: FORBIDDEN,
  EPERM: FORBIDDEN,
  ENOSPC: RAN_OUT,
  EDQUOT: RAN_OUT,
  EMFILE: CROWDED,
  ENFILE: CROWDED,
  // Paths are resolved before use, so these mean that what was there has been swapped.
  ELOOP: CHANGED,
  ENOTDIR: CHANGED,
  EISDIR: CHANGED,
  ENOTEMPTY: CHANGED,
};

/** A failed system call, told in terms of the user's path: Node's own message would show ours. */
export class OsError extends FileJackError {
  readonly reason: string;

  constructor(
    readonly errno: string,
    path: string,
  ) {
    const fallback: Meaning = [
      'IO_ERROR',
      `The file system failed with ${errno}`,
      'Check the disk or mount, then call again.',
    ];
    const [code, reason, resolution] = MEANINGS[errno] ?? fallback;
    super(code, `${reason}: ${path}`, resolution);
    this.reason = reason;
  }
}

export function errnoOf(error: unknown): string | undefined {
  if (error instanceof OsError) return error.errno;
  if (!(error instanceof Error && 'syscall' in error && 'code' in error)) return undefined;
  // Node has a name only for the errors that libuv knows.
  const [, number] = /^Unknown system error -(\d+)$/.exec(String(error.code)) ?? [];
  const named = number && Object.entries(constants.errno).find(([, value]) => value === Number(number));
  return named ? named[0] : String(error.code);
}

export function isErrno(error: unknown, ...errnos: string[]): boolean {
  return errnos.includes(errnoOf(error) ?? '');
}

/** Restates a system error as being about `path`. Other errors pass through. */
export function about(path: string, error: unknown): unknown {
  const errno = errnoOf(error);
  return errno ? new OsError(errno, path) : error;
}

export function attempt<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw about(path, error);
  }
}

/** Runs `action`, and gives undefined if it fails with one of `errnos`. */
export function tolerating<T>(errnos: readonly string[], action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (isErrno(error, ...errnos)) return undefined;
    throw error;
  }
}

/** Runs `action`, and gives undefined if a system call fails in any way. */
export function ifPossible<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (errnoOf(error)) return undefined;
    throw error;
  }
}

/** False if `action` fails with one of `errnos`. */
export function succeeds(errnos: readonly string[], action: () => void): boolean {
  const isDone = tolerating(errnos, () => {
    action();
    return true;
  });
  return isDone ?? false;
}

/** What a call fails with when nothing is at the path, counting a link on the way as nothing. */
export const ABSENT = ['ENOENT', 'ENOTDIR', 'ELOOP'];
