import { sep } from 'node:path';
import { FileJackError } from '../errors.js';
import { type Entry, isUnmodified } from '../fence/entry.js';
import type { OpenFile } from '../fence/open-file.js';
import { provesUnchanged } from '../fence/stamp-cache.js';
import type { Job } from '../job.js';
import { digest, sha256Of } from '../read/digest.js';
import type { Witness } from '../read/sending.js';
import { diffHunks, withWindows } from '../text/diff.js';
import { clip, count, formatSize } from '../text/format.js';
import { mergeText } from '../text/merge.js';
import { type Content, fromBuffer, fromDisk, pump, toBuffer } from './content.js';
import { textFor } from './describe.js';
import type { Overwrite, Plan } from './plan.js';

type ByteRange = [from: number, to: number];

/**
 * What a file held when the caller last read or wrote it: its bytes if it is small, else its hash, else only its size
 * and times.
 */
interface Sighting {
  readonly size: number;
  bytes?: Buffer | undefined;
  sha256?: string | undefined;
  entry?: Entry | undefined;
  /** The parts that no reply has shown. */
  unread: ByteRange[];
}

const MAX_KEPT_FILE_BYTES = 2 << 20;
const MAX_KEPT_BYTES = 16 << 20;
const MAX_HASHED_BYTES = 64 << 20;
const MAX_FILES = 20_000;
/** What a small buffer can keep alive of the pool that it came from. */
const BUFFER_OVERHEAD_BYTES = 4096;
const MAX_SHOWN_DIFF_BYTES = 6000;

/** One caller's knowledge of files, so that it cannot overwrite what it has not seen. The oldest is forgotten first. */
export class SeenFiles {
  private readonly sightings = new Map<string, Sighting>();
  /** The sightings that still have their bytes, oldest first. */
  private readonly whole = new Set<Sighting>();
  private keptBytes = 0;

  /**
   * Notes a read. Call it while the file is open. Then call the function that it returns with each range of bytes that
   * was sent to the caller.
   */
  readonly witness: Witness = async (file: OpenFile, start: number, job: Job) => {
    const { path, size, entry } = file;
    const known = this.sightings.get(path);
    const isSameStamp =
      known?.entry && (known.bytes || known.sha256 ? provesUnchanged : isUnmodified)(known.entry, entry);
    const bytes = !isSameStamp && size <= MAX_KEPT_FILE_BYTES ? file.read(0, size) : undefined;
    const isSameBytes =
      bytes &&
      (known?.bytes ? bytes.equals(known.bytes) : known?.sha256 !== undefined && known.sha256 === sha256Of(bytes));
    const isSameLarge = !bytes && known?.entry && isUnmodified(known.entry, entry);
    const sighting: Sighting =
      known && (isSameStamp || isSameBytes || isSameLarge)
        ? known
        : { size, bytes, unread: start < size ? [[start, size]] : [] };
    sighting.entry = entry;
    // A large file is hashed only when the caller has all but read it, so that a look at a log costs nothing.
    if (!sighting.bytes && !sighting.sha256 && lengthOf(sighting.unread) <= MAX_KEPT_FILE_BYTES / 2)
      sighting.sha256 = await digest(file, job);
    return (from, to) => {
      sighting.unread = without(sighting.unread, from, to);
      this.keep(path, sighting);
    };
  };

  /**
   * Refuses to overwrite content that the caller has not seen. The refusal describes that content, which then counts as
   * seen, so the same call succeeds the second time.
   */
  async expectNoUnseenOverwrite(plan: Plan): Promise<void> {
    const problems: string[] = [];
    for (const overwrite of plan.overwrites) {
      const { source, bytes } = overwrite;
      const known = this.sightings.get(source);
      const entry = known && plan.workspace.disk.stat(source);
      if (!known || entry?.kind !== 'file') continue;
      const current = fromDisk(plan.workspace.disk, source, entry);
      if (bytes?.length === current.size && bytes.equals(toBuffer(current))) continue;
      const problem = (await isAsSeen(current, entry, known, plan.job))
        ? cutsOffUnread(overwrite, known)
        : await describeChange(plan, overwrite, known, current);
      if (!problem) continue;
      problems.push(problem);
      this.keep(source, { ...(await sightingOf(current, plan.job)), entry });
    }
    if (problems.length === 0) return;
    throw new FileJackError(
      'CONFLICT',
      `Nothing was written. ${problems.join('\n')}`,
      'Use edit_file for a part, or write again with that content included. The same call again overwrites it.',
    );
  }

  /**
   * Works out what the caller will know after a plan. Call the function that it returns once the plan is carried out.
   */
  async follow(plan: Plan): Promise<() => void> {
    const { view, workspace, steps } = plan;
    const updates = new Map<string, Sighting>();
    for (const { op, path } of steps) {
      const isAuthored = plan.authored.has(path);
      if ((op !== 'put' && op !== 'patch') || updates.has(path) || (!isAuthored && this.sightings.size === 0)) continue;
      const source = isAuthored ? undefined : view.sourceOf(path);
      const known = source === undefined ? undefined : this.sightings.get(source);
      const entry = known && source !== undefined ? workspace.disk.stat(source) : undefined;
      if ((!isAuthored && !entry) || view.stat(path)?.kind !== 'file') continue;
      const next = await sightingOf(view.contentOf(path), plan.job);
      updates.set(
        path,
        known && entry
          ? await afterEdit(known, fromDisk(workspace.disk, source ?? '', entry), entry, next, plan.job)
          : next,
      );
    }
    return () => {
      for (const step of steps) {
        if (step.op === 'move') this.move(step.from, step.path, step.kind === 'dir');
        if (step.op === 'put' && step.role === 'arrive') this.move(step.from ?? '', step.path, true);
        if (step.op === 'put' && step.role === 'copy') this.forget(step.path);
      }
      for (const [path, sighting] of updates) {
        if (!sighting.bytes && !sighting.sha256) sighting.entry ??= workspace.disk.stat(path);
        this.keep(path, sighting);
      }
    };
  }

  private move(from: string, to: string, isFolder: boolean): void {
    this.forget(to);
    for (const path of isFolder ? [...this.sightings.keys()] : [from]) {
      const sighting = path === from || path.startsWith(from + sep) ? this.sightings.get(path) : undefined;
      if (!sighting) continue;
      this.forget(path);
      this.keep(to + path.slice(from.length), sighting);
    }
  }

  private keep(path: string, sighting: Sighting): void {
    this.forget(path);
    this.sightings.set(path, sighting);
    if (sighting.bytes) {
      this.whole.add(sighting);
      this.keptBytes += sighting.size + BUFFER_OVERHEAD_BYTES;
    }
    for (const oldest of this.keptBytes > MAX_KEPT_BYTES ? this.whole : []) {
      this.dropBytesOf(oldest);
      oldest.sha256 ??= oldest.bytes && sha256Of(oldest.bytes);
      oldest.bytes = undefined;
      if (this.keptBytes <= MAX_KEPT_BYTES) break;
    }
    if (this.sightings.size > MAX_FILES) this.forget(this.sightings.keys().next().value ?? '');
  }

  private forget(path: string): void {
    const sighting = this.sightings.get(path);
    if (sighting) this.dropBytesOf(sighting);
    this.sightings.delete(path);
  }

  private dropBytesOf(sighting: Sighting): void {
    if (this.whole.delete(sighting)) this.keptBytes -= sighting.size + BUFFER_OVERHEAD_BYTES;
  }
}

async function sightingOf(content: Content, job: Job): Promise<Sighting> {
  const { size } = content;
  if (size <= MAX_KEPT_FILE_BYTES) return { size, bytes: toBuffer(content), unread: [] };
  return { size, sha256: size <= MAX_HASHED_BYTES ? await pump(content, job) : undefined, unread: [] };
}

async function isAsSeen(current: Content, entry: Entry, known: Sighting, job: Job): Promise<boolean> {
  if (current.size !== known.size) return false;
  if (known.bytes) return known.bytes.equals(toBuffer(current));
  return known.sha256
    ? known.sha256 === (await pump(current, job))
    : known.entry !== undefined && isUnmodified(known.entry, entry);
}

/**
 * What the caller knows after editing a part of a file. What others had changed, and what it had not read, stay unseen.
 */
async function afterEdit(known: Sighting, before: Content, entry: Entry, next: Sighting, job: Job): Promise<Sighting> {
  if (!(await isAsSeen(before, entry, known, job))) {
    const canMerge = known.bytes && next.bytes && before.size <= MAX_KEPT_FILE_BYTES;
    const merged =
      canMerge && mergeText(toBuffer(before), known.bytes as Buffer, next.bytes as Buffer, Buffer.from('\n'));
    return Buffer.isBuffer(merged) ? { size: merged.length, bytes: merged, unread: [] } : known;
  }
  const firstChange = known.bytes?.findIndex((byte, index) => byte !== next.bytes?.[index]) ?? 0;
  const moved = (offset: number): number =>
    firstChange < 0 || offset <= firstChange ? offset : Math.max(firstChange, offset + next.size - known.size);
  return {
    ...next,
    unread: known.unread.map(([from, to]): ByteRange => [moved(from), moved(to)]).filter(([from, to]) => from < to),
  };
}

function cutsOffUnread({ shown, bytes }: Overwrite, { unread, bytes: old, size }: Sighting): string | undefined {
  if (!bytes || unread.every(([from, to]) => old && bytes.includes(old.subarray(from, to)))) return undefined;
  const [from = 0] = unread[0] ?? [];
  const line = old ? `, from line ${old.toString('latin1', 0, from).split('\n').length}` : '';
  return `You have read only part of "${shown}". This would cut off the unread ${formatSize(lengthOf(unread))} of its ${formatSize(size)}${line}.`;
}

async function describeChange(
  { workspace, job }: Plan,
  { shown, source }: Overwrite,
  known: Sighting,
  current: Content,
): Promise<string> {
  const changed = `"${shown}" has changed since you last read or wrote it`;
  const before = known.bytes && (await textFor(workspace, [source], fromBuffer(known.bytes)));
  const after = before === undefined ? undefined : await textFor(workspace, [source], current);
  const hunks = before === undefined || after === undefined ? '' : await diffHunks(before, after, job, 1);
  if (hunks === '')
    return `${changed}: it had ${count(known.size, 'byte')}, and now has ${current.size}. Read it again.`;
  return `${changed}:\n${clip(withWindows(hunks), MAX_SHOWN_DIFF_BYTES)}`;
}

function lengthOf(ranges: ByteRange[]): number {
  return ranges.reduce((sum, [from, to]) => sum + to - from, 0);
}

function without(ranges: ByteRange[], start: number, end: number): ByteRange[] {
  return ranges
    .flatMap(([from, to]): ByteRange[] => [
      [from, Math.min(to, start)],
      [Math.max(from, end), to],
    ])
    .filter(([from, to]) => from < to);
}
