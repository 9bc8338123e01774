import { type ChildProcess, spawn } from 'node:child_process';
import fs from 'node:fs';
import { toNamespacedPath } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { FileJackError, invalid, messageOf } from '../errors.js';
import type { Job } from '../job.js';
import { isSameInode } from './entry.js';
import type { Folder } from './folder.js';
import { OpenFile } from './open-file.js';
import { attempt, isErrno, OsError } from './os-error.js';
import { platform } from './platform/current.js';
import type { RipgrepLimits } from './platform/platform.js';
import { ripgrepProgram } from './ripgrep-program.js';

/**
 * What ripgrep reads. Given `files` or `stream`, it sees only what the fence opened. Given `paths`, a link swapped in
 * could lead it outside, so what it then says counts only for folders that are proved not to have changed meanwhile.
 */
export type RipgrepInput =
  | { files: readonly OpenFile[] }
  | { stream: AsyncIterable<Buffer> | Iterable<Buffer> }
  | { folder: Folder; paths: readonly string[] };

const MAX_FILES_PER_RUN = 400;
/** Windows reads a longer path only if it is marked as one. */
const MAX_PLAIN_PATH_CHARS = 240;
const FIRST_FILE_FD = 3;
const MAX_RECORD_CHARS = 256 << 20;
const MAX_STDERR_CHARS = 1 << 20;
/** How long past a search's deadline one run may take before it counts as hung. */
const GRACE_MS = 30_000;
const BASE_ARGUMENTS = [
  '--no-config',
  '--no-ignore',
  '--no-follow',
  '--hidden',
  '--text',
  '--crlf',
  '--regex-size-limit=20M',
  ...platform.ripgrep.options,
];

/** Whether one run can be given no further file. */
export function isFullRun(files: readonly { path: string }[], limits: RipgrepLimits = platform.ripgrep): boolean {
  if (files.length >= MAX_FILES_PER_RUN) return true;
  if (limits.files !== 'named') return false;
  return files.reduce((chars, { path }) => chars + operandChars(byName(path)), 0) >= limits.maxOperandChars;
}

/** What a name takes up on a command line, with its quotes and a space. */
export function operandChars(name: string): number {
  return name.length + 3;
}

/** Where descriptors have no paths, a file is named while we hold it open. */
export function ripgrepName(file: OpenFile, index: number): string {
  return platform.ripgrep.files === 'named' ? byName(file.path) : `/dev/fd/${FIRST_FILE_FD + index}`;
}

function byName(path: string): string {
  return path.length > MAX_PLAIN_PATH_CHARS ? toNamespacedPath(path) : path;
}

const alreadyRead = new WeakSet<OpenFile>();

/** Runs `start` with a descriptor for each file, from which ripgrep will read all of it. */
export function withDescriptors<T>(
  files: readonly OpenFile[],
  how: RipgrepLimits['files'],
  start: (fds: number[]) => T,
): T {
  const reopened: OpenFile[] = [];
  const fromItsStart = (file: OpenFile): number => {
    if (!alreadyRead.has(file)) {
      alreadyRead.add(file);
      return file.fd;
    }
    // An earlier run has left the position at the end, and Node cannot move it back.
    const { O_RDONLY, O_NONBLOCK, O_NOFOLLOW } = fs.constants;
    const open = (): number => fs.openSync(platform.systemPath(file.path), O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
    const again = new OpenFile(attempt(file.path, open), file.path);
    reopened.push(again);
    if (!isSameInode(file.entry, again.entry)) throw new OsError('ELOOP', file.path);
    return again.fd;
  };
  try {
    return start(how === 'named' ? [] : files.map((file) => (how === 'shared' ? fromItsStart(file) : file.fd)));
  } finally {
    for (const file of reopened) file.close();
  }
}

/** One run of the bundled ripgrep, with no shell and no environment. */
export class Ripgrep {
  /** What it said of the files that it passed over, and what followed the last record. Complete once `records` has ended. */
  stderr = '';
  trailer = '';
  private child: ChildProcess | undefined;
  private abandoned = false;

  constructor(
    private readonly options: readonly string[],
    private readonly input: RipgrepInput,
    private readonly job: Job,
  ) {}

  /** Its output in batches of records that end in `separator`. Leaving the loop early kills it. */
  async *records(separator: string, encoding: BufferEncoding = 'utf8'): AsyncGenerator<string[]> {
    const program = await ripgrepProgram().catch((error: unknown) => Promise.reject(cannotRun(messageOf(error))));
    const { input, job } = this;
    job.throwIfCancelled();
    if (this.abandoned) return;
    const child = this.start(program);
    this.child = child;
    let failure: unknown;
    const stop = (cause?: unknown): void => {
      failure ??= cause;
      child.kill('SIGKILL');
    };
    const cancel = (): void => stop();
    const exited = new Promise<number | null>((resolve) => {
      child.on('error', (error: NodeJS.ErrnoException) => stop(cannotRun(error.code))).on('close', resolve);
    });
    const timeLeft = job.deadline - performance.now();
    const watchdog = Number.isFinite(timeLeft)
      ? setTimeout(() => stop(hung()), Math.max(timeLeft, 0) + GRACE_MS)
      : undefined;
    job.signal?.addEventListener('abort', cancel);
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      if (this.stderr.length < MAX_STDERR_CHARS) this.stderr += text;
    });
    const fed = 'stream' in input && child.stdin && feed(child.stdin, input.stream).catch(stop);
    try {
      if (child.stdout) this.trailer = yield* splitRecords(child.stdout.setEncoding(encoding), separator);
      const status = await exited;
      job.throwIfCancelled();
      if (failure) throw failure;
      if (status === null) throw cannotRun('it was killed');
      if (status === 2) this.throwIfBadPattern();
      else if (status !== 0 && status !== 1) throw cannotRun(`ripgrep ended with status ${status}`);
    } finally {
      clearTimeout(watchdog);
      job.signal?.removeEventListener('abort', cancel);
      stop();
      await fed;
    }
  }

  /** Stops a run whose output is no longer wanted. */
  abandon(): void {
    this.abandoned = true;
    this.child?.kill('SIGKILL');
  }

  private start(program: string): ChildProcess {
    const { input } = this;
    const operands = 'files' in input ? input.files.map(ripgrepName) : 'paths' in input ? input.paths : ['-'];
    const start = (cwd: string | undefined, inherited: number[] = []): ChildProcess => {
      try {
        return spawn(program, [...BASE_ARGUMENTS, ...this.options, '--', ...operands], {
          env: {},
          cwd,
          stdio: ['stream' in input ? 'pipe' : 'ignore', 'pipe', 'pipe', ...inherited],
          windowsHide: true,
        });
      } catch (error) {
        if (!isErrno(error, 'ENAMETOOLONG', 'E2BIG')) throw cannotRun(messageOf(error));
        throw new FileJackError('TOO_LARGE', 'The pattern is too long for this system.', 'Use a shorter pattern.');
      }
    };
    if ('folder' in input) return input.folder.pinned(start);
    return withDescriptors('files' in input ? input.files : [], platform.ripgrep.files, (fds) => start(undefined, fds));
  }

  private throwIfBadPattern(): void {
    if ('paths' in this.input && /^rg: \.[\\/]/m.test(this.stderr)) return;
    const reason = /^error: (.*)/m.exec(this.stderr)?.[1] ?? this.stderr.replace(/^rg: /, '').split('\n', 1)[0] ?? '';
    if (reason === '') throw cannotRun('ripgrep failed, and gave no reason');
    if (/\(os error \d+\)/.test(reason)) throw cannotRun(reason.replace(/^.*: /, ''));
    if (/size limit/.test(reason))
      throw new FileJackError('TOO_LARGE', 'The pattern is too costly to compile.', 'Use smaller repeat counts.');
    throw badPattern(reason);
  }
}

export function badPattern(reason: string): FileJackError {
  return invalid(
    `The pattern is not a valid regular expression: ${reason}`,
    'If it is plain text, search for it as literal. A regex has Rust syntax, with no look-around or back-references.',
  );
}

/** Each chunk is written out before the next is asked for, so the source may reuse its buffer. */
async function feed(input: Writable, chunks: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<void> {
  // A broken pipe only means that ripgrep has seen enough.
  input.on('error', () => {});
  for await (const chunk of chunks) if (await new Promise((written) => input.write(chunk, written))) return;
  input.end();
}

async function* splitRecords(output: Readable, separator: string): AsyncGenerator<string[], string> {
  let partial = '';
  for await (const chunk of output as AsyncIterable<string>) {
    const records = chunk.split(separator);
    records[0] = partial + records[0];
    partial = records.pop() ?? '';
    if (partial.length > MAX_RECORD_CHARS)
      throw new FileJackError('TOO_LARGE', 'One line has too many matches.', 'Match fewer places.');
    if (records.length > 0) yield records;
  }
  return partial;
}

function cannotRun(cause: string | undefined): FileJackError {
  return new FileJackError(
    'IO_ERROR',
    `The search could not run: ${cause}.`,
    'Call again. If it still fails, run "filejack doctor".',
  );
}

function hung(): FileJackError {
  return new FileJackError(
    'TIMEOUT',
    'The search ran far past its time limit.',
    'Search a smaller path, or use a simpler pattern.',
  );
}
