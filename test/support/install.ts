import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { BIN, scratch } from './harness.ts';

/** A copy of the built binary with a ripgrep of its own, and no other package. */
export function copyOfInstall() {
  const home = scratch({ 'package.json': '{"type":"module"}' }, tmpdir());
  const project = join(BIN, '../..');
  for (const folder of ['dist', 'node_modules/@vscode'])
    fs.cpSync(join(project, folder), join(home, folder), { recursive: true });
  return {
    home,
    bin: join(home, basename(dirname(BIN)), basename(BIN)),
    ripgrep: join(home, relative(fs.realpathSync(project), rgPath)),
  };
}
