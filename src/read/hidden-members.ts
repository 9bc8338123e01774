import type { Member } from '../documents/containers/container.js';
import { checkExpansion } from '../documents/containers/limits.js';
import { MAX_DOCUMENT_BYTES } from '../documents/limits.js';
import { archiveFormatOf } from '../documents/recognition.js';
import { FileJackError } from '../errors.js';
import type { CacheSlot } from '../fence/stamp-cache.js';
import type { Job } from '../job.js';
import { Denial, denied } from '../policy/denial.js';
import { KEY_NAMED_BYTES } from '../policy/private-keys.js';
import { inMemory } from '../text/encoding.js';
import { contentsOf, judgedPath } from './archive-contents.js';
import { decompressed, memorySource, type Source } from './source.js';

const MAX_NESTING = 4;
const CLEARED: CacheSlot<true> = { capacity: 1 << 20, weigh: () => 1 };

/**
 * An archive's own bytes hold all its members, so they may be given out only if policy hides none of those. An archive
 * is known by its first bytes, as its name can be changed. One that cannot be looked through is refused too.
 */
export async function expectNoHiddenMember(source: Source, shown: string, job: Job): Promise<void> {
  if (!archiveFormatOf(source.bytes)) return;
  const cache = source.workspace.cache(CLEARED);
  if (cache.get(source.key, source.entry)) return;
  let unpacked = 0;
  const inspect = async (stored: Source, depth: number): Promise<void> => {
    const plain = await decompressed(stored, shown, job, { underAnyName: true });
    const format = archiveFormatOf(plain.bytes);
    if (!format?.container) return;
    if (depth === MAX_NESTING) throw tooLarge(`it holds archives that are nested more than ${MAX_NESTING} deep`);
    if (plain !== stored && format.name !== 'tar') return inspect(plain, depth + 1);
    const { archive, hidesAny } = await contentsOf(stored, format.container, shown, job);
    if (hidesAny) throw denied('hidden_member', shown);
    const files = archive.members.filter(({ kind, isSealed }) => kind !== 'dir' && !isSealed);
    unpacked += files.reduce((sum, { size }) => sum + size, 0);
    checkExpansion(unpacked, source.entry.size, shown);
    let index = 0;
    for await (const [member, chunks] of archive.read(files)) {
      const origin = {
        ...stored,
        key: `${stored.key}\0${index++}`,
        path: judgedPath(stored.workspace, stored.path, member),
      };
      const inner = memorySource(origin, await tellingPart(member, chunks, job), shown);
      if (archiveFormatOf(inner.bytes)) await inspect(inner, depth + 1);
    }
  };
  await inspect(source, 0).catch((error: unknown) => {
    if (error instanceof Denial) throw error.rule === 'private_key' ? denied('hidden_member', shown) : error;
    if (!(error instanceof FileJackError) || !['UNSUPPORTED', 'TOO_LARGE'].includes(error.code)) throw error;
    const message = `The bytes of "${shown}" are not given, as it could not be checked for protected members: ${error.message}`;
    throw new FileJackError(error.code, message, 'Read the members one by one, or ask the user to unpack it.');
  });
  cache.set(source.key, source.entry, true);
}

/** All of a member that is an archive itself, and of any other as much as shows whether it is a private key. */
async function tellingPart({ size }: Member, chunks: AsyncIterable<Buffer>, job: Job): Promise<Buffer> {
  const kept: Buffer[] = [];
  let [length, isArchive]: [number, boolean | undefined] = [0, undefined];
  for await (const chunk of chunks) {
    if (length >= KEY_NAMED_BYTES) isArchive ??= archiveFormatOf(inMemory(Buffer.concat(kept))) !== undefined;
    if (isArchive && size > MAX_DOCUMENT_BYTES) throw tooLarge('it holds another archive that is too large to open');
    if (isArchive !== false) kept.push(chunk);
    length += chunk.length;
    if (job.due) await job.pause();
  }
  return Buffer.concat(kept);
}

function tooLarge(reason: string): FileJackError {
  return new FileJackError('TOO_LARGE', `${reason}.`, '');
}
