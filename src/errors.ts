export type ErrorCode =
  | 'PERMISSION_DENIED'
  | 'NOT_FOUND'
  | 'INVALID_PARAMS'
  | 'INVALID_CONFIG'
  | 'ALREADY_EXISTS'
  | 'CONFLICT'
  | 'TOO_LARGE'
  | 'UNSUPPORTED'
  | 'BUSY'
  | 'TIMEOUT'
  | 'CANCELLED'
  | 'IO_ERROR'
  | 'INTERNAL';

export interface ErrorBody {
  code: ErrorCode;
  message: string;
  resolution: string;
}

/** A failure that is safe to show: the message names the cause, the resolution a next step. */
export class FileJackError extends Error {
  override readonly name = 'FileJackError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly resolution: string,
  ) {
    super(message);
  }

  toJSON(): ErrorBody {
    return { code: this.code, message: this.message, resolution: this.resolution };
  }
}

export function invalid(message: string, resolution: string): FileJackError {
  return new FileJackError('INVALID_PARAMS', message, resolution);
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is FileJackError {
  return error instanceof FileJackError && codes.includes(error.code);
}

/** What `look` gives, or undefined if it is refused. Unexpected errors pass through. */
export function unlessRefused<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch (error) {
    if (error instanceof FileJackError) return undefined;
    throw error;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function staleCursor(what: string): FileJackError {
  return new FileJackError(
    'CONFLICT',
    `${what} has changed since this cursor was made.`,
    'Call again without the cursor.',
  );
}
