import type { Job } from '../../job.js';
import type { TextFile } from '../../read/text-file.js';
import { WHOLE_FILE_BYTES } from '../../text/evidence.js';
import type { Signer } from './signature.js';

/**
 * A larger text is never ruled out: its decoding depends on the pattern, and a search may have to report it as skipped.
 */
const MAX_SIGNED_BYTES = WHOLE_FILE_BYTES;
const BLOCK_BYTES = 64 << 10;

/**
 * The signature of the very bytes that ripgrep would be given. Undefined for a text that is too large, or is a long
 * stream.
 */
export async function signatureOf(text: TextFile, signer: Signer, job: Job): Promise<Uint8Array | undefined> {
  if (!text.isSeekable || text.knownSize > MAX_SIGNED_BYTES) return undefined;
  signer.begin();
  for await (const { bytes } of text.blocks(text.start, BLOCK_BYTES, job)) {
    signer.add(text.toUtf8(bytes));
    if (job.due) await job.pause();
  }
  return signer.finish();
}
