import fs from 'node:fs';
import { hostname } from 'node:os';
import { isErrno } from './os-error.js';

function fromProc(read: () => string): string | undefined {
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
