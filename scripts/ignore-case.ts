// Runs the tests of changes and undo with their folders on exFAT, which ignores letter case:
// npm run test:ignore-case [-- VITEST-ARGUMENTS]. It needs Linux, root, exfatprogs and exfat-fuse.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { npm, PROJECT, run, temporaryFolder } from './programs.js';

const DISK_BYTES = 2 ** 30;
const folder = temporaryFolder();
const [image, disk] = [join(folder, 'image'), join(folder, 'disk')];
const args = process.argv.length > 2 ? process.argv.slice(2) : ['test/changes'];

npm(['run', 'build'], { cwd: PROJECT });
fs.writeFileSync(image, '');
fs.truncateSync(image, DISK_BYTES);
fs.mkdirSync(disk);
run('mkfs.exfat', ['--cluster-size=4K', image]);
const device = run('losetup', ['--find', '--show', image]).trim();
try {
  run('mount.exfat-fuse', [device, disk]);
  const { status } = spawnSync(process.execPath, ['node_modules/vitest/vitest.mjs', 'run', ...args], {
    cwd: PROJECT,
    env: { ...process.env, EXFAT_FOLDER: disk },
    stdio: 'inherit',
  });
  process.exitCode = status ?? 1;
  run('umount', ['--lazy', disk]);
} finally {
  run('losetup', ['--detach', device]);
}
