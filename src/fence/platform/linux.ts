import fs from 'node:fs';
import { byDescriptor } from './descriptor-pinning.js';
import { LinuxCalls } from './linux-calls.js';
import { lazyCalls } from './native.js';
import type { Platform } from './platform.js';
import { posix } from './posix.js';

const REMOTE_TYPE = /^(?:nfs|cifs|smb|9p|afs|ceph|glusterfs|lustre|davfs|virtiofs|vboxsf|fuse(?:$|\.))/;

export const linux: Platform = {
  ...posix,
  pinning: (portable) => (!portable && byDescriptor.works() ? byDescriptor : posix.pinning(portable)),
  fileCalls: lazyCalls((koffi) => new LinuxCalls(koffi)),
  ripgrep: { ...posix.ripgrep, files: 'inherited' },
  mountTable,
  remoteMounts: () => mountTable().flatMap(({ point, type }) => (REMOTE_TYPE.test(type) ? point : [])),

  /** Looking into every process is slow, so an answer stands until it has named a file, which is then waited for. */
  writerFinder() {
    let paths: Set<string> | undefined;
    return (path) => {
      paths ??= pathsOpenForWriting();
      const isOpen = paths.has(path);
      if (isOpen) paths = undefined;
      return isOpen;
    };
  },

  processSpace() {
    const boot = fromProc(() => fs.readFileSync('/proc/sys/kernel/random/boot_id', 'utf8'));
    return `${boot ?? posix.processSpace()} ${fromProc(() => fs.readlinkSync('/proc/self/ns/pid'))}`;
  },

  processStart(pid) {
    const status = fromProc(() => fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
    if (status === undefined) return posix.processStart(pid);
    const fields = status.slice(status.lastIndexOf(')') + 2).split(' ');
    // A killed process's other threads may still be inside a system call, so it counts until they are gone.
    return fields[0] === 'Z' && fields[17] === '1' ? undefined : fields[19];
  },
};

function fromProc<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

function mountTable(): { point: string; type: string }[] {
  const table = fromProc(() => fs.readFileSync('/proc/self/mounts', 'utf8')) ?? '';
  const unescaped = (point: string): string =>
    point.replace(/\\(\d{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));
  return Array.from(table.matchAll(/^\S+ (\S+) (\S+)/gm), ([, point = '', type = '']) => ({
    point: unescaped(point),
    type,
  }));
}

/** Of the processes that this user may look into. */
function pathsOpenForWriting(): Set<string> {
  const list = (folder: string): string[] => fromProc(() => fs.readdirSync(folder)) ?? [];
  const links = list('/proc')
    .filter((pid) => /^\d+$/.test(pid))
    .flatMap((pid) => list(`/proc/${pid}/fd`).map((fd) => `/proc/${pid}/fd/${fd}`));
  // The mode of such a link shows how the file was opened.
  return new Set(
    links.flatMap((link) => fromProc(() => (fs.lstatSync(link).mode & 0o200 ? fs.readlinkSync(link) : [])) ?? []),
  );
}
