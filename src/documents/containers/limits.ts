import { FileJackError, messageOf } from '../../errors.js';
import { formatSize } from '../../text/format.js';

const MAX_MEMBERS = 500_000;
/** Logs and sources shrink by 5 to 50 times, and a bomb by about 1,000. */
const MAX_RATIO = 250;
const ALWAYS_ALLOWED_BYTES = 256 << 20;
const BY_HAND = 'If it can be trusted, ask the user to unpack it.';

export function checkMemberCount(members: number, name: string): void {
  if (members > MAX_MEMBERS)
    throw new FileJackError('TOO_LARGE', `"${name}" has more than ${MAX_MEMBERS} entries.`, BY_HAND);
}

export function checkExpansion(unpackedBytes: number, archiveBytes: number, name: string): void {
  const limit = Math.max(ALWAYS_ALLOWED_BYTES, MAX_RATIO * archiveBytes);
  if (unpackedBytes <= limit) return;
  const message = `"${name}" is ${formatSize(archiveBytes)} but expands to more than ${formatSize(limit)}, as a decompression bomb does.`;
  throw new FileJackError('TOO_LARGE', message, BY_HAND);
}

export function asDamage(error: unknown, name: string): FileJackError {
  if (error instanceof FileJackError) return error;
  const message = `"${name}" is damaged or incomplete: ${messageOf(error).split('. ', 1)[0]}.`;
  return new FileJackError('UNSUPPORTED', message, 'Ask the user for an intact copy.');
}
