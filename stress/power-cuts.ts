// Cuts the power under a running server. A copy of a loop device's image holds only what has reached the device.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { StdioClient } from '../bench/clients.ts';
import { populate, snapshot } from '../test/support/trees.ts';
import { type Call, inSandbox, randomFrom } from './support.ts';

const sh = (program: string, ...args: string[]): Buffer => execFileSync(program, args, { stdio: 'pipe' });
const FILES = Object.fromEntries(Array.from({ length: 24 }, (_, n) => [`d${n % 4}/f${n}`, `one ${n}\n`.repeat(300)]));
const CALLS: Call[] = [
  ['write_file', { path: 'd0/f0', content: 'one anew\n'.repeat(5000) }],
  ['write_file', { path: 'new/deep/f', content: 'one\n' }],
  ['append_file', { path: 'd1/f1', content: 'more\n'.repeat(2000) }],
  ['replace_in_files', { path: '.', find: 'one', replace: 'two' }],
  ['copy_file', { from: 'd2', to: 'copy' }],
  ['remove_directory', { path: 'd2', recursive: true }],
  [
    'apply_changes',
    {
      changes: [
        { op: 'move', path: 'd3', to: 'new/d3' },
        { op: 'delete', path: 'd0/f4' },
        { op: 'write', path: 'new/d3/f3', content: 'x' },
      ],
    },
  ],
  ['undo_change', { since: 'start' }],
];

/** It needs root. After each cut the tree must be as the last reply left it, or as the next would, and undo must work. */
export function powerCuts({ cuts, seed }: { cuts: number; seed: number }) {
  return inSandbox(async ({ base, serve }) => {
    const [template, live, cut] = [join(base, 'template.img'), join(base, 'live.img'), join(base, 'cut.img')];
    const disk = join(base, 'disk');
    const root = join(disk, 'root');
    fs.mkdirSync(disk);
    const mounted = async <Value>(
      image: string,
      action: (server: StdioClient) => Value | Promise<Value>,
    ): Promise<Value> => {
      // The journal must not commit by itself.
      sh('mount', '-o', 'loop,commit=600', image, disk);
      const server = await serve(root, '--state-dir', join(disk, 'state'));
      try {
        return await action(server);
      } finally {
        server.child.kill('SIGKILL');
        await server.exited;
        for (let tries = 0; fs.existsSync(join(disk, 'lost+found')); tries++) await unmount(disk, tries);
      }
    };
    sh('truncate', '-s', '24M', template);
    sh('mkfs.ext4', '-q', '-E', 'lazy_itable_init=0,lazy_journal_init=0', template);
    await mounted(template, () => populate(root, FILES));
    const at = (call: Call): Call =>
      JSON.parse(JSON.stringify(call), (key, value) =>
        ['path', 'from', 'to'].includes(key) ? join(root, value) : value,
      );

    sh('cp', template, live);
    const { trees, ms } = await mounted(live, async (server) => {
      const [trees, ms] = [[snapshot(root)], [] as number[]];
      for (const call of CALLS) {
        const started = performance.now();
        await server.call(...at(call));
        ms.push(performance.now() - started);
        trees.push(snapshot(root));
      }
      return { trees, ms };
    });

    const random = randomFrom(seed);
    const ends = { acknowledged: 0, finished: 0, rolledBack: 0, leftTemporaryFile: 0 };
    for (let run = 0; run < cuts; run++) {
      const index = run % CALLS.length;
      const [last, lastMs] = [CALLS[index] as Call, ms[index] as number];
      sh('cp', template, live);
      const wasAnswered = await mounted(live, async (server) => {
        for (const call of CALLS.slice(0, index)) await server.call(...at(call));
        const reply = server.attempt(...at(last));
        const answered = await Promise.race([reply, setTimeout((random.below(1300) / 1000) * lastMs)]);
        server.child.kill('SIGKILL');
        await server.exited;
        sh('cp', live, cut);
        return answered !== undefined;
      });
      await mounted(cut, async (server) => {
        // The temporary file of one small write is flushed beside its record, and can get there first.
        const litter = last[0] === 'write_file' ? litterIn(root) : [];
        for (const path of litter) fs.rmSync(path);
        ends.leftTemporaryFile += litter.length;
        const tree = snapshot(root);
        const isNew = isDeepStrictEqual(tree, trees[index + 1]);
        assert.deepEqual(tree, trees[isNew || wasAnswered ? index + 1 : index], `cut ${run}, during ${last[0]}`);
        await server.call('undo_change', { since: '1h' });
        assert.deepEqual(snapshot(root), trees[0], `the undo after cut ${run}, during ${last[0]}`);
        ends[wasAnswered ? 'acknowledged' : isNew ? 'finished' : 'rolledBack']++;
      });
    }
    return ends;
  });
}

function litterIn(root: string): string[] {
  const names = fs.readdirSync(root, { recursive: true, encoding: 'utf8' });
  return names.filter((name) => /\.filejack-\w+-0\.new$/.test(name)).map((name) => join(root, name));
}

/** A killed server's ripgrep can keep the disk busy for a moment. */
async function unmount(disk: string, tries: number): Promise<void> {
  try {
    sh('umount', disk);
  } catch (error) {
    if (tries === 50) throw error;
    await setTimeout(20);
  }
}
