// The thread that reads files for the index. It opens them through a fence of its own, and gives back no text.
import { getPriority, setPriority } from 'node:os';
import { parentPort, workerData } from 'node:worker_threads';
import { formatNamed, formatOf } from '../../documents/recognition.js';
import { FileJackError, unlessRefused } from '../../errors.js';
import { closing, type OpenFile } from '../../fence/open-file.js';
import { ifPossible } from '../../fence/os-error.js';
import { inotify, LIMIT_REACHED, NO_WATCH } from '../../fence/platform/inotify.js';
import { shortInode } from '../../fence/platform/open-for-writing.js';
import { hasSettled } from '../../fence/stamp-cache.js';
import { isSameStamp, type Stamp, stampsIn } from '../../fence/stamps.js';
import { type WorkspaceSetup, workspaceFrom } from '../../fence/worker-workspace.js';
import { Job } from '../../job.js';
import { textOf } from '../../read/open-text.js';
import { fileSource } from '../../read/source.js';
import { NOT_UTF8_BYTES } from '../query.js';
import type { FolderRequest, ReadReply, ReadRequest } from './messages.js';
import { type FileRecord, Kind } from './record.js';
import { signatureOf } from './sign-text.js';
import { Signer } from './signature.js';

const HEAD_BYTES = 64 << 10;
/** A file that has just changed is tried again later. One dated further ahead than this would be tried for ever. */
const FUTURE_MS = 5000;

const workspace = workspaceFrom(workerData as WorkspaceSetup);
const signer = new Signer();

class Batch {
  private room: number;
  private readonly job = new Job();

  constructor(private readonly request: ReadRequest) {
    this.room = request.room;
  }

  async run(): Promise<ReadReply> {
    const reply: ReadReply = [];
    for (const folder of this.request.folders) reply.push(await this.readFolder(folder));
    return reply;
  }

  /** A `stat` after the reading shows that each file lies in this very folder, and did not change while it was read. */
  private async readFolder({ path, entry, files }: FolderRequest): Promise<(FileRecord | undefined)[]> {
    const read: (FileRecord | undefined | 'failed')[] = [];
    for (const { name, known } of files) {
      const file = unlessRefused(() => workspace.disk.open(workspace.paths.join(path, name)));
      read.push(file ? await closing(file, () => this.readFile(file, known)) : 'failed');
      if (this.job.due) await this.job.pause();
    }
    const names = files.map(({ name }) => name);
    const stamps = stampsIn(workspace.disk, path, entry, names);
    return read.map((record, at) => {
      const stamp = stamps[at];
      if (record === 'failed') return stamp && { stamp: stampOf(stamp), kind: Kind.other };
      return record && isSameStamp(record.stamp, stamp) ? record : undefined;
    });
  }

  private async readFile(file: OpenFile, known: Stamp | undefined): Promise<FileRecord | undefined> {
    const stamp = stampOf(file.entry);
    const { busy, since } = this.request;
    if (busy.has(shortInode(stamp.ino))) return { stamp, kind: Kind.busy };
    if (!hasSettled({ ...stamp, seenAt: since }))
      return Math.max(stamp.mtimeMs, stamp.ctimeMs) > Date.now() + FUTURE_MS ? { stamp, kind: Kind.other } : undefined;
    const watch = this.watch(file);
    if (isSameStamp(stamp, known)) return { stamp, kind: Kind.none, watch };
    try {
      const [kind, signature] = await this.examine(file);
      return { stamp, kind, signature, watch };
    } catch (error) {
      if (error instanceof FileJackError) return { stamp, kind: Kind.other, watch };
      throw error;
    }
  }

  /** A file with hard links gets no watch, and is checked by `stat`. A link that is made later sends an event. */
  private watch(file: OpenFile): number {
    if (this.room <= 0 || file.entry.nlink > 1) return NO_WATCH;
    const watch = inotify()?.watchOpenFile(this.request.queue, file) ?? NO_WATCH;
    this.room = watch === LIMIT_REACHED ? 0 : this.room - 1;
    return watch;
  }

  private async examine(file: OpenFile): Promise<[Kind, signature?: Uint8Array]> {
    const { path, size } = file;
    if (!workspace.policy.permitsSize(size)) return [Kind.other];
    if (workspace.policy.isSecretContent(path, file)) return [Kind.secret];
    // A search extracts a document's text anyway, and hands it to the index then.
    if (formatNamed(path) ?? formatOf(path, file)) return [Kind.other];
    const text = await textOf(fileSource(workspace, file), path, { purpose: 'search' }, this.job);
    if (!text) return [NOT_UTF8_BYTES.test(file.read(0, HEAD_BYTES).toString('latin1')) ? Kind.binary : Kind.other];
    const signature = await signatureOf(text, signer, this.job);
    return signature === undefined
      ? [Kind.other]
      : [text.isPlain && text.start === 0 ? Kind.plain : Kind.decoded, signature];
  }
}

function stampOf({ ino, size, mtimeMs, ctimeMs }: Stamp): Stamp {
  return { ino, size, mtimeMs, ctimeMs };
}

// Only on Linux is a priority the thread's own, and not the whole process's.
if (process.platform === 'linux') ifPossible(() => setPriority(Math.min(19, getPriority() + 3)));
parentPort?.on('message', async (request: ReadRequest) => parentPort?.postMessage(await new Batch(request).run()));
