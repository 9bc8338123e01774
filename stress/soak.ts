import assert from 'node:assert/strict';
import fs from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { populate } from '../test/support/trees.ts';
import { CALLS_ON, SAMPLES } from './samples.ts';
import { type CallMaker, changeIdIn, inSandbox, type Random, randomFrom, tryTool, weighted } from './support.ts';

const PARALLEL = 4;
const CHECKPOINTS = 10;
const MAX_GROWTH_MB = 25;
const SAMPLE_CALLS = Object.values(CALLS_ON).flat();

/** Calls that succeed, calls that fail, and calls whose page fills before the work ends. */
function callsFor({ pick, below }: Random, lane: number): CallMaker[] {
  const own = (name: string) => `lane${lane}/${name}`;
  const shared = () => `tree/d${below(5)}/f${below(10)}.txt`;
  const creation = () => `*** Begin Patch\n*** Add File: ${own(`f${below(5)}`)}\n+line\n*** End Patch\n`;
  const onSamples = SAMPLE_CALLS.map(([name, args]): CallMaker => [name, () => args]);
  const everyday = weighted([
    [20, 'read_file', () => ({ path: pick([shared(), 'long.txt', 'wide.txt', 'missing', '.env', '/', 'tree']) })],
    [5, 'read_files', () => ({ paths: [shared(), 'missing', 'long.txt'] })],
    [10, 'read_lines', () => ({ path: 'long.txt', start_line: 1 + below(30_000) })],
    [10, 'get_metadata', () => ({ path: shared(), hash: true })],
    [5, 'list_directory', () => ({ path: 'tree', recursive: true, details: true })],
    [5, 'search_files', () => ({ path: '.', pattern: `*${below(100_000)}*` })],
    [2, 'grep_file', () => ({ path: pick(['tree', 'long.txt', 'wide.txt']), pattern: pick(['li.e', '(', 'absent']) })],
    [2, 'diff_files', () => ({ from: shared(), to: pick([shared(), 'missing']) })],
    [5, 'write_file', () => ({ path: own(`f${below(5)}`), content: 'line\n' })],
    [3, 'append_file', () => ({ path: own('f0'), content: 'x' })],
    [3, 'edit_file', () => ({ path: own(`f${below(5)}`), edits: [{ old_text: 'line', new_text: 'edited' }] })],
    [1, 'replace_in_files', () => ({ path: own(''), find: 'edited', replace: 'line ' })],
    [1, 'copy_file', () => ({ from: 'tree/d0', to: own('copy') })],
    [1, 'remove_directory', () => ({ path: own('copy'), recursive: true })],
    [2, 'move_file', () => ({ from: own(`f${below(5)}`), to: own(`f${below(5)}`), overwrite: true })],
    [1, 'delete_file', () => ({ path: own(`f${below(5)}`) })],
    [2, 'undo_change', (id) => ({ id })],
    [1, 'outline', () => ({ path: 'tree' })],
    [1, 'copy_file', () => ({ from: 'tree/d0', to: own(pick(['packed.zip', 'packed.tar.gz'])), overwrite: true })],
    [1, 'apply_changes', () => ({ patch: creation() })],
  ]);
  const onHistory: CallMaker[] = [
    ['list_changes', (since) => ({ since })],
    ['undo_change', (since) => ({ since, dry_run: true })],
  ];
  return [...everyday, ...everyday, ...onSamples, ...onHistory];
}

/** Runs mixed calls, some of them cancelled, and looks at the server's descriptors, children and memory between spells. */
export function soak({ calls, seed }: { calls: number; seed: number }) {
  return inSandbox(async ({ root, serve }) => {
    const text = 'line\n'.repeat(20_000);
    const tree = Array.from({ length: 50 }, (_, index) => [
      `tree/d${index % 5}/f${Math.floor(index / 5)}.txt`,
      `line ${index}\n`,
    ]);
    populate(root, {
      ...Object.fromEntries(tree),
      ...SAMPLES,
      'long.txt': text,
      'wide.txt': Buffer.from(`\ufeff${text}`, 'utf16le'),
      '.env': '',
    });
    const server = await serve('--undo-max-bytes=20000000');
    // Each library loads at its first use, and that is no leak.
    for (const call of SAMPLE_CALLS) await server.call(...call);
    const random = randomFrom(seed);
    const runLane = async (lane: number): Promise<void> => {
      const table = callsFor(random, lane);
      let lastChange = 'none';
      for (let call = 0; call < calls / PARALLEL / CHECKPOINTS; call++) {
        const [name, makeArgs] = random.pick(table);
        const { notes } = await tryTool(server, name, makeArgs(lastChange));
        lastChange = changeIdIn(notes) ?? lastChange;
        if (random.below(100) > 0) continue;
        server.attempt('grep_file', { path: '.', pattern: 'l.ne' });
        const requestId = server.lastId;
        await setTimeout(random.below(10));
        server.notify('notifications/cancelled', { requestId });
      }
    };
    const seen: Record<'descriptors' | 'children' | 'mb', number>[] = [];
    for (let checkpoint = 0; checkpoint < CHECKPOINTS; checkpoint++) {
      await Promise.all(Array.from({ length: PARALLEL }, (_, lane) => runLane(lane)));
      for (let waits = 0; waits < 3 || (server.children().length > 0 && waits < 200); waits++) await setTimeout(20);
      seen.push({
        descriptors: fs.readdirSync(`/proc/${server.child.pid}/fd`).length,
        children: server.children().length,
        mb: Math.round(server.memory()),
      });
    }
    const about = JSON.stringify(seen);
    const least = (from: number, to: number, key: 'descriptors' | 'mb'): number =>
      Math.min(...seen.slice(from, to).map((point) => point[key]));
    assert.equal(seen.at(-1)?.children, 0, about);
    // A worker thread holds a few descriptors, and comes and goes. A leak would stay above every earlier reading.
    assert.ok(
      least(7, 10, 'descriptors') <= Math.max(...seen.slice(0, 6).map(({ descriptors }) => descriptors)),
      about,
    );
    assert.ok(least(7, 10, 'mb') - least(3, 6, 'mb') < MAX_GROWTH_MB, about);
    return {
      calls,
      descriptors: seen.map(({ descriptors }) => descriptors).join(' '),
      mb: seen.map(({ mb }) => mb).join(' '),
    };
  });
}
