import { FileJackError, hasCode } from '../errors.js';
import type { Entry } from '../fence/entry.js';
import { locate } from '../fence/locate.js';
import type { OpenFile } from '../fence/open-file.js';
import type { Place } from '../fence/place.js';
import { provesUnchanged } from '../fence/stamp-cache.js';
import type { Job } from '../job.js';
import { withSource } from '../read/archive.js';
import type { Source } from '../read/source.js';
import { copyOf, type Loaded } from './content.js';

// From "Database File Format" at sqlite.org.
const SIGNATURE = 'SQLite format 3\0';
const USES_LOG = { offset: 19, value: 2 };
const JOURNAL_MAGIC = 'd9d505f920a163d7';
const LOG_HEADER_BYTES = 32;
const BLOCK_BYTES = 256 << 10;

/** A database and the two files beside it that say what it holds now. They pass the fence as any file does. */
export class SqliteFile {
  private constructor(
    private readonly source: Source,
    private readonly place: Place,
    private readonly job: Job,
  ) {}

  static of(source: Source, place: Place, job: Job): SqliteFile | undefined {
    const isDatabase = source.bytes.read(0, SIGNATURE.length).toString('latin1') === SIGNATURE;
    return isDatabase ? new SqliteFile(source, place, job) : undefined;
  }

  /** The write-ahead log as it is now, if there is one. It refuses a database that is in the midst of a change. */
  async logState(): Promise<{ entry: Entry; header: string } | undefined> {
    const magic = await this.beside('-journal', ({ bytes }) => bytes.read(0, JOURNAL_MAGIC.length / 2).toString('hex'));
    if (magic === JOURNAL_MAGIC)
      throw new FileJackError(
        'BUSY',
        `"${this.place.shown}" has an unfinished transaction, whose rollback journal is beside it, so its rows may be half changed.`,
        'If a program is writing it, call again in a moment. If that program crashed, opening the database once with SQLite repairs it.',
      );
    if (this.source.bytes.read(USES_LOG.offset, 1)[0] !== USES_LOG.value) return undefined;
    return this.beside('-wal', ({ entry, bytes }) => ({
      entry,
      header: bytes.read(0, LOG_HEADER_BYTES).toString('hex'),
    }));
  }

  /**
   * The database and its log at one moment, or undefined if a writer got in the way. No lock is taken. A log only
   * grows until its header changes, so the two fit together if that header and the database stayed the same.
   */
  async read(): Promise<Loaded | undefined> {
    const { source, place, job } = this;
    const before = await this.logState();
    const bytes = await copyOf(source, place.shown, job);
    const log = before && (await this.beside('-wal', (side) => copyOf(side, `${place.shown}-wal`, job)));
    const after = await this.logState();
    const isSteady = before?.header === after?.header && (!source.file || (await this.stillHolds(source.file, bytes)));
    return isSteady ? { bytes, content: { kind: 'sqlite', log } } : undefined;
  }

  private async stillHolds(file: OpenFile, bytes: Buffer): Promise<boolean> {
    if (provesUnchanged(file.entry, file.stat())) return true;
    const block = Buffer.allocUnsafe(BLOCK_BYTES);
    for (let at = 0; at <= bytes.length; at += BLOCK_BYTES) {
      if (!file.readLive(block, at).equals(bytes.subarray(at, at + BLOCK_BYTES))) return false;
      if (this.job.due) await this.job.pause();
    }
    return true;
  }

  /** Undefined if there is no such file. One that policy denies is a refusal, whether it exists or not. */
  private async beside<T>(suffix: string, read: (side: Source) => T | Promise<T>): Promise<T | undefined> {
    for (const path of this.pathsOf(suffix)) {
      try {
        const side = locate(this.source.workspace, path, { known: true });
        const isInArchive = this.place.entry === undefined;
        if (side.entry || isInArchive) return await withSource(side, this.job, async (source) => read(source));
      } catch (error) {
        if (hasCode(error, 'NOT_FOUND')) continue;
        if (!hasCode(error, 'PERMISSION_DENIED')) throw error;
        const message = `"${this.place.shown}" cannot be known to be current without its "${suffix}" file. ${error.message}`;
        throw new FileJackError(error.code, message, error.resolution);
      }
    }
    return undefined;
  }

  /** A compressed database's side files may be compressed too. A plain one belongs to the plain database, if that is there. */
  private pathsOf(suffix: string): string[] {
    const { path, workspace } = this.source;
    if (path === this.place.path) return [path + suffix];
    const hasPlainTwin = locate(workspace, path, { known: true }).entry !== undefined;
    return [`${path}${suffix}.gz`, ...(hasPlainTwin ? [] : [path + suffix])];
  }
}
