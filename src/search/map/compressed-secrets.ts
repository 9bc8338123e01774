import { constants, gunzipSync } from 'node:zlib';
import { isGzip } from '../../documents/containers/streams.js';
import { formatOf } from '../../documents/recognition.js';
import type { OpenFile } from '../../fence/open-file.js';
import type { Workspace } from '../../fence/workspace.js';
import { decompressedPath } from '../../read/source.js';
import { inMemory } from '../../text/encoding.js';

/** Room for a key below a chain of certificates. Of a larger file only the start is unpacked, which keeps a map quick. */
const WHOLE_BYTES = 32 << 10;
const START_BYTES = 1 << 10;
/** Gzip packs at most 1,032 bytes into one, so the start always fits. */
const MAX_UNPACKED_BYTES = 1032 * START_BYTES;

/** Whether this is a gzip file that policy would refuse once it is unpacked. */
export function holdsSecret(workspace: Workspace, file: OpenFile): boolean {
  if (!isGzip(file.read(0, 3)) || !formatOf(file.path, file)?.isCompression) return false;
  const path = decompressedPath(file.path);
  if (workspace.ruleFor(path, 'read', false)) return true;
  const plain = (file.size <= WHOLE_BYTES && unpacked(file, WHOLE_BYTES)) || unpacked(file, START_BYTES);
  return plain !== undefined && workspace.policy.isSecretContent(path, inMemory(plain));
}

/** Undefined if those bytes are damaged, or unpack to far more than any key. */
function unpacked(file: OpenFile, length: number): Buffer | undefined {
  const packed = file.read(0, length);
  try {
    return gunzipSync(packed, { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength: MAX_UNPACKED_BYTES });
  } catch {
    return undefined;
  }
}
