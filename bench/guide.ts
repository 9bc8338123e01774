// Runs each command in docs/guide.md on a copy of a public repository, and writes what it printed below it.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { repository } from './inputs.ts';

const GUIDE = new URL('../docs/guide.md', import.meta.url);
const BIN = fileURLToPath(new URL('../dist/filejack.cjs', import.meta.url));
const MAX_LINES = 12;
const MAX_LINE_CHARS = 130;

const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'filejack-guide-')));
let cwd = base;

function trimmed(output: string): string[] {
  const lines = output === '' ? [] : output.trimEnd().replaceAll(base, '~').split('\n');
  const kept = lines.length > MAX_LINES + 1 ? [...lines.slice(0, MAX_LINES), '...'] : lines;
  return kept.map((line) => (line.length > MAX_LINE_CHARS ? `${line.slice(0, MAX_LINE_CHARS)}...` : line.trimEnd()));
}

function outputOf(command: string): string[] {
  const name = /^cd ~\/(\w+)$/.exec(command)?.[1] as Parameters<typeof repository>[0] | undefined;
  if (name) {
    cwd = join(base, name);
    if (!fs.existsSync(cwd)) fs.cpSync(repository(name), cwd, { recursive: true, verbatimSymlinks: true });
    return [];
  }
  const env = { PATH: process.env.PATH, NODE: process.execPath, BIN, FILEJACK_STATE_DIR: join(base, 'state') };
  const script = `filejack() { "$NODE" "$BIN" "$@"; }; ${command}`;
  const { status, stdout, stderr } = spawnSync('sh', ['-c', script], { cwd, env, encoding: 'utf8' });
  if (status !== 0) throw new Error(`${command}\n${stdout}${stderr}`);
  return [...trimmed(stdout), ...trimmed(stderr)];
}

try {
  const guide = fs
    .readFileSync(GUIDE, 'utf8')
    .replace(/(?<=^```console\n)[\s\S]*?(?=\n```$)/gm, (block) =>
      (block.match(/^\$ .*/gm) ?? []).flatMap((line) => [line, ...outputOf(line.slice(2))]).join('\n'),
    );
  fs.writeFileSync(GUIDE, guide);
} finally {
  fs.rmSync(base, { recursive: true, force: true });
}
