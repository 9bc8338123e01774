import { toNamespacedPath } from 'node:path';
import type { Koffi } from './native.js';

const INVALID_HANDLE = -1;
const INVALID_ATTRIBUTES = 0xffffffff;
const [FILE_READ_DATA, FILE_SHARE_READ, FILE_SHARE_DELETE, OPEN_EXISTING] = [1, 1, 4, 3];
const FILE_FLAG_OPEN_REPARSE_POINT = 0x200000;
const ERROR_SHARING_VIOLATION = 32;
const PROCESS_QUERY_LIMITED_INFORMATION = 0x1000;
const DACL_SECURITY_INFORMATION = 4;
const MAX_DESCRIPTOR_BYTES = 128 << 10;
/** Hidden, system, archive and not indexed. */
const CHOSEN_ATTRIBUTES = 0x2026;
/** The size of WIN32_FIND_DATAW, and where it has a reparse point's tag. */
const [FIND_DATA_BYTES, TAG_OFFSET] = [592, 36];

export interface ReparsePoint {
  attributes: number;
  tag: number;
}

/** The calls of Windows that Node lacks. None of them reads or changes a file's content. */
export class WindowsCalls {
  private readonly kernel;
  private readonly security;

  constructor(koffi: Koffi) {
    const library = koffi.load('kernel32.dll');
    const func = (result: string, rest: string) => library.func(`${result} __stdcall ${rest}`);
    this.kernel = {
      attributes: func('uint32_t', 'GetFileAttributesW(str16)'),
      setAttributes: func('int', 'SetFileAttributesW(str16, uint32_t)'),
      find: func('intptr_t', 'FindFirstFileW(str16, void *)'),
      endFind: func('int', 'FindClose(intptr_t)'),
      open: func('intptr_t', 'CreateFileW(str16, uint32_t, uint32_t, void *, uint32_t, uint32_t, void *)'),
      close: func('int', 'CloseHandle(intptr_t)'),
      move: func('int', 'MoveFileExW(str16, str16, uint32_t)'),
      openProcess: func('intptr_t', 'OpenProcess(uint32_t, int, uint32_t)'),
      processTimes: func('int', 'GetProcessTimes(intptr_t, void *, void *, void *, void *)'),
      lastError: func('uint32_t', 'GetLastError()'),
    };
    const advapi = koffi.load('advapi32.dll');
    this.security = {
      get: advapi.func('int __stdcall GetFileSecurityW(str16, uint32_t, void *, uint32_t, void *)'),
      set: advapi.func('int __stdcall SetFileSecurityW(str16, uint32_t, void *)'),
    };
  }

  copyAccess(from: string, to: string): boolean {
    const [descriptor, needed] = [Buffer.alloc(MAX_DESCRIPTOR_BYTES), Buffer.alloc(4)];
    const [source, target] = [toNamespacedPath(from), toNamespacedPath(to)];
    const attributes = (this.attributesOf(from) ?? 0) & CHOSEN_ATTRIBUTES;
    return Boolean(
      (attributes === 0 || this.kernel.setAttributes(target, attributes)) &&
        this.security.get(source, DACL_SECURITY_INFORMATION, descriptor, descriptor.length, needed) &&
        this.security.set(target, DACL_SECURITY_INFORMATION, descriptor),
    );
  }

  attributesOf(path: string): number | undefined {
    const attributes: number = this.kernel.attributes(toNamespacedPath(path));
    return attributes === INVALID_ATTRIBUTES ? undefined : attributes;
  }

  reparsePointAt(path: string): ReparsePoint | undefined {
    const found = Buffer.alloc(FIND_DATA_BYTES);
    const search = this.kernel.find(toNamespacedPath(path), found);
    if (Number(search) === INVALID_HANDLE) return undefined;
    this.kernel.endFind(search);
    return { attributes: found.readUInt32LE(0), tag: found.readUInt32LE(TAG_OFFSET) };
  }

  /** A file cannot be opened on the terms that nobody writes to it while somebody may. */
  isOpenForWriting(path: string): boolean {
    const { open, close, lastError } = this.kernel;
    const [name, shared] = [toNamespacedPath(path), FILE_SHARE_READ | FILE_SHARE_DELETE];
    const file = open(name, FILE_READ_DATA, shared, null, OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT, null);
    if (Number(file) === INVALID_HANDLE) return lastError() === ERROR_SHARING_VIOLATION;
    close(file);
    return false;
  }

  renameIfFree(from: string, to: string): boolean {
    return this.kernel.move(toNamespacedPath(from), toNamespacedPath(to), 0) !== 0;
  }

  processStart(pid: number): string | undefined {
    const { openProcess, processTimes, close } = this.kernel;
    const handle = openProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, pid);
    if (Number(handle) === 0) return undefined;
    const [created, unused] = [Buffer.alloc(8), Buffer.alloc(8)];
    const isKnown = processTimes(handle, created, unused, unused, unused) !== 0;
    close(handle);
    return isKnown ? created.readBigUInt64LE().toString(36) : undefined;
  }
}
