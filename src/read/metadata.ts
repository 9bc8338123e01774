import { locate } from '../fence/locate.js';
import { closing } from '../fence/open-file.js';
import type { Place } from '../fence/place.js';
import type { Workspace } from '../fence/workspace.js';
import type { Job } from '../job.js';
import { ArchivePlace } from './archive.js';
import { digest, digestOfSource } from './digest.js';
import { expectNoHiddenMember } from './hidden-members.js';
import { fileSource } from './source.js';

export interface Metadata {
  size: number;
  is_file: boolean;
  is_dir: boolean;
  is_symlink: boolean;
  created: string | null;
  modified: string;
  /** Octal, such as `644`. */
  permissions: string;
  /** True if the mode or the policy forbids writing. */
  readonly: boolean;
  sha256?: string;
}

/** A link reports its target, or itself if it dangles. */
export async function getMetadata(
  workspace: Workspace,
  path: string,
  hash: boolean,
  job: Job,
): Promise<{ metadata: Metadata; note?: string }> {
  const place = locate(workspace, path);
  const inside = place.entry ? undefined : await ArchivePlace.at(place, job);
  if (inside) return { metadata: await memberMetadata(inside, hash, job) };
  const own = place.entry && !place.viaLink ? place : locate(workspace, path, { follow: false });
  const entry = place.entry ?? own.existing();
  const metadata: Metadata = {
    size: entry.size,
    is_file: entry.kind === 'file',
    is_dir: entry.kind === 'dir',
    is_symlink: own.entry?.kind === 'link',
    created: entry.birthtimeMs > 0 ? new Date(entry.birthtimeMs).toISOString() : null,
    modified: new Date(entry.mtimeMs).toISOString(),
    permissions: entry.mode.toString(8).padStart(3, '0'),
    readonly: (entry.mode & 0o222) === 0 || !workspace.permits(place.path, 'write', entry.kind === 'dir'),
  };
  if (hash) await place.ready(job);
  if (hash && entry.kind !== 'dir') {
    metadata.sha256 = await closing(place.open(), async (file) => {
      // A hash of all the members would confirm a guess at a hidden one.
      await expectNoHiddenMember(fileSource(workspace, file), place.shown, job);
      return digest(file, job);
    });
  }
  return { metadata, note: place.note };
}

export async function exists(place: Place, job: Job): Promise<boolean> {
  return place.entry !== undefined || (await ArchivePlace.at(place, job))?.inner !== undefined;
}

async function memberMetadata(place: ArchivePlace, hash: boolean, job: Job): Promise<Metadata> {
  const inner = place.existing();
  const { kind, member } = inner;
  const source = hash && kind === 'file' ? await place.open(inner, job) : undefined;
  if (source) await expectNoHiddenMember(source, place.shown, job);
  return {
    size: member?.size ?? 0,
    is_file: kind === 'file',
    is_dir: kind === 'dir',
    is_symlink: kind === 'link',
    created: null,
    modified: new Date(member?.mtimeMs || 0).toISOString(),
    permissions: (member?.mode ?? (kind === 'dir' ? 0o555 : 0o444)).toString(8).padStart(3, '0'),
    readonly: true,
    ...(source && { sha256: await digestOfSource(source, job) }),
  };
}
