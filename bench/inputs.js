import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const TARBALL = '/usr/src/linux-source-6.1.tar.xz';
const LOG_BYTES = 300e6;

function linuxTree(cache) {
  const tree = process.env.LINUX_TREE ?? join(cache, 'linux-source-6.1');
  if (fs.existsSync(tree)) return fs.realpathSync(tree);
  if (!fs.existsSync(TARBALL))
    throw new Error("Install Debian's linux-source-6.1, or set LINUX_TREE to an unpacked copy.");
  execFileSync('tar', ['-xf', TARBALL, '-C', cache]);
  // Debian's packaging adds a rule that would hide the whole tree.
  const ignoreFile = join(tree, '.gitignore');
  fs.writeFileSync(ignoreFile, fs.readFileSync(ignoreFile, 'utf8').replace(/^\/\*$/m, ''));
  return tree;
}

export function logLine(n) {
  const event = n % 500_000 === 0 ? 'ERROR pool exhausted' : `INFO GET /orders/${(n * 7919) % 100_000} 200`;
  return `2026-01-01T00:00:00.${String(n % 1000).padStart(3, '0')}Z worker-${n % 16} ${event} request=${n} took=${n % 97}ms`;
}

function writeLog(path) {
  const fd = fs.openSync(path, 'w');
  let lines = 0;
  for (let size = 0; size < LOG_BYTES; ) {
    size += fs.writeSync(fd, Array.from({ length: 10_000 }, () => `${logLine(++lines)}\n`).join(''));
  }
  fs.fsyncSync(fd);
  fs.closeSync(fd);
  return lines;
}

/** `work` is a scratch folder; the tree and this project's own folders are only read. */
export function prepareInputs(cache, work) {
  const tree = linuxTree(cache);
  const source = fs.readFileSync(join(tree, 'kernel/sched/core.c'));
  const inputs = {
    tree,
    work,
    modules: fs.realpathSync(fileURLToPath(new URL('../node_modules', import.meta.url))),
    project: fs.realpathSync(fileURLToPath(new URL('../src', import.meta.url))),
    small: join(work, 'small.c'),
    large: join(work, 'large.c'),
    wide: join(work, 'wide'),
    log: join(work, 'app.log'),
  };
  fs.writeFileSync(inputs.small, source.subarray(0, 4096));
  fs.writeFileSync(inputs.large, source);
  fs.mkdirSync(inputs.wide);
  for (const name of fs
    .readdirSync(join(tree, 'include/linux'))
    .filter((name) => name.endsWith('.h'))
    .slice(0, 1300))
    fs.writeFileSync(join(inputs.wide, name), '');
  return { ...inputs, logLines: writeLog(inputs.log) };
}
