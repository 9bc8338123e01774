import fs from 'node:fs';
import { join } from 'node:path';
import { FileJackError } from '../errors.js';
import type { Job } from '../job.js';
import type { Disk } from './disk.js';
import { errnoOf } from './os-error.js';

const CHUNK_BYTES = 1 << 20;
/** A download ties up one of Node's four threads for files, and flushes need the others. */
const lanes: Promise<unknown>[] = [Promise.resolve(), Promise.resolve()];

/** Has the system fetch a cloud-only file, by reading it off the main thread. The bytes are dropped. */
export async function download(disk: Disk, path: string, shown: string, job?: Job): Promise<void> {
  if (!disk.isCloudOnly(path)) return;
  job?.report(`downloading ${shown}`);
  disk.platform.cloud?.allowDownloads?.();
  const done = (lanes.shift() ?? Promise.resolve()).then(() => readThrough(disk, path, job));
  lanes.push(done.catch(() => {}));
  try {
    await done;
  } catch (error) {
    if (error instanceof FileJackError) throw error;
    throw new FileJackError(
      'IO_ERROR',
      `"${shown}" is stored only in the cloud, and could not be downloaded (${errnoOf(error)}).`,
      'Ask the user to check that the sync program is running and online, or to keep the file on this device.',
    );
  }
}

/** For an entry that is about to be copied, or to leave its folder for the undo store. */
export async function downloadAll(disk: Disk, path: string, shown: string, job: Job): Promise<void> {
  if (!disk.platform.cloud) return;
  if (disk.stat(path)?.kind !== 'dir') return download(disk, path, shown, job);
  const { names, kinds } = disk.list(path);
  for (const [index, name] of names.entries()) {
    if (kinds[index] === 'dir') await downloadAll(disk, join(path, name), shown, job);
    else if (kinds[index] === 'file') await download(disk, join(path, name), shown, job);
    if (job.due) await job.pause();
  }
}

async function readThrough(disk: Disk, path: string, job: Job | undefined): Promise<void> {
  const { O_RDONLY, O_NONBLOCK = 0 } = fs.constants;
  job?.throwIfCancelled();
  const file = await fs.promises.open(disk.platform.systemPath(path), O_RDONLY | O_NONBLOCK | disk.pinning.noFollow);
  try {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    for (let left = (await file.stat()).size; left > 0; left -= CHUNK_BYTES) {
      job?.throwIfCancelled();
      await file.read(chunk, 0, CHUNK_BYTES, null);
    }
  } finally {
    await file.close();
  }
}
