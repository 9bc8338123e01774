import fs from 'node:fs';
import { hostname } from 'node:os';
import { isErrno } from './os-error.js';

function fromProc<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Equal for processes that can see each other's ids: the same machine and, on Linux, boot and namespace. */
export function processSpace(): string {
  const boot = fromProc(() => fs.readFileSync('/proc/sys/kernel/random/boot_id', 'utf8'));
  return `${boot ?? hostname()} ${fromProc(() => fs.readlinkSync('/proc/self/ns/pid'))}`;
}

/** When a live process started, which tells it from a later one with its id. It is '' where that is not known. */
export function processStart(pid: number): string | undefined {
  const status = fromProc(() => fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
  if (status !== undefined) {
    const fields = status.slice(status.lastIndexOf(')') + 2).split(' ');
    // A killed process's other threads may still be inside a system call, so it counts until they are gone.
    return fields[0] === 'Z' && fields[17] === '1' ? undefined : fields[19];
  }
  try {
    process.kill(pid, 0);
    return '';
  } catch (error) {
    return isErrno(error, 'EPERM') ? '' : undefined;
  }
}

/** The paths that are open for writing, in the processes that this user may look into. Only Linux can tell. */
export function pathsOpenForWriting(): Set<string> {
  const list = (folder: string): string[] => fromProc(() => fs.readdirSync(folder)) ?? [];
  const links = list('/proc')
    .filter((pid) => /^\d+$/.test(pid))
    .flatMap((pid) => list(`/proc/${pid}/fd`).map((fd) => `/proc/${pid}/fd/${fd}`));
  // The mode of such a link shows how the file was opened.
  return new Set(
    links.flatMap((link) => fromProc(() => (fs.lstatSync(link).mode & 0o200 ? fs.readlinkSync(link) : [])) ?? []),
  );
}

export function isInGroup(gid: number): boolean {
  return process.geteuid?.() === 0 || (process.getgroups?.().includes(gid) ?? true);
}
