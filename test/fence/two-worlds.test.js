// Two trees that differ only in what the caller may not read must give the same replies.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FileReader, FileWriter } from '../../dist/index.js';
import { randomFrom } from '../../stress/support.js';
import { settle } from '../reading/support.js';
import { connect, populate, scratch } from '../support/harness.ts';
import { DOORS, isWindows, link } from './doors.js';

const keyOf = (word) => `-----BEGIN PRIVATE KEY-----\n${word.repeat(16)}\n-----END PRIVATE KEY-----\n`;
const PATHS = [
  ...['.', 'app', 'app/src', 'app/src/a.txt', 'plain.txt', 'fresh.txt', 'new/deep', 'keys', 'moved'],
  ...['keys/deploy_key', 'keys/tls.key', 'app/.env', 'app/.ssh', 'app/.ssh/more', 'vault', 'vault/a', 'vault/more'],
  ...['to-file', 'to-folder', 'to-folder/more', 'to-env', 'to-key', 'to-maybe'],
];
const PATTERNS = ['MC4C', '^MC4X', 'MC4.', 'text', 'é', 'PRIVATE', String.raw`\w{40}`];

/** A key's name and length are no secret, so both worlds have the same ones. All else that is hidden differs. */
async function world(word, isLarger, flags, index) {
  const base = scratch();
  const hidden = `${word} text\n`.repeat(isLarger ? 900 : 1);
  const more = isLarger ? ['root/app/.ssh/more', 'root/app/prod.env', 'root/vault/more', 'outside/more'] : [];
  populate(base, {
    ...Object.fromEntries(
      ['root/app/.env', 'root/app/.ssh/a', 'root/vault/a', 'outside/a', ...more].map((path) => [path, hidden]),
    ),
    'root/keys/deploy_key': keyOf(word),
    'root/keys/tls.key': word.repeat(8),
    'root/keys/readme': 'text about keys\n',
    'root/app/src/a.txt': 'some text\n'.repeat(40),
    'root/plain.txt': 'plain text\n',
  });
  const root = join(base, 'root');
  link(root, {
    'to-file': '../outside/a',
    'to-folder': '../outside',
    'to-maybe': '../outside/more',
    'to-env': 'app/.env',
    'to-key': 'keys/deploy_key',
  });
  const access = {
    allowed_paths: [root],
    denied_paths: [join(root, 'vault')],
    state_dir: scratch(),
    search_index: index,
  };
  const server = await connect([root, '--denied-paths', join(root, 'vault'), '--search-index', index, ...flags], {
    env: { DEBUG: 'filejack-index' },
  });
  return { base, root, server, reader: new FileReader(access), writer: new FileWriter(access) };
}

/** Each gives a function of a world. */
function randomCall({ pick }) {
  const [path, pattern, door] = [pick(PATHS), pick(PATTERNS), pick(DOORS)];
  const folder = pick(['.', 'keys', 'app']);
  const tool = (name, args) => async (at) => {
    const result = await at.server.call(name, typeof args === 'function' ? args(at) : args);
    at.lastId = result.id ?? at.lastId;
    return [name, result.content];
  };
  const search = {
    path: folder,
    pattern,
    include_ignored: pick([true, false]),
    mode: pick(['lines', 'count', 'files']),
  };
  const replace = { find: pattern, regex: true, replace: 'text', dry_run: pick([true, true, false]) };
  return pick([
    ...Array(6).fill(tool(door.tool, door.args(path))),
    tool('grep_file', search),
    tool('replace_in_files', { path: folder, ...replace }),
    tool('apply_changes', { changes: [{ op: pick(['copy', 'move']), path, to: 'moved' }], dry_run: true }),
    tool('apply_changes', { changes: [{ op: 'delete', path }], dry_run: true }),
    tool('list_changes', ({ lastId }) => ({ id: lastId })),
    tool('list_changes', {}),
    tool('roots_list', {}),
    ...Array(3).fill(tool('undo_change', {})),
    ({ server, root }) => server.client.readResource({ uri: pathToFileURL(join(root, path)).href }),
    ({ server }) => server.client.listResources(),
    ({ reader }) => reader.grepFile(folder, pattern),
    ({ reader }) => reader.readFiles([path]),
    ({ writer }) => writer.replaceInFiles(folder, { ...replace, dry_run: true }),
  ]);
}

test.skipIf(isWindows).each([1, 2, 3])('the same random calls get the same replies, with seed %i', async (seed) => {
  const flags = seed === 3 ? ['--max-reply-bytes', '512'] : [];
  const index = seed === 1 ? 'off' : 'always';
  const worlds = [await world('MC4C', false, flags, index), await world('MC4X', true, flags, index)];
  // Older folders are searched in another way than fresh ones.
  await settle();
  for (const { server } of worlds) await server.ok('grep_file', { path: '.', pattern: 'text' });
  if (index === 'always')
    await vi.waitUntil(() => worlds.every(({ server }) => server.stderr().includes('[index] ready')), 30_000);
  const random = randomFrom(seed);
  const replies = new Set();
  for (let round = 0; round < 400; round++) {
    const call = randomCall(random);
    const [first, second] = await Promise.all(
      worlds.map(async (at) =>
        JSON.stringify(await call(at).catch(({ code, message }) => ({ code, message })))
          .replaceAll(at.base, 'BASE')
          .replace(/(?<=\W|\\n)[0-9a-z]{13}\b|\d{4}-\d\d-\d\dT[\d:.]+Z|(?<=next cursor: )[\w-]+|[\w/-]*….{0,40}/g, '#'),
      ),
    );
    expect(second).toBe(first);
    replies.add(first);
  }
  expect(replies.size).toBeGreaterThan(150);
});

const SWAPPER = `
  const fs = require('node:fs');
  const [name, outside] = process.argv.slice(1);
  const linger = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 3 * Math.random());
  fs.symlinkSync(outside, name + '.env');
  const swap = () => {
    fs.renameSync(name, name + '.1.env');
    fs.renameSync(name + '.env', name);
    fs.renameSync(name + '.1.env', name + '.env');
  };
  // Each burst follows a rest, in which the folder comes to look settled.
  for (;;) {
    for (let turn = 0; turn < 60; turn++) linger(swap());
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60);
  }`;

test.skipIf(process.platform !== 'linux').each([
  ['file', 'd/a.txt', 'outside/a.txt', 'nothing'],
  ['file', 'd/a.txt', 'outside/a.txt', 'needle'],
  ['folder', 'd', 'outside', 'needle'],
])(
  'while a %s is swapped for a link, each reply is as frequent whatever lies outside (%s, %s, %s)',
  async (kind, name, target, inside) => {
    const base = scratch({ 'root/d/a.txt': inside, 'root/d/.env': '', 'outside/a.txt': '' });
    const { call } = await connect([join(base, 'root'), '--search-index', kind === 'folder' ? 'always' : 'off']);
    const swapper = spawn(process.execPath, ['-e', SWAPPER, join(base, 'root', name), join(base, target)]);
    const exited = new Promise((resolve) => swapper.on('exit', resolve));
    onTestFinished(() => swapper.kill() && exited);
    const random = randomFrom(5);
    const counts = new Map();
    // The world is drawn anew for each call, so that the machine's load cannot favour one.
    for (let round = 0; round < 900; round++) {
      const side = random.below(2);
      fs.writeFileSync(join(base, 'outside/a.txt'), side ? 'needle' : 'nothing');
      const { text, notes } = await call('grep_file', { path: '.', pattern: 'needle' });
      const tally = counts.get(text + notes) ?? [0, 0];
      tally[side]++;
      counts.set(text + notes, tally);
    }
    expect(swapper.exitCode).toBeNull();
    for (const [reply, [a, b]] of counts)
      expect(Math.abs(a - b), `${a} and ${b} times: ${reply}`).toBeLessThanOrEqual(4.5 * Math.sqrt(a + b));
  },
  180_000,
);
