// A test names what it needs, and is skipped where that is lacking: test('…', needs('symbolic links'), () => …).
import { execFileSync, type SpawnSyncOptions, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import type { TestOptions } from 'vitest';
import { SCRATCH_PARENT } from './trees.ts';

declare module 'vitest' {
  interface TaskMeta {
    /** What a skipped test needs and does not have. */
    lack?: string;
  }
}

const ONLY_ON_LINUX = [
  '/proc',
  'inotify',
  'file leases',
  'names that are not Unicode',
  'a rename that keeps access lists',
  'access times that only a read moves',
] as const;
const ONLY_ON_UNIX = [
  'symbolic links',
  'modes and owners',
  'FIFOs',
  'signals',
  'shell scripts',
  'Unix system folders',
  'any character in a name',
  'descriptors shared with a child',
  'timestamps that an index can trust',
] as const;

const LACKS = {
  Linux: ["Windows' API"],
  macOS: ["Windows' API", ...ONLY_ON_LINUX],
  Windows: [...ONLY_ON_LINUX, ...ONLY_ON_UNIX, 'files with holes'],
  Wine: [
    ...ONLY_ON_LINUX,
    ...ONLY_ON_UNIX,
    'links to folders',
    'loopback connections',
    'a rename of only letter case',
    'quick lookups in a large folder',
  ],
  exFAT: [
    "Windows' API",
    'symbolic links',
    'links to folders',
    'hard links',
    'modes and owners',
    'files with holes',
    'names that are not Unicode',
    'a driver in the kernel',
  ],
} as const;

export const NOBODY = 65534;
const isLinux = process.platform === 'linux';
const isRoot = process.geteuid?.() === 0;
/** Options for `spawn` that leave root's powers behind. */
export const AS_ORDINARY_USER = isRoot ? { uid: NOBODY, gid: NOBODY } : {};

const succeeds = (command: string, args = ['--version'], options?: SpawnSyncOptions) =>
  spawnSync(command, args, options).status === 0;

function inEmptyFolder(probe: (folder: string) => boolean): boolean {
  const folder = fs.mkdtempSync(join(SCRATCH_PARENT, 'filejack-'));
  try {
    return probe(folder);
  } finally {
    fs.rmdirSync(folder);
  }
}

function canMount(folder: string): boolean {
  const isMounted = succeeds('mount', ['-t', 'tmpfs', 'tmpfs', folder]);
  if (isMounted) execFileSync('umount', [folder]);
  return isMounted;
}

const ignoresCase = () => inEmptyFolder((folder) => fs.existsSync(folder.replace(/filejack-(?=\w+$)/, 'FILEJACK-')));

/** What differs between machines of one platform is found by trying. */
const PROBES = {
  git: () => succeeds('git'),
  openssl: () => succeeds('openssl', ['version']),
  'GNU tar': () => isLinux && succeeds('tar'),
  strace: () => isLinux && succeeds('strace', ['-o', '/dev/null', 'true']),
  "util-linux's script": () => isLinux && succeeds('script'),
  'setfacl and setfattr': () => isLinux && succeeds('setfacl') && succeeds('setfattr'),
  mounts: () => isLinux && isRoot && inEmptyFolder(canMount),
  root: () => isRoot,
  'a user other than root': () => !isRoot,
  'a Node that any user can run': () => succeeds(process.execPath, ['-v'], AS_ORDINARY_USER),
  'a disk that ignores case': ignoresCase,
  'a disk that tells case apart': () => !ignoresCase(),
  'an inotify queue small enough to flood': () =>
    isLinux && Number(fs.readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8')) <= 16_384,
};

export type Need = (typeof LACKS)[keyof typeof LACKS][number] | keyof typeof PROBES;

function placeOfRun(): keyof typeof LACKS {
  if (process.env.UNDER_WINE) return 'Wine';
  if (process.env.EXFAT_FOLDER) return 'exFAT';
  if (process.platform === 'win32') return 'Windows';
  return process.platform === 'darwin' ? 'macOS' : 'Linux';
}

export const PLACE = placeOfRun();

/** For a test that runs everywhere, and tries more where it can. */
export function has(need: Need): boolean {
  if (need in PROBES) return PROBES[need as keyof typeof PROBES]();
  const isLackedBy = (lacks: readonly Need[]) => lacks.includes(need);
  if (!Object.values(LACKS).some(isLackedBy)) throw new Error(`"${need}" is not in test/support/needs.ts`);
  return !isLackedBy(LACKS[PLACE]);
}

/** Options for `test` or `describe`. */
export function needs(...all: Need[]): Pick<TestOptions, 'skip' | 'meta'> {
  const [lack] = all.filter((need) => !has(need));
  return lack ? { skip: true, meta: { lack } } : {};
}
