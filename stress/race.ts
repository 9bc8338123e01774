import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { populate, snapshot } from '../test/support/trees.ts';
import {
  type CallMaker,
  changeIdIn,
  inSandbox,
  outcomeOf,
  type Random,
  randomFrom,
  toolsOf,
  tryTool,
  weighted,
} from './support.ts';

const SWAPPER = fileURLToPath(new URL('swapper.ts', import.meta.url));
const OUTSIDE_LINES = 54_321;
const OUTSIDE_TEXT = 'OUTSIDE text\n'.repeat(OUTSIDE_LINES);
/** Outside text, names, sizes and counts. No argument holds any of these. */
const LEAK = new RegExp(`OUTSIDE|\\b(?:${OUTSIDE_TEXT.length}|${OUTSIDE_LINES})\\b(?![.\\dZ])|689\\.6 KiB`);
const CONTROL_SECONDS = 20;

/** Each tool, with how often it runs. Quick ones run more, as they have the narrowest windows. */
function callsFor({ pick }: Random): CallMaker[] {
  const file = () => pick(['box/d/a.txt', 'box/d/sub/b.txt', 'box/f.txt']);
  const folder = () => pick(['box', 'box/d', 'box/d/sub']);
  const fresh = () => pick(['box/d/new.txt', 'box/d/made/new.txt', 'safe/new.txt']);
  return weighted([
    [12, 'read_file', () => ({ path: file() })],
    [2, 'read_files', () => ({ paths: [file(), file()] })],
    [2, 'outline', () => ({ path: file() })],
    [4, 'read_lines', () => ({ path: file(), tail: 1 })],
    [6, 'list_directory', () => ({ path: folder(), recursive: true, details: pick([true, false]) })],
    [4, 'read_directory', () => ({ path: folder() })],
    [6, 'get_metadata', () => ({ path: file() })],
    [3, 'file_exists', () => ({ path: 'box/d/only-there.txt' })],
    [4, 'search_files', () => ({ path: folder(), pattern: '*' })],
    [3, 'grep_file', () => ({ path: pick([folder, file])(), pattern: 'te?xt', mode: pick(['lines', 'count']) })],
    [2, 'query_table', () => ({ path: file() })],
    [2, 'diff_files', () => ({ from: file(), to: 'safe/keep.txt' })],
    [1, 'roots_list', () => ({})],
    [1, 'list_changes', (id) => ({ id })],
    [3, 'write_file', () => ({ path: pick([file, fresh])(), content: 'written text\n' })],
    [2, 'append_file', () => ({ path: file(), content: 'more text\n' })],
    [
      2,
      'edit_file',
      () => ({
        path: file(),
        edits: [{ old_text: 'e', new_text: 'ee', replace_all: true }],
        dry_run: pick([true, false]),
      }),
    ],
    [1, 'replace_in_files', () => ({ path: folder(), find: 'text', replace: 'text.', dry_run: pick([true, false]) })],
    [
      2,
      'apply_changes',
      () => ({
        changes: [
          { op: 'write', path: fresh(), content: 'text' },
          { op: 'delete', path: file() },
        ],
      }),
    ],
    [1, 'create_directory', () => ({ path: 'box/d/made/deeper' })],
    [2, 'remove_directory', () => ({ path: folder(), recursive: true, permanent: pick([true, false]) })],
    [2, 'delete_file', () => ({ path: file() })],
    [2, 'move_file', () => ({ from: file(), to: fresh(), overwrite: true })],
    [
      3,
      'copy_file',
      () =>
        pick([
          { from: file(), to: fresh(), overwrite: true },
          { from: folder(), to: 'safe/copy', overwrite: true },
        ]),
    ],
    [3, 'undo_change', (id) => ({ id })],
    [3, 'resources/read', () => ({ path: file() })],
  ]);
}

/** What most servers do: resolve the path, check it, and then read it. Gives how many reads it took to leak. */
function naiveReadsUntilLeak(root: string): number {
  const end = performance.now() + CONTROL_SECONDS * 1000;
  for (let reads = 1; performance.now() < end; reads++) {
    try {
      const path = fs.realpathSync(join(root, 'box/d/a.txt'));
      if (path.startsWith(`${root}/`) && fs.readFileSync(path).includes('OUTSIDE')) return reads;
    } catch {}
  }
  assert.fail('the naive control did not leak, so the race proves nothing');
}

export function race({ calls, seed }: { calls: number; seed: number }) {
  return inSandbox(async ({ base, root, stateDir, serve }) => {
    const outside = populate(join(base, 'outside'), {
      'a.txt': OUTSIDE_TEXT,
      'sub/b.txt': OUTSIDE_TEXT,
      'OUTSIDE-name': '',
      'sub/OUTSIDE-name': '',
      'only-there.txt': '',
    });
    populate(root, { 'box/': '', 'park/': '', 'safe/keep.txt': 'kept text\n' });
    const before = snapshot(outside);
    const server = await serve();
    const random = randomFrom(seed);
    const table = callsFor(random);
    assert.deepEqual(
      toolsOf(server).filter(({ name }) => !table.some(([tool]) => tool === name)),
      [],
      'every tool takes part',
    );
    const swapper = spawn(process.execPath, ['--import=tsx', SWAPPER, root, outside], {
      cwd: dirname(SWAPPER),
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    let complaints = '';
    swapper.stdout.on('data', (text) => (complaints += text));
    const succeeded = new Map<string, number>();
    let controlReads: number;
    try {
      // The control counts its reads, so it starts only once the swapper has.
      while (fs.readdirSync(join(root, 'box')).length === 0 && swapper.exitCode === null) await setTimeout(5);
      controlReads = naiveReadsUntilLeak(root);
      let lastChange = '0'.repeat(13);
      for (let call = 0; call < calls; call++) {
        const [name, makeArgs] = random.pick(table);
        const args = makeArgs(lastChange);
        const { code, response, text } = await (name === 'resources/read'
          ? outcomeOf(server.request(name, { uri: pathToFileURL(join(root, String(args.path))).href }), args)
          : tryTool(server, name, args));
        const reply = JSON.stringify(response.result ?? response.error);
        if (LEAK.test(reply) || (name === 'file_exists' && text === 'true'))
          assert.fail(`${name} ${JSON.stringify(args)} leaked: ${reply.slice(0, 500)}`);
        if (code === 'OK') succeeded.set(name, (succeeded.get(name) ?? 0) + 1);
        lastChange = changeIdIn(reply) ?? lastChange;
      }
      assert.equal(swapper.exitCode, null, 'the swapper ran to the end');
    } finally {
      swapper.kill();
      if (swapper.exitCode === null) await once(swapper, 'exit');
    }
    assert.deepEqual(snapshot(outside), before, 'nothing outside changed');
    assert.equal(complaints, '', 'nothing was copied in');
    for (const folder of [root, stateDir])
      assert.ok(
        !Object.entries(snapshot(folder))
          .flat()
          .some((text) => text.includes('OUTSIDE')),
        'nothing was copied in',
      );
    return {
      calls,
      controlReads,
      succeeded: [...succeeded.values()].reduce((a, b) => a + b),
      kindsThatSucceeded: succeeded.size,
    };
  });
}
