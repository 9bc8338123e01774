import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { OpenFile } from './open-file.js';
import { attempt } from './os-error.js';

/** A file with no name, which no other program can open and which is gone once it is closed, even by a crash. */
export function openScratchFile(): OpenFile {
  const path = join(tmpdir(), `filejack-${crypto.randomUUID()}`);
  return attempt(path, () => {
    const fd = fs.openSync(path, 'wx+', 0o600);
    fs.unlinkSync(path);
    return new OpenFile(fd, path);
  });
}
